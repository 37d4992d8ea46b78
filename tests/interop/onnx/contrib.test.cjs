// The float operators of onnxruntime's own domain, which has no node tests.
const { float } = require('../../support/onnx/writer.cjs');
const { testAgainstNative } = require('./native.cjs');

const tokens = (g, length = 3, width = 32) => g.input([2, length, width]);
const int32 = (g, shape, values) => g.input(shape, { dtype: 'int32', values });
const ids = (g, shape, count, dtype = 'int32') => g.input(shape, { dtype, range: [0, count] });
const cache = (g, length, heads = 2, batch = 2) => g.input([batch, heads, length, 16]);
const vector = (g) => g.weight([32]);
const without = (outputs, ...skipped) => outputs.filter((_, index) => !skipped.includes(index));

const MASKS = {
  none: () => null,
  ends: (g) => int32(g, [2], [3, 1]),
  'ends and starts': (g) => int32(g, [4], [3, 2, 1, 0]),
  keys: (g) => int32(g, [2, 3], [1, 1, 0, 0, 1, 1]),
  'queries and keys': (g) => int32(g, [2, 3, 3], [1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1, 0, 1, 0]),
};

function grouped(g, { batch = 2, length, past, lasts, total, packed, rotary, ...attributes }) {
  const x = (heads) => g.input([batch, length, 16 * heads]);
  const qkv = packed ? [x(8), null, null] : [x(4), x(2), x(2)];
  const tables = rotary ? [g.weight([12, 8]), g.weight([12, 8])] : [];
  const steering = [int32(g, [batch], lasts), int32(g, [], [total])];
  const settings = { num_heads: 4, kv_num_heads: 2, do_rotary: Number(Boolean(rotary)), ...attributes, outputs: 3 };
  return g.ms.GroupQueryAttention(
    ...qkv,
    cache(g, past, 2, batch),
    cache(g, past, 2, batch),
    ...steering,
    ...tables,
    settings,
  );
}

testAgainstNative([
  [
    'activations',
    (g) => [
      g.ms.Gelu(tokens(g)),
      g.ms.BiasGelu(tokens(g), vector(g)),
      g.ms.FastGelu(tokens(g), vector(g)),
      g.ms.FastGelu(tokens(g)),
      g.ms.QuickGelu(tokens(g)),
    ],
  ],
  [
    'FusedMatMul',
    (g) => [
      g.ms.FusedMatMul(g.input([2, 4, 3]), g.input([2, 5, 4]), { transA: 1, transB: 1, alpha: 0.5 }),
      g.ms.FusedMatMul(g.input([3, 2, 4]), g.input([4, 2, 5]), { transBatchA: 1, transBatchB: 1 }),
      g.ms.FusedMatMul(tokens(g), g.weight([7, 32]), { transB: 1, alpha: 0.5 }),
    ],
  ],
  [
    'FusedConv',
    (g) =>
      [['Relu'], ['LeakyRelu', [0.2]], ['Clip', [-0.5, 0.5]], ['HardSigmoid', [0.3, 0.4]]].map(([activation, values]) =>
        g.ms.FusedConv(g.input([1, 2, 5, 5]), g.weight([3, 2, 2, 2]), g.weight([3]), g.input([1, 3, 4, 4]), {
          activation,
          activation_params: values,
        }),
      ),
  ],
  [
    'FusedGemm',
    (g) =>
      [{ activation: 'Tanh' }, { activation: 'LeakyRelu', activation_alpha: 0.2 }].map((settings) =>
        g.ms.FusedGemm(g.input([3, 4]), g.weight([5, 4]), g.weight([5]), { transB: 1, ...settings }),
      ),
  ],
  [
    'SkipLayerNormalization',
    (g) =>
      without(g.ms.SkipLayerNormalization(tokens(g), tokens(g), vector(g), vector(g), vector(g), { outputs: 4 }), 1, 2),
  ],
  [
    'SkipSimplifiedLayerNormalization',
    (g) =>
      without(
        g.ms.SkipSimplifiedLayerNormalization(tokens(g), tokens(g), vector(g), vector(g), { epsilon: 0.1, outputs: 4 }),
        1,
        2,
      ),
  ],
  ['SimplifiedLayerNormalization', (g) => g.SimplifiedLayerNormalization(tokens(g), vector(g), { epsilon: 0.1 })],
  [
    'EmbedLayerNormalization',
    (g) => {
      const tables = [g.weight([9, 32]), g.weight([5, 32]), g.weight([2, 32]), vector(g), vector(g)];
      return [null, ids(g, [2, 3], 5)].flatMap((places) =>
        g.ms.EmbedLayerNormalization(
          ids(g, [2, 3], 9),
          ids(g, [2, 3], 2),
          ...tables,
          int32(g, [2, 3], [1, 1, 0, 1, 0, 0]),
          places,
          { outputs: 3 },
        ),
      );
    },
  ],
  ...Object.entries(MASKS).map(([name, mask]) => [
    `Attention with a mask of ${name}`,
    (g) =>
      g.ms.Attention(tokens(g), g.weight([32, 96], { range: [-0.3, 0.3] }), g.weight([96]), mask(g), { num_heads: 2 }),
  ]),
  [
    'Attention with narrower values and a bias',
    (g) =>
      g.ms.Attention(tokens(g), g.weight([32, 24]), g.weight([24]), null, null, g.input([1, 2, 3, 3]), {
        num_heads: 2,
        qkv_hidden_sizes: [10, 10, 4],
        scale: 0.1,
      }),
  ],
  [
    'Attention with a cache',
    (g) =>
      g.ms.Attention(
        tokens(g),
        g.weight([32, 96], { range: [-0.3, 0.3] }),
        g.weight([96]),
        null,
        g.input([2, 2, 2, 4, 16]),
        { num_heads: 2, unidirectional: 1, outputs: 2 },
      ),
  ],
  ...['none', 'ends', 'keys'].map((name) => [
    `MultiHeadAttention with a mask of ${name}`,
    (g) =>
      g.ms.MultiHeadAttention(
        tokens(g, 4),
        tokens(g),
        tokens(g, 3, 8),
        g.weight([72]),
        MASKS[name](g),
        g.input([2, 1, 4, 3]),
        { num_heads: 2 },
      ),
  ]),
  [
    'MultiHeadAttention with a cache',
    (g) =>
      g.ms.MultiHeadAttention(tokens(g), tokens(g), tokens(g), null, null, null, cache(g, 4), cache(g, 4), {
        num_heads: 2,
        unidirectional: 1,
        outputs: 3,
      }),
  ],
  [
    'MultiHeadAttention over split keys',
    (g) => g.ms.MultiHeadAttention(tokens(g), cache(g, 5), cache(g, 5), g.weight([96]), { num_heads: 2 }),
  ],
  [
    'RotaryEmbedding',
    (g) =>
      [0, 1].flatMap((interleaved) => [
        g.ms.RotaryEmbedding(tokens(g), ids(g, [2, 3], 9, 'int64'), g.weight([9, 4]), g.weight([9, 4]), {
          interleaved,
        }),
        g.ms.RotaryEmbedding(cache(g, 3), [2], g.weight([9, 3]), g.weight([9, 3]), {
          interleaved,
          rotary_embedding_dim: 6,
          num_heads: 2,
        }),
      ]),
  ],
  ['GroupQueryAttention of a prompt', (g) => grouped(g, { length: 4, past: 0, lasts: [3, 3], total: 4, rotary: true })],
  [
    'GroupQueryAttention of a token',
    (g) =>
      grouped(g, { length: 1, past: 5, lasts: [5, 5], total: 6, packed: true, rotary: true, rotary_interleaved: 1 }),
  ],
  [
    'GroupQueryAttention of a later prompt',
    (g) => grouped(g, { batch: 1, length: 3, past: 4, lasts: [6], total: 7, softcap: float(2), scale: 0.7 }),
  ],
  [
    'GroupQueryAttention in a window',
    (g) => grouped(g, { length: 6, past: 0, lasts: [5, 5], total: 6, local_window_size: 2 }),
  ],
  [
    'GroupQueryAttention of uneven rows',
    (g) => grouped(g, { length: 1, past: 5, lasts: [5, 2], total: 6, rotary: true })[0],
  ],
  ['GroupQueryAttention in a cache with room', (g) => grouped(g, { length: 1, past: 9, lasts: [4, 4], total: 5 })[0]],
]);
