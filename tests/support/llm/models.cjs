// Tiny language models: a config and weights under transformers' names, and a vocabulary of single bytes.
const { seededValues } = require('../checks/expect.cjs');
const { sizeOf } = require('../checks/naive.cjs');

/** How byte-level vocabularies write each byte. */
const isShown = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
const HIDDEN_BYTES = [...Array(256).keys()].filter((byte) => !isShown(byte));
const BYTE_PIECES = Array.from({ length: 256 }, (_, byte) =>
  String.fromCharCode(isShown(byte) ? byte : 256 + HIDDEN_BYTES.indexOf(byte)),
);

/** A token's id is its byte, or one of these. */
const TOKENS = { start: 256, end: 257, think: 258, thought: 259, he: 260 };
const ADDED = ['<|im_start|>', '<|im_end|>', '<think>', '</think>'];
const PIECES = [...BYTE_PIECES, ...ADDED, 'he'];
/** The table has rows to spare, as real ones do. */
const VOCABULARY_SIZE = 264;

const CHAT_ML =
  "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

const bytesOf = (text) => [...Buffer.from(text)];

function shapesOf(config) {
  const { hidden_size: width, intermediate_size: inner, head_dim: depth, model_type: type } = config;
  const [queries, keys] = [config.num_attention_heads * depth, config.num_key_value_heads * depth];
  const shapes = { 'model.embed_tokens.weight': [VOCABULARY_SIZE, width], 'model.norm.weight': [width] };
  if (!config.tie_word_embeddings) shapes['lm_head.weight'] = [VOCABULARY_SIZE, width];
  const isGemma = type === 'gemma3_text';
  const norms = ['input', 'post_attention', ...(isGemma ? ['pre_feedforward', 'post_feedforward'] : [])];
  const projections = {
    'self_attn.q': [queries, width],
    'self_attn.k': [keys, width],
    'self_attn.v': [keys, width],
    'self_attn.o': [width, queries],
    'mlp.gate': [inner, width],
    'mlp.up': [inner, width],
    'mlp.down': [width, inner],
  };
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const at = `model.layers.${layer}`;
    for (const name of norms) shapes[`${at}.${name}_layernorm.weight`] = [width];
    for (const part of isGemma || type === 'qwen3' ? 'qk' : '') shapes[`${at}.self_attn.${part}_norm.weight`] = [depth];
    for (const [name, shape] of Object.entries(projections)) {
      shapes[`${at}.${name}_proj.weight`] = shape;
      const isBiased =
        type === 'qwen2' ? /\.[qkv]$/.test(name) : config[/mlp/.test(name) ? 'mlp_bias' : 'attention_bias'];
      if (isBiased) shapes[`${at}.${name}_proj.bias`] = [shape[0]];
    }
  }
  return shapes;
}

function randomModel(changes = {}) {
  const config = {
    model_type: 'llama',
    vocab_size: VOCABULARY_SIZE,
    hidden_size: 32,
    intermediate_size: 64,
    num_hidden_layers: 2,
    num_attention_heads: 4,
    num_key_value_heads: 2,
    head_dim: 8,
    max_position_embeddings: 1024,
    rms_norm_eps: 2 ** -10,
    ...changes,
  };
  const weights = Object.entries(shapesOf(config)).map(([name, shape], index) => {
    const centre = /norm/.test(name) && config.model_type !== 'gemma3_text' ? 1 : 0;
    return [name, { shape, values: seededValues(sizeOf(shape), index + 1).map((value) => centre + 0.4 * value) }];
  });
  return { config, weights: Object.fromEntries(weights) };
}

/** A model that looks at the last token alone. `logitsAfter(token)` gives logits by token, and the others are -40. */
function bigramModel(logitsAfter) {
  const size = VOCABULARY_SIZE;
  const model = randomModel({ hidden_size: size, num_hidden_layers: 1, rms_norm_eps: 0, eos_token_id: TOKENS.end });
  for (const { values } of Object.values(model.weights)) values.fill(0);
  model.weights['model.norm.weight'].values.fill(1 / Math.sqrt(size));
  const head = model.weights['lm_head.weight'].values.fill(-40);
  for (let token = 0; token < size; token++) {
    model.weights['model.embed_tokens.weight'].values[token * size + token] = 1;
    for (const [next, logit] of Object.entries(logitsAfter(token))) head[next * size + token] = logit;
  }
  return model;
}

/** A model that says these tokens, which all differ, and then its end token. */
const recitingModel = (tokens) => bigramModel((token) => ({ [tokens[tokens.indexOf(token) + 1] ?? TOKENS.end]: 0 }));

/** All that a generation gives. */
async function collect(generation) {
  const pieces = [];
  for await (const piece of generation) pieces.push(piece);
  const [texts, tokens] = [pieces.map(({ text }) => text), pieces.map(({ token }) => token)];
  return { pieces, texts, tokens, text: texts.join(''), finishReason: pieces.at(-1).finishReason };
}

module.exports = { ADDED, bigramModel, bytesOf, CHAT_ML, collect, PIECES, randomModel, recitingModel, TOKENS };
