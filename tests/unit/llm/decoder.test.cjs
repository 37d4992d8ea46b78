const { memory, tensor, tidy } = require('flattensor');
const { pack } = require('flattensor/nn');

const { expectClose } = require('../../support/checks/expect.cjs');
const { useFolders } = require('../../support/files/files.cjs');
const { fillFolder } = require('../../support/files/folders.cjs');
const { sampleOf } = require('../../support/files/gguf-files.cjs');
const { collect, randomModel } = require('../../support/llm/models.cjs');
const { naiveLogits } = require('../../support/llm/naive-decoder.cjs');
const { ggufOf, hubFiles, useModels } = require('../../support/llm/sources.cjs');

const newFolder = useFolders();
const open = useModels();
const openFolder = (model, options) => open(fillFolder(newFolder(), hubFiles(model)), options);

/** More than one piece of a prompt. */
const IDS = Array.from({ length: 140 }, (_, index) => (index * index + 7) % 261);
const logitsOf = (model, ids) => tidy(() => model.logits(ids).toTypedArray());

const turning = (base, divisors = [1, 1, 1, 1]) => divisors.map((divisor, pair) => base ** (-pair / 4) / divisor);
const PLAIN = { frequencies: turning(10_000) };

// With a base of 10,000 and a context of 128, the pairs turn 20.4, 2.04, 0.2 and 0.02 times.
const STRETCH = { factor: 4, original_max_position_embeddings: 128 };
const LLAMA3_SHARE = (12.8 / (2 * Math.PI) - 1) / 3;
const LLAMA3_DIVISORS = [1, 1 / (LLAMA3_SHARE + (1 - LLAMA3_SHARE) / 4), 4, 4];
const YARN = { frequencies: turning(10_000, [1, 1 / (0.5 + 0.5 / 4), 4, 4]), gain: 1 + 0.1 * Math.log(4) };

const GEMMA = { model_type: 'gemma3_text', tie_word_embeddings: true, query_pre_attn_scalar: 8, sliding_window: 5 };

/** Each has a config, the GGUF keys and tensors that say the same if any do, and how each layer attends. */
const CASES = {
  'Llama with biases': {
    config: { attention_bias: true, mlp_bias: true, rope_theta: 500 },
    gguf: { '.rope.freq_base': 500 },
    reachOf: () => ({ frequencies: turning(500) }),
  },
  'Llama 3': {
    config: { rope_scaling: { rope_type: 'llama3', low_freq_factor: 1, high_freq_factor: 4, ...STRETCH } },
    gguf: {},
    extra: { 'rope_freqs.weight': { shape: [4], values: Float32Array.from(LLAMA3_DIVISORS) } },
    reachOf: () => ({ frequencies: turning(10_000, LLAMA3_DIVISORS) }),
  },
  'Mistral with a window and linear scaling': {
    config: { model_type: 'mistral', sliding_window: 9, rope_scaling: { type: 'linear', factor: 2 } },
    gguf: { '.attention.sliding_window': 9, '.rope.scaling.type': 'linear', '.rope.scaling.factor': 2 },
    reachOf: () => ({ window: 9, frequencies: turning(10_000, [2, 2, 2, 2]) }),
  },
  'Qwen2 with YaRN, and a window that is off': {
    config: { model_type: 'qwen2', sliding_window: 4, rope_parameters: { rope_type: 'yarn', ...STRETCH } },
    gguf: { '.rope.scaling.type': 'yarn', '.rope.scaling.factor': 4, '.rope.scaling.original_context_length': 128 },
    reachOf: () => YARN,
  },
  'Qwen3 with heads that are narrower than the model': {
    config: { model_type: 'qwen3', hidden_size: 64, tie_word_embeddings: true, num_key_value_heads: 1 },
    gguf: {},
    reachOf: () => PLAIN,
  },
  'Qwen3 with a window in its last layer': {
    config: { model_type: 'qwen3', use_sliding_window: true, sliding_window: 130, max_window_layers: 1 },
    gguf: { '.attention.sliding_window': 130, '.attention.sliding_window_pattern': [false, true] },
    reachOf: (layer) => ({ ...PLAIN, window: layer === 1 ? 130 : undefined }),
  },
  'Gemma 3': {
    config: { ...GEMMA, num_hidden_layers: 6, rope_scaling: { rope_type: 'linear', factor: 8 } },
    gguf: { '.attention.sliding_window': 5, '.rope.freq_base': 1e6, '.rope.scaling.factor': 8 },
    reachOf: (layer) => (layer === 5 ? { frequencies: turning(1e6, [8, 8, 8, 8]) } : { ...PLAIN, window: 5 }),
  },
  'Gemma 3 as transformers 5 saves it, with capped logits': {
    config: {
      ...GEMMA,
      query_pre_attn_scalar: 20,
      final_logit_softcapping: 2,
      layer_types: ['full_attention', 'sliding_attention'],
      rope_parameters: { full_attention: { rope_theta: 900 }, sliding_attention: { rope_theta: 30 } },
    },
    reachOf: (layer) => (layer === 0 ? { frequencies: turning(900) } : { frequencies: turning(30), window: 5 }),
  },
};

test.each(Object.entries(CASES))('%s gives the logits of plain loops', async (_, { config, gguf, extra, reachOf }) => {
  const model = randomModel(config);
  const expected = naiveLogits({ ...model, reachOf }, IDS);
  const loaded = [await openFolder(model)];
  if (gguf) loaded.push(await open(ggufOf({ ...model, weights: { ...model.weights, ...extra } }, gguf)));
  for (const each of loaded) {
    expectClose(logitsOf(each, IDS), expected, { atol: 2e-4 });
    // One token at a time, through the cache, it finds the same.
    const { tokens } = await collect(each.generate(IDS.slice(0, 125), { temperature: 0, maxTokens: 12 }));
    const likeliest = tidy(() =>
      each
        .logits([...IDS.slice(0, 125), ...tokens])
        .argmax(1)
        .toArray(),
    );
    expect(tokens).toEqual(likeliest.slice(124, -1));
  }
});

describe('precision', () => {
  const WIDE = {
    model_type: 'qwen3',
    hidden_size: 256,
    intermediate_size: 256,
    head_dim: 64,
    tie_word_embeddings: true,
  };
  const reachOf = () => ({ frequencies: Array.from({ length: 32 }, (_, pair) => 10_000 ** (-pair / 32)) });
  const ids = IDS.slice(0, 6);
  const matricesOf = ({ weights }) => Object.values(weights).filter(({ shape }) => shape.length === 2);

  function expectNear(model, loaded, share) {
    const expected = naiveLogits({ ...model, reachOf }, ids);
    const squares = (values) => values.reduce((sum, value) => sum + value * value, 0);
    const errors = logitsOf(loaded, ids).map((value, index) => value - expected[index]);
    expect(Math.sqrt(squares(errors) / squares(expected))).toBeLessThan(share);
  }

  /** The memory for each element of the matrices, among which the tied table counts once. */
  async function loadWithin(bytesEach, model, load) {
    const before = memory().bytes;
    const loaded = await load();
    const count = matricesOf(model).reduce((sum, { values }) => sum + values.length, 0);
    expect((memory().bytes - before) / count).toBeLessThan(bytesEach * 1.05);
    return loaded;
  }

  test('bfloat16 weights stay so, and activations are float32', async () => {
    const [model, stored] = [randomModel(WIDE), randomModel(WIDE)];
    for (const [name, { values }] of Object.entries(model.weights)) {
      const bits = new Uint32Array(values.buffer);
      bits.forEach((each, index) => (bits[index] = each & 0xffff0000));
      Object.assign(stored.weights[name], { dtype: 'BF16', values: Uint16Array.from(bits, (each) => each >>> 16) });
    }
    expectNear(model, await loadWithin(2, model, () => openFolder(stored)), 1e-5);
  });

  test.each([
    ['int8', 1 + 4 / 256],
    ['int4', 0.6],
  ])('weights: %s gives the values of pack, with an int8 head, from both kinds of source', async (dtype, bytesEach) => {
    const model = randomModel(WIDE);
    const loaded = [
      await loadWithin(bytesEach, model, () => openFolder(model, { weights: dtype })),
      await loadWithin(bytesEach, model, () => open(ggufOf(model), { weights: dtype })),
    ];
    for (const [index, matrix] of matricesOf(model).entries()) {
      matrix.values = tidy(() =>
        pack(tensor(matrix.values, { shape: matrix.shape }), { dtype: index === 0 ? 'int8' : dtype })
          .unpack()
          .toTypedArray(),
      );
    }
    for (const each of loaded) expectNear(model, each, 0.05);
  });

  test("a GGUF file's blocks stay as they are, whatever the option", async () => {
    const model = randomModel(WIDE);
    for (const [seed, matrix] of matricesOf(model).entries())
      Object.assign(matrix, sampleOf('Q4_0', matrix.shape, seed));
    expectNear(model, await loadWithin(18 / 32, model, () => open(ggufOf(model), { weights: 'int8' })), 0.05);
  });
});
