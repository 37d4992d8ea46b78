// The 8-bit kernels against plain integer loops. They must be exact for any weights, on every CPU.
const { sizeOf } = require('../../support/checks/naive.cjs');
const { eachConvolutionTerm, naiveMatmul } = require('../../support/layers/naive-layers.cjs');
const quantized = require('../../support/onnx/quantized.cjs');

const { bytes, floats, lowestOf, oneNode, roundEven, runGraph, saturate, scalar, scales, valueFrom } = quantized;
const { fround } = Math;

const filled = (dtype, shape, value) => valueFrom(dtype, shape, 1, () => value);

/** Each takes another way through the packer: no large pairs, a few, or too many; and zeros that fit or do not. */
const WEIGHTS = {
  small: (shape) => [valueFrom('int8', shape, 2, (unit) => Math.round(60 * unit)), undefined],
  'a few large pairs': (shape) => [valueFrom('int8', shape, 3, (unit) => Math.round(127 * unit ** 7) + 0), undefined],
  'any int8': (shape, outputs) => [bytes('int8', shape, 4), bytes('int8', [outputs], 5)],
  'any uint8': (shape, outputs) => [bytes('uint8', shape, 6), bytes('uint8', [outputs], 7)],
  'uint8 near its zero': (shape) => [
    valueFrom('uint8', shape, 8, (unit) => 70 + Math.round((unit > 0 ? 185 : 70) * unit ** 15)),
    scalar('uint8', 70),
  ],
  'all -128': (shape) => [filled('int8', shape, -128), scalar('int8', 127)],
  'all 127': (shape) => [filled('int8', shape, 127), undefined],
  'all 255': (shape) => [filled('uint8', shape, 255), undefined],
};

const ACTIVATIONS = [
  (shape) => [bytes('uint8', shape, 9), scalar('uint8', 131)],
  (shape) => [bytes('int8', shape, 10), scalar('int8', -7)],
  (shape) => [filled('uint8', shape, 255), undefined],
  // Near their zero, as real ones are, which lets runs of products be summed in 16 bits.
  (shape) => [valueFrom('int8', shape, 11, (unit) => Math.round(50 + 4 * unit + 70 * unit ** 201)), scalar('int8', 50)],
];

/** The values less their zeros. `zeroIndex` says whose each is. */
const centered = ({ values }, zeros, zeroIndex) =>
  values.map((value, index) => value - (zeros?.values[zeroIndex(index) % zeros.values.length] ?? 0));

const int32 = (shape, sums) => ({ dtype: 'int32', shape, values: Array.from(Int32Array.from(sums)) });

/** Reports only the first difference. */
function expectSame(actual, expected) {
  const index = expected.values.findIndex((value, at) => value !== actual.values[at]);
  const brief = ({ dtype, shape, values }) => ({ dtype, shape, index, value: values[index] });
  expect(brief(actual)).toEqual(brief(expected));
}

function productOf(x, xZero, w, wZero) {
  const [[rows, depth], columns] = [x.shape, w.shape[1]];
  const left = centered(x, xZero, (index) => Math.floor(index / depth));
  return naiveMatmul(
    left,
    centered(w, wZero, (index) => index),
    rows,
    depth,
    columns,
  );
}

function convolutionOf(x, xZero, w, wZero, options) {
  const inputs = centered(x, xZero, () => 0);
  const weights = centered(w, wZero, (index) => Math.floor(index / sizeOf(w.shape.slice(1))));
  const sums = [];
  const shape = eachConvolutionTerm(
    x.shape,
    w.shape,
    options,
    (i, k, o) => (sums[o] = (sums[o] ?? 0) + inputs[i] * weights[k]),
  );
  return int32(
    shape,
    Array.from({ length: sizeOf(shape) }, (_, index) => sums[index] ?? 0),
  );
}

function attributesOf({ stride = 1, padding = 0, dilation = 1, groups = 1 }) {
  const [strides, pads, dilations] = [stride, padding, dilation].map((each) =>
    Array.isArray(each) ? each : [each, each],
  );
  return { strides, pads: [...pads, ...pads], dilations, group: groups };
}

// Rows around each tile's, depths around words and chunks, and columns around panels and blocks.
const PRODUCTS = [
  [1, 1, 1],
  [1, 67, 75],
  [2, 18, 9],
  [7, 64, 8],
  [13, 37, 42],
  [5, 8, 1100],
  [23, 260, 150],
  [3, 0, 5],
  [0, 4, 3],
];

const CONVOLUTIONS = [
  [[2, 3, 19, 17], [7, 3, 7, 7], { stride: 2, padding: 3 }],
  [[1, 17, 7, 7], [130, 17, 1, 1], {}],
  [[2, 6, 1, 1], [9, 6, 1, 1], {}],
  [[1, 34, 1, 131], [20, 34, 1, 7], { dilation: [1, 3], padding: [0, 9] }],
  [[2, 10, 11, 10], [22, 5, 2, 3], { stride: [3, 2], dilation: [2, 4], padding: [1, 2], groups: 2 }],
  [[1, 40, 12, 12], [52, 40, 3, 3], { padding: 1 }],
  // Enough pixels for long blocks.
  [[1, 2, 3, 1030], [3, 2, 1, 2], {}],
  // Depthwise, then the deepest that floats sum, and one past that.
  [[2, 5, 9, 13], [5, 1, 3, 3], { padding: 1, groups: 5 }],
  [[1, 24, 37, 35], [24, 1, 3, 3], { padding: 1, stride: 2, groups: 24 }],
  [[1, 4, 10, 7], [8, 1, 5, 5], { padding: 2, dilation: [2, 1], groups: 4 }],
  [[1, 256, 2, 3], [2, 256, 1, 1], {}],
  [[1, 259, 2, 3], [1, 259, 1, 1], {}],
];

describe.each(Object.entries(WEIGHTS))('with weights that are %s', (_, weightOf) => {
  test.each(PRODUCTS)('a product of %i x %i x %i is exact', async (rows, depth, columns) => {
    const [w, wZero] = weightOf([depth, columns], columns);
    for (const [x, xZero] of ACTIVATIONS.map((each) => each([rows, depth]))) {
      const { y } = await runGraph(oneNode('MatMulInteger', { x, w, xZero, wZero }));
      expectSame(y, int32([rows, columns], productOf(x, xZero, w, wZero)));
    }
  });

  test.each(CONVOLUTIONS)('a convolution of %j with %j is exact', async (input, filters, options) => {
    const [w, wZero] = weightOf(filters, filters[0]);
    for (const [x, xZero] of ACTIVATIONS.map((each) => each(input))) {
      const { y } = await runGraph(oneNode('ConvInteger', { x, w, xZero, wZero }, attributesOf(options)));
      expectSame(y, convolutionOf(x, xZero, w, wZero, options));
    }
  });
});

test.each([64, -64, 37])('runs of the weight %i are exact on both sides of what 16 bits hold', async (weight) => {
  const [rows, depth, columns] = [4 * 128, 150, 50];
  const x = valueFrom('uint8', [rows, depth], 1, (_, index) => 130 - 64 + Math.floor(index / depth / 4));
  const [xZero, w] = [scalar('uint8', 130), filled('int8', [depth, columns], weight)];
  const { y } = await runGraph(oneNode('MatMulInteger', { x, w, xZero }));
  expectSame(y, int32([rows, columns], productOf(x, xZero, w, undefined)));
});

test('batches of two variable operands take a zero for each row and each column', async () => {
  const [x, xZero] = [bytes('int8', [2, 3, 5, 21], 1), bytes('int8', [2, 3, 5, 1], 2)];
  const [w, wZero] = [bytes('uint8', [3, 21, 10], 3), bytes('uint8', [3, 1, 10], 4)];
  const matrix = ({ shape, values }, index) => {
    const size = sizeOf(shape.slice(-2));
    return { shape: shape.slice(-2), values: values.slice((index * size) % values.length).slice(0, size) };
  };
  const sums = [0, 1, 2, 3, 4, 5].flatMap((index) => [
    ...productOf(...[x, xZero, w, wZero].map((each) => matrix(each, index))),
  ]);
  const { y } = await runGraph(oneNode('MatMulInteger', { x, w, xZero, wZero }, {}, ['x', 'w', 'xZero', 'wZero']));
  expectSame(y, int32([2, 3, 5, 10], sums));
});

test('a vector of zeros has one for each row, and vectors are multiplied as in NumPy', async () => {
  const [x, xZero, w] = [bytes('uint8', [4, 4], 1), bytes('uint8', [4], 2), bytes('int8', [4, 1], 3)];
  const sums = productOf(x, xZero, w, undefined);
  expectSame((await runGraph(oneNode('MatMulInteger', { x, w, xZero }))).y, int32([4, 1], sums));
  expectSame((await runGraph(oneNode('MatMulInteger', { x, w: { ...w, shape: [4] }, xZero }))).y, int32([4], sums));
});

test('sums wrap in 32 bits, and a greater depth is refused', async () => {
  const operands = (depth) => ({ x: filled('uint8', [1, depth], 255), w: filled('uint8', [depth, 1], 255) });
  expectSame((await runGraph(oneNode('MatMulInteger', operands(65536)))).y, int32([1, 1], [65536 * 255 * 255]));
  await expect(runGraph(oneNode('MatMulInteger', operands(65537)))).rejects.toMatchObject({ code: 'LIMIT' });
});

test.each(CONVOLUTIONS)(
  'a convolution of %j with %j requantises with an int32 bias',
  async (input, filters, options) => {
    for (const dtype of ['uint8', 'int8']) {
      const [x, xScale, xZero] = [bytes(dtype, input, 1), scales([], 2), scalar(dtype, lowestOf(dtype) + 120)];
      const [w, wScale, wZero] = [bytes('int8', filters, 3), scales([filters[0]], 4), scalar('int8', 0)];
      const [yScale, yZero] = [
        scales([], 5, 0.03 * Math.sqrt(sizeOf(filters.slice(1)))),
        scalar(dtype, lowestOf(dtype) + 101),
      ];
      const bias = valueFrom('int32', [filters[0]], 6, (unit) => Math.round(9000 * unit));
      const { shape, values: sums } = convolutionOf(x, xZero, w, wZero, options);
      const values = sums.map((sum, index) => {
        const output = Math.floor(index / (shape[2] * shape[3])) % shape[1];
        const scale = fround(fround(xScale.values[0] * wScale.values[output]) / yScale.values[0]);
        return saturate(roundEven(fround(fround(sum + bias.values[output]) * scale)) + yZero.values[0], dtype);
      });
      const operands = { x, xScale, xZero, w, wScale, wZero, yScale, yZero, bias };
      expectSame((await runGraph(oneNode('QLinearConv', operands, attributesOf(options)))).y, { dtype, shape, values });
    }
  },
);

const LENGTHS = [1, 3, 4, 15, 16, 39, 140_001];

test.each(LENGTHS)('%i floats are quantised half to even, saturating, and dequantised again', async (length) => {
  const RANGES = { uint8: [0, 255], int8: [-128, 127], uint16: [0, 65535], int16: [-32768, 32767] };
  for (const [dtype, [lowest, highest]] of Object.entries(RANGES)) {
    const x = valueFrom('float32', [length], 1, (unit) => Math.round(2 * highest * unit) / 4);
    x.values.splice(1, 3, ...[Infinity, -1e30, 1e10].slice(0, length - 1));
    const [scale, zero] = [scalar('float32', 0.5), scalar(dtype, 7)];
    const values = x.values.map((each) => Math.min(Math.max(roundEven(each / 0.5) + 7, lowest), highest));
    const integers = { dtype, shape: [length], values };
    expectSame((await runGraph(oneNode('QuantizeLinear', { x, scale, zero }))).y, integers);
    const { y } = await runGraph(oneNode('DequantizeLinear', { x: integers, scale, zero }));
    expectSame(y, { ...x, values: values.map((each) => (each - 7) * 0.5) });
  }
});

test.each(LENGTHS)('%i floats choose their own scale, and are divided by it', async (length) => {
  const x = floats([length], 3, 2.7);
  x.values[length - 1] = 3.25;
  const low = x.values.reduce((least, each) => Math.min(least, each), 0);
  const step = fround(fround(3.25 - low) / 255);
  const origin = roundEven(fround(-low / step));
  const { y, scale, zero } = await runGraph(oneNode('DynamicQuantizeLinear', { x }, {}, ['x'], ['y', 'scale', 'zero']));
  expect([scale, zero]).toEqual([scalar('float32', step), scalar('uint8', origin)]);
  const values = x.values.map((each) => saturate(roundEven(fround(each / step)) + origin, 'uint8'));
  expectSame(y, { dtype: 'uint8', shape: [length], values });
});

test.each([
  ['Add', (a, b) => a + b],
  ['Mul', (a, b) => a * b],
])('QLinear%s broadcasts, and is exact where its scales are powers of two', async (op, combine) => {
  for (const dtype of ['uint8', 'int8']) {
    const [x, b] = [bytes(dtype, [5, 3, 39], 1), bytes(dtype, [3, 1], 2)];
    const [xZero, bZero, yZero] = [120, 90, 130].map((zero) => scalar(dtype, lowestOf(dtype) + zero));
    const [xScale, bScale, yScale] = [1 / 16, 1 / 32, 1 / 8].map((scale) => scalar('float32', scale));
    const values = x.values.map((each, index) => {
      const sum = combine((each - xZero.values[0]) / 16, (b.values[Math.floor(index / 39) % 3] - bZero.values[0]) / 32);
      return saturate(roundEven(8 * sum) + yZero.values[0], dtype);
    });
    const { y } = await runGraph(
      oneNode(`com.microsoft.QLinear${op}`, { x, xScale, xZero, b, bScale, bZero, yScale, yZero }),
    );
    expectSame(y, { ...x, values });
  }
});
