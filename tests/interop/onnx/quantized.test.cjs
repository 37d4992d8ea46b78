// The 8-bit operators on seeded shapes and attributes, and the graphs that are fused onto them.
const { seededValues } = require('../../support/checks/expect.cjs');
const {
  filled,
  inputBytes,
  QUANTIZED_CASES,
  scales,
  weightBytes,
  zero,
} = require('../../support/onnx/quantized-cases.cjs');
const { elementType, float } = require('../../support/onnx/writer.cjs');
const { testAgainstNative } = require('./native.cjs');

/** Cases of a formula that also takes `pick(low, high)`, which draws a whole number with both ends included. */
const drawn = (name, count, formula, options) =>
  Array.from({ length: count }, (_, seed) => {
    const draws = seededValues(200, 7919 * seed + name.length).subarray(3);
    return [
      `${name} ${seed}`,
      (g) => {
        let next = 0;
        return formula(g, (low, high) => low + Math.floor(((draws[next++] + 1) / 2) * (high - low + 1)));
      },
      { seed, ...options },
    ];
  });

const anyDtype = (pick) => (pick(0, 1) ? 'int8' : 'uint8');
const sizes = (pick, count, low, high) => Array.from({ length: count }, () => pick(low, high));
const quantization = (g, dtype, size) => [scales(g, [], size), weightBytes(g, [], dtype)];
const centered = (g, dtype, size) => [scales(g, [], size), zero(g, dtype === 'int8' ? -9 : 119, dtype)];
const operand = (g, shape, dtype) => [inputBytes(g, shape, dtype), ...quantization(g, dtype)];

/** Without VNNI, onnxruntime's own pairs of products saturate unless int8 weights have only 7 bits. */
const weightOf = (add, shape, dtype) => add(shape, { dtype, range: dtype === 'int8' ? [-64, 64] : [0, 256] });

function geometry(pick) {
  const [axes, group] = [pick(1, 3), pick(1, 3)];
  const [taps, dilations] = [sizes(pick, axes, 1, 3), sizes(pick, axes, 1, 2)];
  const [channels, outputs] = pick(0, 2) ? [pick(1, 9), pick(1, 11)] : [1, 1];
  const padding = pick(0, 3)
    ? { pads: sizes(pick, 2 * axes, 0, 2), dilations }
    : { auto_pad: pick(0, 1) ? 'SAME_LOWER' : 'VALID' };
  return {
    input: [pick(1, 2), group * channels, ...sizes(pick, axes, 5, 9)],
    filters: [group * outputs, channels, ...taps],
    attributes: { group, strides: taps.map((most) => pick(1, most)), ...padding },
  };
}

function matrices(g, pick, dtype) {
  const [rows, depth, columns] = sizes(pick, 3, 1, 70);
  const [left, right] = [
    [[], []],
    [[2], []],
    [
      [2, 3],
      [2, 3],
    ],
    [[2, 1], [3]],
  ][pick(0, 3)];
  const w = weightOf(pick(0, 1) ? g.input : g.weight, [...right, depth, columns], dtype);
  return { input: [...left, rows, depth], w, columns, each: right.length === 0 && pick(0, 1) ? [columns] : [] };
}

describe('products', () =>
  testAgainstNative([
    ...drawn('MatMulInteger', 24, (g, pick) => {
      const dtype = anyDtype(pick);
      const { input, w, each } = matrices(g, pick, dtype);
      return g.MatMulInteger(inputBytes(g, input), w, weightBytes(g, [], 'uint8'), weightBytes(g, each, dtype));
    }),
    ...drawn('QLinearMatMul', 24, (g, pick) => {
      const dtype = anyDtype(pick);
      const { input, w, each } = matrices(g, pick, dtype);
      const own = dtype === 'int8' ? anyDtype(pick) : 'uint8';
      const origin = filled(g, each, dtype, dtype === 'int8' ? 0 : 125);
      return g.QLinearMatMul(...operand(g, input, own), w, scales(g, each), origin, ...centered(g, own, 0.3));
    }),
    ...drawn('MatMulIntegerToFloat and DynamicQuantizeMatMul', 12, (g, pick) => {
      const dtype = anyDtype(pick);
      const { input, w, columns, each } = matrices(g, pick, dtype);
      const [wScale, wZero, bias] = [
        scales(g, each),
        weightBytes(g, each, dtype),
        pick(0, 1) ? g.weight([columns]) : null,
      ];
      return [
        g.ms.MatMulIntegerToFloat(inputBytes(g, input), w, scales(g, []), wScale, zero(g, 99), wZero, bias),
        g.ms.DynamicQuantizeMatMul(g.input(input), w, wScale, wZero, bias),
      ];
    }),
    ...drawn('QGemm', 24, (g, pick) => {
      const [[rows, depth, columns], [transA, transB]] = [sizes(pick, 3, 1, 30), sizes(pick, 2, 0, 1)];
      const each = pick(0, 1) ? [columns] : [];
      const added = [null, [columns], [rows, 1], [rows, columns], []][pick(0, 4)];
      return g.ms.QGemm(
        ...operand(g, transA ? [depth, rows] : [rows, depth], 'uint8'),
        ...[
          weightOf(g.weight, transB ? [columns, depth] : [depth, columns], 'int8'),
          scales(g, each),
          filled(g, each, 'int8', 0),
        ],
        added && g.weight(added, { dtype: 'int32', range: [-9000, 9000] }),
        ...(pick(0, 1) ? centered(g, 'uint8', 0.2) : []),
        { transA, transB, alpha: float(pick(0, 1) ? 1 : 0.7) },
      );
    }),
    ...drawn('ConvInteger', 30, (g, pick) => {
      const { input, filters, attributes } = geometry(pick);
      const w = weightOf(pick(0, 1) ? g.input : g.weight, filters, 'uint8');
      return g.ConvInteger(
        inputBytes(g, input),
        w,
        weightBytes(g, [], 'uint8'),
        weightBytes(g, [], 'uint8'),
        attributes,
      );
    }),
    ...drawn('QLinearConv', 40, (g, pick) => {
      const [{ input, filters, attributes }, dtype] = [geometry(pick), anyDtype(pick)];
      const each = pick(0, 1) ? [filters[0]] : [];
      const w = [weightOf(g.weight, filters, 'int8'), scales(g, each), filled(g, each, 'int8', 0)];
      const bias = pick(0, 2) ? g.weight([filters[0]], { dtype: 'int32', range: [-9000, 9000] }) : null;
      return g.QLinearConv(...operand(g, input, dtype), ...w, ...centered(g, dtype, 0.2), bias, attributes);
    }),
  ]));

describe('conversions', () =>
  testAgainstNative([
    ...drawn('QuantizeLinear and DequantizeLinear', 30, (g, pick) => {
      const [shape, dtype] = [sizes(pick, 3, 2, 9), ['uint8', 'int8', 'uint16', 'int16'][pick(0, 3)]];
      const [axis, block] = [pick(-3, 2), pick(1, 4)];
      const blocks = shape.with(axis, Math.ceil(shape.at(axis) / block));
      const [each, attributes] = [
        [[], {}],
        [[shape.at(axis)], { axis }],
        [blocks, { axis, block_size: block }],
      ][pick(0, 2)];
      const given = [
        scales(g, each, dtype.endsWith('8') ? 0.01 : 4e-5),
        pick(0, 2) ? g.weight(each, { dtype, range: [0, 99] }) : null,
      ];
      return [
        g.QuantizeLinear(g.input(shape), ...given, { ...attributes, output_dtype: elementType(dtype) }),
        g.DequantizeLinear(g.input(shape, { dtype, range: [0, 127] }), ...given, attributes),
      ];
    }),
    ...drawn(
      'DynamicQuantizeLinear',
      12,
      (g, pick) =>
        g.DynamicQuantizeLinear(g.input([pick(1, 3000)], { range: [pick(-9, 2), pick(-2, 9)] }), { outputs: 3 }),
      { tolerance: 0 },
    ),
    ['DynamicQuantizeLinear of zeros', (g) => g.DynamicQuantizeLinear(g.input([5], { range: [0, 0] }), { outputs: 3 })],
    ['opset 10', (g) => g.DequantizeLinear(g.QuantizeLinear(g.input([9]), 0.01), 0.02), { opset: 10 }],
    ['com.microsoft', (g) => g.ms.DequantizeLinear(g.ms.QuantizeLinear(g.input([9]), 1e-4, zero(g, 5, 'int16')), 0.02)],
    [
      'float16',
      (g) => g.DequantizeLinear(g.QuantizeLinear(g.input([99]), 0.0123, zero(g, 99)), 0.02),
      { dtype: 'float16' },
    ],
  ]));

describe('other operators', () =>
  testAgainstNative([
    ...drawn('element-wise', 8, (g, pick) => {
      const [dtype, shape] = [anyDtype(pick), sizes(pick, 3, 1, 9)];
      const [a, b] = [operand(g, shape, dtype), operand(g, shape.with(pick(0, 2), 1), dtype)];
      return [
        g.ms.QLinearAdd(...a, ...b, ...centered(g, dtype, 0.04)),
        g.ms.QLinearMul(...b, ...a, ...centered(g, dtype, 0.04)),
        g.ms.QLinearSigmoid(...a, ...centered(g, dtype, 0.01)),
        g.ms.QLinearLeakyRelu(...a, ...centered(g, dtype), { alpha: 0.2 }),
        g.ms.QLinearWhere(g.Greater(g.input(shape), 0), ...a, ...b, ...centered(g, dtype)),
        g.ms.QLinearConcat(...centered(g, dtype), ...a, ...operand(g, shape, dtype), { axis: pick(-3, 2) }),
      ];
    }),
    ...drawn('QLinearSoftmax', 8, (g, pick) => {
      const dtype = anyDtype(pick);
      const x = [inputBytes(g, sizes(pick, 3, 2, 6), dtype), ...quantization(g, dtype)];
      const attributes = { axis: pick(-3, 2), opset: pick(0, 1) ? 11 : 13 };
      return g.ms.QLinearSoftmax(...x, scales(g, [], 0.008), zero(g, dtype === 'int8' ? -128 : 0, dtype), attributes);
    }),
    ...drawn('pooling', 12, (g, pick) => {
      const dtype = anyDtype(pick);
      const operands = [...operand(g, sizes(pick, 4, 4, 7), dtype), ...centered(g, dtype, 0.03)];
      const [last, counts] = sizes(pick, 2, 0, 1);
      const window = { kernel_shape: sizes(pick, 2, 2, 3), strides: sizes(pick, 2, 1, 2), pads: sizes(pick, 4, 0, 1) };
      return [
        g.ms.QLinearGlobalAveragePool(...operands, { channels_last: last }),
        g.ms.QLinearAveragePool(...operands, { ...window, channels_last: last, count_include_pad: counts }),
      ];
    }),
    ...drawn('QAttention', 6, (g, pick) => {
      const [tokens, each] = [pick(1, 7), pick(0, 1) ? [48] : []];
      const mask = pick(0, 1) ? g.input([2], { dtype: 'int32', range: [1, tokens + 1] }) : null;
      const w = [weightOf(g.weight, [16, 48], 'int8'), g.weight([48]), scales(g, []), scales(g, each, 0.004)];
      const attributes = { num_heads: 2, unidirectional: pick(0, 1) };
      return g.ms.QAttention(
        inputBytes(g, [2, tokens, 16]),
        ...w,
        mask,
        zero(g, 121),
        filled(g, each, 'int8', 0),
        attributes,
      );
    }),
    ...drawn('DynamicQuantizeLSTM', 12, (g, pick) => {
      const [direction, count] = [
        ['forward', 1],
        ['reverse', 1],
        ['bidirectional', 2],
      ][pick(0, 2)];
      const [[steps, inputs, units], dtype] = [sizes(pick, 3, 1, 7), anyDtype(pick)];
      const each = pick(0, 1) ? [count, 4 * units] : [count];
      const [w, r] = [inputs, units].map((depth) => weightOf(g.weight, [count, depth, 4 * units], dtype));
      const maybe = (shape) => (pick(0, 1) ? g.input(shape) : null);
      const states = [null, maybe([count, 1, units]), maybe([count, 1, units]), maybe([count, 3 * units])];
      const parts = [w, r].flatMap(() => [scales(g, each, 0.006), filled(g, each, dtype, dtype === 'int8' ? 0 : 126)]);
      const attributes = { direction, hidden_size: units, outputs: 3 };
      return g.ms.DynamicQuantizeLSTM(
        g.input([steps, 1, inputs]),
        w,
        r,
        maybe([count, 8 * units]),
        ...states,
        ...parts,
        attributes,
      );
    }),
  ]));

describe('fusions', () => testAgainstNative(QUANTIZED_CASES));
