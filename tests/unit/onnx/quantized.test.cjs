// What 8-bit models hold in memory, and what they refuse.
const { grad, memory, tensor, tidy } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { usage } = require('../../support/checks/expect.cjs');
const { build } = require('../../support/onnx/builder.cjs');
const { bytes, floats, oneNode, runGraph, scalar, scales } = require('../../support/onnx/quantized.cjs');
const { inputBytes, weightBytes, zero } = require('../../support/onnx/quantized-cases.cjs');
const { elementType } = require('../../support/onnx/writer.cjs');

const SIZE = 256;

test.each([
  [
    'shared by two products',
    (g) => {
      const [w, origin] = [weightBytes(g, [SIZE, SIZE]), zero(g, 3, 'int8')];
      return [0, 1].map(() => g.MatMulInteger(inputBytes(g, [2, SIZE]), w, null, origin));
    },
  ],
  [
    'dequantised for a product',
    (g) =>
      g.MatMul(
        g.DequantizeLinear(inputBytes(g, [2, SIZE]), 0.1),
        g.DequantizeLinear(weightBytes(g, [SIZE, SIZE]), 0.1),
      ),
  ],
  [
    'dequantised for a look-up',
    (g) => g.Gather(g.DequantizeLinear(weightBytes(g, [SIZE, SIZE]), 0.1), g.input([2], { dtype: 'int64' })),
  ],
])('a weight that is %s is held once, as bytes', async (_, formula) => {
  const before = memory().bytes;
  const model = await loadOnnx(build(formula).bytes);
  const held = (memory().bytes - before) / SIZE ** 2;
  model.dispose();
  expect(held).toBeGreaterThanOrEqual(1);
  expect(held).toBeLessThan(1.1);
});

test('a gradient reaches a residual that is fused into an integer product', async () => {
  const { bytes: file, feeds } = build((g) => {
    const [x, w] = [
      g.input([1, 1], { dtype: 'uint8', values: [2] }),
      g.weight([1, 2], { dtype: 'int8', values: [1, -1] }),
    ];
    return g.Relu(g.Add(g.MatMul(g.DequantizeLinear(x, 0.5), g.DequantizeLinear(w, 3)), g.input([1, 2])));
  });
  const model = await loadOnnx(file);
  tidy(() => {
    const loss = (residual) => Object.values(model.run({ ...feeds(), [model.inputs[1].name]: residual }))[0].sum();
    expect(grad(loss)(tensor([[1, 1]])).toArray()).toEqual([[1, 0]]);
  });
  model.dispose();
});

const [x, w, one, origin] = [
  bytes('uint8', [3, 4], 1),
  bytes('int8', [4, 5], 2),
  scalar('float32', 1),
  scalar('uint8', 0),
];
const values = floats([3, 4], 3);
const image = { x: bytes('uint8', [1, 4, 3], 1), w: bytes('int8', [3, 2, 1], 2) };

test.each([
  ['4-bit results', 'UNSUPPORTED', /int4/, 'QuantizeLinear', { x: values, one }, { output_dtype: elementType('int4') }],
  [
    '8-bit floats',
    'UNSUPPORTED',
    /float8/,
    'QuantizeLinear',
    { x: values, one },
    { output_dtype: elementType('float8e4m3fn') },
  ],
  [
    'two dtypes of result',
    'FORMAT',
    /output_dtype/,
    'QuantizeLinear',
    { x: values, one, origin },
    { output_dtype: elementType('int8') },
  ],
  ['scales for another axis', 'SHAPE', /\[4\], got \[3\]/, 'DequantizeLinear', { x, scale: scales([3], 1) }],
  [
    'too few blocks',
    'SHAPE',
    /\[3, 2\], got \[3, 1\]/,
    'DequantizeLinear',
    { x, scale: scales([3, 1], 1) },
    { block_size: 3 },
  ],
  ['floats for integers', 'DTYPE', /float32/, 'MatMulInteger', { x: values, w }],
  ['a zero of another dtype', 'DTYPE', /int8, got uint8/, 'MatMulInteger', { x, w, origin, wZero: origin }],
  ['too few zeros', 'SHAPE', /\[4\]/, 'MatMulInteger', { x, w, origin, wZero: bytes('int8', [4], 1) }],
  ['inner sizes that differ', 'SHAPE', /cannot multiply/, 'MatMulInteger', { x, w: bytes('int8', [5, 4], 1) }],
  ['groups that do not divide', 'SHAPE', /2 groups/, 'ConvInteger', image, { group: 2 }],
  ['too many channels', 'SHAPE', /2 input channels/, 'ConvInteger', image],
  [
    'a scale for each row of the result',
    'UNSUPPORTED',
    /each row/,
    'QLinearMatMul',
    { x, one, origin, w, wScale: one, wZero: scalar('int8', 0), yScale: scales([3], 1), yZero: origin },
  ],
])('refuses %s, and leaks nothing', async (...[, code, message, op, operands, attributes]) => {
  const before = usage();
  await expect(runGraph(oneNode(op, operands, attributes))).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
  expect(usage()).toEqual(before);
});
