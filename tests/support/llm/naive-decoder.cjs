// A decoder as plain loops in float64, over transformers' config and names.

const ACTIVATIONS = {
  silu: (x) => x / (1 + Math.exp(-x)),
  gelu: (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
};

const dot = (a, b, offset = 0) => a.reduce((sum, value, index) => sum + value * b[offset + index], 0);
const plus = (a, b) => a.map((value, index) => value + b[index]);

/** `weights` has each tensor's `shape` and `values`. `reachOf(layer)` gives its `window`, `frequencies` and `gain`. */
function naiveLogits({ config, weights, reachOf }, ids) {
  const { hidden_size: width, head_dim: depth, num_attention_heads: heads, num_key_value_heads: keyHeads } = config;
  const isGemma = config.model_type === 'gemma3_text';
  const linear = (x, name) => {
    const { shape, values } = weights[`${name}.weight`];
    const bias = weights[`${name}.bias`]?.values;
    return Array.from({ length: shape[0] }, (_, row) => dot(x, values, row * x.length) + (bias?.[row] ?? 0));
  };
  const norm = (x, name) => {
    const gains = weights[`${name}.weight`]?.values;
    const size = Math.sqrt(dot(x, x) / x.length + config.rms_norm_eps);
    return gains ? x.map((value, index) => (value / size) * (gains[index] + (isGemma ? 1 : 0))) : x;
  };
  const headsOf = (x) =>
    Array.from({ length: x.length / depth }, (_, head) => x.slice(head * depth, (head + 1) * depth));
  const rotate = (x, position, { frequencies, gain = 1 }) =>
    x.map((value, index) => {
      const angle = position * frequencies[index % (depth / 2)];
      const partner = index < depth / 2 ? -x[index + depth / 2] : x[index - depth / 2];
      return gain * (value * Math.cos(angle) + partner * Math.sin(angle));
    });

  const table = weights['model.embed_tokens.weight'].values;
  let states = ids.map((id) =>
    Array.from(table.subarray(id * width, (id + 1) * width), (value) => value * (isGemma ? Math.sqrt(width) : 1)),
  );
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const [at, reach] = [`model.layers.${layer}`, reachOf(layer)];
    const inputs = states.map((x) => norm(x, `${at}.input_layernorm`));
    const [queries, keys, values] = ['q', 'k', 'v'].map((part) =>
      inputs.map((x, position) =>
        headsOf(linear(x, `${at}.self_attn.${part}_proj`)).map((head) =>
          part === 'v' ? head : rotate(norm(head, `${at}.self_attn.${part}_norm`), position, reach),
        ),
      ),
    );
    states = states.map((x, position) => {
      const seen = [...ids.keys()].filter(
        (other) => other <= position && position - other < (reach.window ?? Infinity),
      );
      const mixed = queries[position].flatMap((query, head) => {
        const group = Math.floor((head * keyHeads) / heads);
        const root = Math.sqrt(config.query_pre_attn_scalar ?? depth);
        const shares = seen.map((other) => Math.exp(dot(query, keys[other][group]) / root));
        const total = shares.reduce((sum, share) => sum + share);
        return query.map(
          (_, feature) =>
            dot(
              shares,
              seen.map((other) => values[other][group][feature]),
            ) / total,
        );
      });
      const attended = linear(mixed, `${at}.self_attn.o_proj`);
      const middle = plus(x, isGemma ? norm(attended, `${at}.post_attention_layernorm`) : attended);
      const input = norm(middle, `${at}.${isGemma ? 'pre_feedforward' : 'post_attention'}_layernorm`);
      const gates = linear(input, `${at}.mlp.gate_proj`).map(ACTIVATIONS[isGemma ? 'gelu' : 'silu']);
      const inner = linear(input, `${at}.mlp.up_proj`).map((value, index) => value * gates[index]);
      return plus(middle, norm(linear(inner, `${at}.mlp.down_proj`), `${at}.post_feedforward_layernorm`));
    });
  }
  const cap = config.final_logit_softcapping;
  return states
    .flatMap((x) => linear(norm(x, 'model.norm'), config.tie_word_embeddings ? 'model.embed_tokens' : 'lm_head'))
    .map((logit) => (cap ? cap * Math.tanh(logit / cap) : logit));
}

module.exports = { naiveLogits };
