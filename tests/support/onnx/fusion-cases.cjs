// Graphs for the optimiser: `[name, formula, options]`, where `steps` lists what must be left to run. Many only look
// like a pattern, and must keep their meaning.
const { elementType, float } = require('./writer.cjs');

const FLOAT32_MIN = -3.4028234663852886e38;

const rows = (g) => g.input([2, 5, 8]);
const image = (g, channels = 4) => g.input([2, channels, 7, 6]);
const linear = (g, x = rows(g), outputs = 12) => g.MatMul(x, g.weight([8, outputs]));
const conv = (g, x = image(g), attributes = { pads: [1, 1, 1, 1] }) =>
  g.Conv(x, g.weight([9, 4, 3, 3]), g.weight([9]), attributes);
const batchNorm = (g, x) =>
  g.BatchNormalization(x, g.weight([9]), g.weight([9]), g.weight([9]), g.weight([9], { range: [0.5, 2] }));
const gelu = (g, x, root = Math.SQRT2) => g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, root)), 1)), 0.5);

function layerNorm(g, x, { axes = [-1], second = axes } = {}) {
  const centered = g.Sub(x, g.ReduceMean(x, axes));
  return g.Div(centered, g.Sqrt(g.Add(g.ReduceMean(g.Pow(centered, 2), second), 1e-5)));
}

function attention(
  g,
  { mask, after = (weights) => weights, axis = -1, keys = [2, 3, 4, 6], values = [2, 3, 6, 7] } = {},
) {
  const scores = g.Div(g.MatMul(g.input([2, 3, 5, 4]), g.input(keys)), 2);
  return g.MatMul(after(g.Softmax(mask ? g.Add(scores, mask) : scores, { axis })), g.input(values));
}

/** Hides every key from the first query. */
const blindMask = (g, hidden) =>
  g.input([5, 6], { values: Array.from({ length: 30 }, (_, at) => (at < 6 || at % 4 === 0 ? hidden : 0)) });

/** Keys and values of two heads, for six heads of queries. `axis` is where the repeats go. */
function groupedAttention(g, { axis = 2, mask } = {}) {
  const repeated = () =>
    g.Reshape(
      g.Expand(g.Unsqueeze(g.input([2, 2, 5, 4]), [axis]), axis === 2 ? [2, 2, 3, 5, 4] : [2, 3, 2, 5, 4]),
      [2, -1, 5, 4],
    );
  const scores = g.MatMul(g.input([2, 6, 3, 4]), g.Transpose(repeated(), { perm: [0, 1, 3, 2] }));
  return g.MatMul(g.Softmax(mask ? g.Add(scores, mask) : scores), repeated());
}

function swapByReshapes(g, x, order = (rows, columns) => [columns, rows]) {
  const shape = g.Shape(x);
  const [rows, columns, leading] = [
    [-2, -1],
    [-1, 2n ** 63n - 1n],
    [-(2n ** 63n), -2],
  ].map(([start, end]) => g.Slice(shape, [start], [end]));
  const turned = g.Transpose(g.Reshape(x, g.Concat([-1], rows, columns, { axis: 0 })), { perm: [0, 2, 1] });
  return g.Reshape(turned, g.Concat(leading, ...order(rows, columns), { axis: 0 }));
}

const GROUPED_STEPS = 'Attend Expand Expand SwapLast Ungroup Ungroup Unsqueeze Unsqueeze';

const PRODUCTS = [
  [
    'bias, residual and activation',
    (g) => g.Relu(g.Add(g.input([2, 5, 12]), g.Add(g.weight([12]), linear(g)))),
    { steps: 'Linear' },
  ],
  ['a scale for each output', (g) => g.Mul(g.Add(linear(g), g.weight([12])), g.weight([12])), { steps: 'Linear' }],
  [
    'a scale after the residual',
    (g) => g.Mul(g.Add(linear(g), g.input([12])), g.weight([12])),
    { steps: 'Linear Mul' },
  ],
  ['a residual that widens the sums', (g) => g.Tanh(g.Add(linear(g), g.input([3, 1, 1, 12]))), { steps: 'Linear' }],
  ['a bias that raises the rank', (g) => g.Add(linear(g, g.input([8])), g.weight([1, 1, 12])), { steps: 'Linear' }],
  ['a constant for each row', (g) => g.Add(linear(g, g.input([12, 8])), g.weight([12, 1])), { steps: 'Linear' }],
  ['one output beside a longer constant', (g) => g.Mul(linear(g, rows(g), 1), g.weight([3])), { steps: 'Linear Mul' }],
  ['sums that are an output too', (g) => [linear(g)].flatMap((sums) => [sums, g.Relu(sums)]), { steps: 'Linear Relu' }],
  ['two activations', (g) => g.Sigmoid(g.Relu(linear(g))), { steps: 'Linear Sigmoid' }],
  ['a residual after the activation', (g) => g.Add(g.Relu(linear(g)), g.input([12])), { steps: 'Add Linear' }],
  ['a transposed weight', (g) => g.MatMul(rows(g), g.Transpose(g.weight([12, 8]))), { steps: 'Linear' }],
  [
    'a weight that is a table too',
    (g) =>
      [g.weight([8, 12])].flatMap((w) => [
        g.MatMul(rows(g), w),
        g.Gather(w, g.input([3], { dtype: 'int64', range: [-8, 8] })),
      ]),
    { steps: 'Gather Linear' },
  ],
  [
    'a weight in both orientations',
    (g) => [g.weight([8, 8])].map((w) => g.Gemm(g.MatMul(g.input([3, 8]), w), w, { transB: 1 })),
    { steps: 'Linear Linear' },
  ],
  [
    'Gemm with a row of biases',
    (g) => g.Relu(g.Gemm(g.input([3, 8]), g.weight([12, 8]), g.weight([1, 12]), { transB: 1 })),
    { steps: 'Linear' },
  ],
  [
    'Gemm with factors',
    (g) => g.Gemm(g.input([8, 3]), g.weight([8, 12]), g.weight([12]), { transA: 1, alpha: 0.5, beta: float(2) }),
    { steps: 'Gemm' },
  ],
];

const CONVOLUTIONS = [
  [
    'batch norm, residual and clip',
    (g) => g.Clip(g.Add(batchNorm(g, conv(g)), image(g, 9)), 0, 6),
    { steps: 'Convolve' },
  ],
  ['batch norm after the activation', (g) => batchNorm(g, g.Relu(conv(g))), { steps: 'BatchNormalization Convolve' }],
  [
    'a scale and a shift for each channel',
    (g) => g.Add(g.Mul(conv(g), g.weight([1, 9, 1, 1])), g.weight([9, 1, 1])),
    { steps: 'Convolve' },
  ],
  ['a scale for each column', (g) => g.Mul(conv(g, g.input([1, 4, 9, 9])), g.weight([9])), { steps: 'Convolve Mul' }],
  ['another clip', (g) => g.Clip(conv(g), 0, 1), { steps: 'Clip Convolve' }],
  ['another slope', (g) => g.LeakyRelu(conv(g), { alpha: 0.2 }), { steps: 'Convolve LeakyRelu' }],
  [
    "ONNX's own hard sigmoid",
    (g) => [conv(g)].map((x) => g.Mul(x, g.HardSigmoid(x))),
    { steps: 'Convolve HardSigmoid Mul' },
  ],
  ['hard swish', (g) => [conv(g)].map((x) => g.Mul(x, g.HardSigmoid(x, { alpha: 1 / 6 }))), { steps: 'Convolve' }],
  [
    'hard swish by a clip',
    (g) => [conv(g)].map((x) => g.Div(g.Mul(x, g.Clip(g.Add(x, 3), 0, 6)), 6)),
    { steps: 'Convolve' },
  ],
  ['SiLU', (g) => [conv(g)].map((x) => g.Mul(g.Sigmoid(x), x)), { steps: 'Convolve' }],
  [
    'padding with zeros',
    (g) => conv(g, g.Pad(image(g), [0, 0, 0, 1, 0, 0, 2, 0]), { strides: [2, 2] }),
    { steps: 'Convolve' },
  ],
  ['padding with ones', (g) => conv(g, g.Pad(image(g), [0, 0, 0, 1, 0, 0, 2, 0], 1)), { steps: 'Convolve Pad' }],
  ['padding of channels', (g) => conv(g, g.Pad(image(g, 3), [0, 1, 0, 1, 0, 0, 2, 0])), { steps: 'Convolve Pad' }],
  [
    'one pixel',
    (g) => g.Sigmoid(g.Add(conv(g, g.input([3, 4, 3, 3]), {}), g.input([3, 9, 1, 1]))),
    { steps: 'Convolve' },
  ],
];

const FORMULAS = [
  ['GELU', (g) => gelu(g, g.Add(linear(g), g.weight([12]))), { steps: 'Linear' }],
  ['GELU with another constant', (g) => gelu(g, rows(g), 1.41), { steps: 'Add Div Erf Mul Mul' }],
  [
    'GELU by tanh',
    (g) =>
      [rows(g)].map((x) =>
        g.Mul(g.Mul(x, 0.5), g.Add(g.Tanh(g.Mul(g.Add(x, g.Mul(g.Pow(x, 3), 0.044715)), 0.7978845608)), 1)),
      ),
    { steps: 'Gelu' },
  ],
  ['a gate from another tensor', (g) => g.Mul(rows(g), g.Sigmoid(rows(g))), { steps: 'Mul Sigmoid' }],
  [
    'a factor of one that raises the rank',
    (g) => g.Mul(g.input([3]), g.weight([1, 1], { values: [1] })),
    { steps: 'Mul' },
  ],
  ['one over x', (g) => g.Div(1, rows(g)), { steps: 'Div' }],
  ['layer norm', (g) => g.Add(g.Mul(layerNorm(g, rows(g)), g.weight([8])), g.weight([8])), { steps: 'Normalize' }],
  [
    'layer norm over channels',
    (g) => g.Add(g.Mul(g.weight([4, 1, 1]), layerNorm(g, image(g), { axes: [1] })), g.weight([4, 1, 1])),
    { steps: 'Normalize' },
  ],
  [
    'layer norm over two axes',
    (g) => g.Add(g.Mul(layerNorm(g, rows(g), { axes: [2, 1] }), g.weight([8])), g.weight([5, 8])),
    { steps: 'Normalize' },
  ],
  [
    'a scale after the shift',
    (g) => g.Mul(g.Add(layerNorm(g, rows(g)), g.weight([8])), g.weight([8])),
    { steps: 'Mul Normalize' },
  ],
  ['means over different axes', (g) => layerNorm(g, rows(g), { second: [1] }), { steps: 'Normalize ReduceMean Sub' }],
  [
    'RMS norm between idle casts',
    (g) => {
      const x = g.Cast(rows(g), { to: elementType('float32') });
      const normal = g.Mul(x, g.Div(1, g.Sqrt(g.Add(g.ReduceMean(g.Mul(x, x), [-1]), 1e-6))));
      return g.Mul(g.weight([8]), g.Cast(normal, { to: elementType('float32') }));
    },
    { steps: 'Normalize' },
  ],
  [
    'a cast that rounds',
    (g) => g.Cast(g.Cast(rows(g), { to: elementType('int32') }), { to: elementType('float32') }),
    { steps: 'Cast Cast' },
  ],
  [
    'softmax',
    (g) =>
      [rows(g)]
        .map((x) => g.Exp(g.Sub(x, g.ReduceMax(x, [1]))))
        .map((powers) => g.Div(powers, g.ReduceSum(powers, [1]))),
    { steps: 'Softmax' },
  ],
];

const ATTENTION = [
  ['grouped heads', (g) => groupedAttention(g), { steps: GROUPED_STEPS }],
  ['heads that are tiled, not grouped', (g) => groupedAttention(g, { axis: 1 }), { steps: GROUPED_STEPS }],
  [
    'grouped heads and a mask that widens',
    (g) => groupedAttention(g, { mask: g.input([2, 1, 1, 1, 5]) }),
    { steps: GROUPED_STEPS },
  ],
  ['a swap by reshaping', (g) => swapByReshapes(g, image(g)), { steps: 'SwapLast' }],
  [
    'a reshaping that is no swap',
    (g) => swapByReshapes(g, image(g), (...sizes) => sizes),
    { steps: 'Concat Concat Reshape Reshape Shape Slice Slice Slice Transpose' },
  ],
  ['attention', (g) => attention(g, { mask: g.input([2, 1, 1, 6]) }), { steps: 'Attend' }],
  ['a row that the lowest float hides', (g) => attention(g, { mask: blindMask(g, FLOAT32_MIN) }), { steps: 'Attend' }],
  [
    'a row that is hidden and guarded',
    (g) => attention(g, { mask: blindMask(g, -Infinity), after: (x) => g.Where(g.IsNaN(x), 0, x) }),
    { steps: 'Attend' },
  ],
  ['a mask that widens the scores', (g) => attention(g, { mask: g.input([4, 1, 1, 5, 6]) }), { steps: 'Attend' }],
  ['keys that all heads share', (g) => attention(g, { keys: [4, 6], values: [2, 1, 6, 7] }), { steps: 'Attend' }],
  ['a softmax over the queries', (g) => attention(g, { axis: 2 }), { steps: 'Attend' }],
  ['a softmax that flattens', (g) => attention(g, { axis: 2 }), { opset: 11, steps: 'Attend' }],
  [
    'weights that are an output too',
    (g) => {
      let weights;
      return [attention(g, { after: (x) => (weights = x) }), weights];
    },
    { steps: 'Div MatMul MatMul Softmax' },
  ],
  [
    'a scale from the shape',
    (g) => {
      const q = g.input([2, 5, 4]);
      const scale = g.Sqrt(g.Div(1, g.Sqrt(g.Cast(g.Slice(g.Shape(q), [-1], [9]), { to: elementType('float32') }))));
      return g.MatMul(g.Softmax(g.MatMul(g.Mul(q, scale), g.Mul(g.input([2, 4, 6]), scale))), g.input([2, 6, 3]));
    },
    { steps: 'Attend Cast Div Shape Slice Sqrt Sqrt' },
  ],
];

/** `order` gives the places of the input, forget, candidate and output gates. */
function lstmCell(g, { sums = [3, 24], cell = [3, 6], axis = 1, lengths, order = [0, 1, 2, 3], shown } = {}) {
  const parts = g.Split(g.input(sums), lengths ?? new Array(4).fill(sums.at(axis) / 4), { axis, outputs: 4 });
  const [input, forget, candidate, output] = order.map((place) => parts[place]);
  const next = g.Add(g.Mul(g.Sigmoid(forget), g.input(cell)), g.Mul(g.Sigmoid(input), g.Tanh(candidate)));
  return [g.Neg(next), g.Mul(g.Sigmoid(shown?.() ?? output), g.Tanh(next))];
}

const UNFUSED_CELL = 'Add Mul Mul Mul Neg Sigmoid Sigmoid Sigmoid Split Tanh Tanh';

const CELLS = [
  ['an LSTM cell', (g) => lstmCell(g), { steps: 'LstmCell Neg' }],
  ['an LSTM cell of two units', (g) => lstmCell(g, { sums: [1, 8], cell: [1, 2] }), { steps: 'LstmCell Neg' }],
  ['a cell that is broadcast', (g) => lstmCell(g, { cell: [6] }), { steps: 'LstmCell Neg' }],
  ['gates that are images', (g) => lstmCell(g, { sums: [2, 8, 3, 3], cell: [2, 2, 3, 3] }), { steps: 'LstmCell Neg' }],
  ['gates down the rows', (g) => lstmCell(g, { sums: [8, 8], cell: [2, 8], axis: 0 }), { steps: 'LstmCell Neg' }],
  ['gates in another order', (g) => lstmCell(g, { order: [0, 2, 1, 3] }), { steps: UNFUSED_CELL }],
  ['gates of unequal lengths', (g) => lstmCell(g, { sums: [3, 19], lengths: [1, 6, 6, 6] }), { steps: UNFUSED_CELL }],
  [
    'an output gate from other sums',
    (g) => lstmCell(g, { shown: () => g.Split(g.input([3, 24]), [6, 6, 6, 6], { axis: 1, outputs: 4 })[3] }),
    { steps: 'LstmCell Mul Neg Sigmoid Split Tanh' },
  ],
];

const SHARING = [
  ['constants', (g) => g.Add(rows(g), g.Exp(g.Mul(g.weight([8]), 2))), { steps: 'Add' }],
  [
    'a constant too large to keep',
    (g) => g.Add(g.input([1]), g.ReduceMax(g.Exp(g.Expand(g.weight([8]), [70000, 8])), [0])),
    { steps: 'Add Exp Expand ReduceMax' },
  ],
  [
    'repeated work',
    (g) => [rows(g)].map((x) => g.Add(g.Exp(g.Mul(x, 2)), g.Exp(g.Mul(x, 2)))),
    { steps: 'Add Exp Mul' },
  ],
  [
    'work that differs in a sign',
    (g) => [rows(g)].map((x) => g.Max(g.Div(x, 0), g.Div(x, -0))),
    { steps: 'Div Div Max' },
  ],
  [
    'a value that is overwritten while a view of it lives',
    (g) => [g.Exp(rows(g))].flatMap((x) => [g.Transpose(x), g.Neg(x)]),
    { steps: 'Exp Neg Transpose' },
  ],
  ['a value on both sides', (g) => [g.Exp(rows(g))].map((x) => g.Sub(x, x)), { steps: 'Exp Sub' }],
  ['a smaller operand that dies', (g) => g.Sub(g.Exp(g.input([8])), g.Exp(rows(g))), { steps: 'Exp Exp Sub' }],
];

/** Large enough for element-wise ops to be put off. */
const wide = (g) => g.input([3, 50, 61]);

const CHAINS = [
  [
    'a chain with a broadcast and a view',
    (g) => g.Relu(g.Sub(g.Transpose(g.Mul(g.Tanh(wide(g)), g.input([61]))), g.input([50, 1]))),
    { steps: 'Mul Relu Sub Tanh Transpose' },
  ],
  [
    'a chain whose middle is needed later',
    (g) => [g.Exp(wide(g))].flatMap((x) => [x, g.Softmax(g.Neg(x)), g.Add(g.Abs(x), x)]),
    { steps: 'Abs Add Exp Neg Softmax' },
  ],
  [
    'a chain that ends in a reduction',
    (g) => g.Sqrt(g.ReduceSum(g.Abs(g.Sub(g.input([120, 1, 3]), g.input([90, 3]))), [-1])),
    { steps: 'Abs ReduceSum Sqrt Sub' },
  ],
  ['a chain over a product', (g) => g.Mish(g.Cos(g.MatMul(wide(g), g.input([61, 70])))), { steps: 'Cos MatMul Mish' }],
].map(([name, formula, options]) => [name, formula, { ...options, isLarge: true }]);

module.exports = {
  FUSION_CASES: [...PRODUCTS, ...CONVOLUTIONS, ...FORMULAS, ...ATTENTION, ...CELLS, ...SHARING, ...CHAINS],
};
