// Quantised graphs as the quantisers write them: `[name, formula, options]`, with the steps that each must come to.
const { sizeOf } = require('../checks/naive.cjs');
const { elementType, float } = require('./writer.cjs');

const RANGES = { uint8: [0, 256], int8: [-128, 128] };

const inputBytes = (g, shape, dtype = 'uint8') => g.input(shape, { dtype, range: RANGES[dtype] });
const weightBytes = (g, shape, dtype = 'int8') => g.weight(shape, { dtype, range: RANGES[dtype] });
const scales = (g, shape, size = 0.02) => g.weight(shape, { range: [size / 2, size] });
const filled = (g, shape, dtype, value) => g.weight(shape, { dtype, values: Array(sizeOf(shape)).fill(value) });
const zero = (g, value, dtype = 'uint8') => filled(g, [], dtype, value);

/** Floats that have been through 8 bits. */
function rounded(g, x, scale, origin = 128, dtype = 'uint8') {
  const quantization = [scale, zero(g, origin, dtype)];
  return g.DequantizeLinear(g.QuantizeLinear(x, ...quantization), ...quantization);
}
const activation = (g, shape) => rounded(g, g.input(shape), 1 / 128);
const quantized = (g, x, scale = 0.0471, origin = 120) => g.QuantizeLinear(x, scale, zero(g, origin));

const SCALES = [0.002, 0.003, 0.0025, 0.004, 0.0035];

/** Of five outputs. */
const channelWeight = (g, shape, axis) =>
  g.DequantizeLinear(weightBytes(g, shape), g.weight([5], { values: SCALES }), filled(g, [5], 'int8', 0), { axis });

const integerBias = (g, inputScale = 1 / 128) =>
  g.DequantizeLinear(
    g.weight([5], { dtype: 'int32', range: [-9000, 9000] }),
    g.weight([5], { values: SCALES.map((each) => each * inputScale) }),
    { axis: 0 },
  );

const convolved = (g, bias = integerBias(g)) =>
  g.Conv(activation(g, [2, 6, 7, 8]), channelWeight(g, [5, 6, 3, 3], 0), bias, { pads: [1, 0, 2, 1] });

/** `sumsOf` takes the integers, their zero and the scale of the sums. */
function dynamic(g, shape, weightScales, sumsOf) {
  const [x, scale, origin] = g.DynamicQuantizeLinear(g.input(shape), { outputs: 3 });
  const both = g.Mul(scale, weightScales);
  return g.Mul(g.Cast(sumsOf(x, origin, both), { to: elementType('float32') }), both);
}
// With signed weights, onnxruntime's own sums saturate on x86 without VNNI.
const dynamicProduct = (g, weightScales = scales(g, [5], 0.004)) =>
  dynamic(g, [2, 5, 18], weightScales, (x, origin) =>
    g.MatMulInteger(x, weightBytes(g, [18, 5], 'uint8'), origin, zero(g, 128)),
  );
const dynamicConvolution = (g, weightScales, withBias = (sums) => sums) =>
  dynamic(g, [1, 6, 5], weightScales, (x, origin, both) =>
    withBias(g.ConvInteger(x, weightBytes(g, [5, 6, 3], 'uint8'), origin, zero(g, 117), { pads: [1, 1] }), both),
  );

const indices = (g) => g.input([2, 3], { dtype: 'int64', range: [-5, 5] });
const DYNAMIC = 'DynamicQuantizeLinear';
const [Q, DQ] = ['QuantizeLinear', 'DequantizeLinear'];

const QUANTIZED_CASES = [
  [
    'a product of two activations plus a number',
    (g) => g.Add(g.MatMul(activation(g, [3, 9]), activation(g, [9, 4])), 0.5),
    `IntegerLinear ${Q} ${Q}`,
  ],
  [
    'a softmax with a coarse scale',
    (g) => quantized(g, g.Softmax(activation(g, [9, 2])), 0.15, 0),
    `${DQ} ${Q} ${Q} Softmax`,
  ],
  [
    'a dynamic product with a bias, a residual and an activation',
    (g) => g.Relu(g.Add(g.input([2, 5, 5]), g.Add(g.weight([5]), dynamicProduct(g)))),
    `${DYNAMIC} IntegerLinear`,
  ],
  [
    'a dynamic product with a residual that broadcasts it',
    (g) => g.Add(dynamicProduct(g), g.input([3, 1, 1, 5])),
    `${DYNAMIC} IntegerLinear`,
  ],
  [
    'a dynamic product scaled by rows',
    (g) => dynamicProduct(g, scales(g, [5, 1])),
    `Cast ${DYNAMIC} MatMulInteger Mul Mul`,
  ],
  [
    'a dynamic convolution with a float bias',
    (g) => g.Add(dynamicConvolution(g, scales(g, [5, 1])), g.weight([1, 5, 1])),
    `${DYNAMIC} IntegerConvolve`,
  ],
  [
    'a dynamic convolution scaled by pixels',
    (g) => dynamicConvolution(g, scales(g, [5])),
    `Cast ConvInteger ${DYNAMIC} Mul Mul`,
  ],
  [
    'a dynamic convolution with a bias that each run quantises',
    (g) =>
      dynamicConvolution(g, 0.003, (sums, both) =>
        g.Add(sums, g.Reshape(g.Cast(g.Floor(g.Div(g.weight([5]), both)), { to: elementType('int32') }), [1, -1, 1])),
      ),
    `Cast Div ${DYNAMIC} Floor IntegerConvolve Mul Reshape`,
  ],
  ['a convolution', (g) => quantized(g, convolved(g)), `IntegerConvolve ${Q}`],
  ['a convolution with a float bias', (g) => quantized(g, convolved(g, g.weight([5]))), `IntegerConvolve ${Q}`],
  [
    'a convolution whose bias has another scale',
    (g) => convolved(g, integerBias(g, 0.01)),
    `${DQ} IntegerConvolve ${Q}`,
  ],
  ['a Relu that quantising implies', (g) => quantized(g, g.Relu(convolved(g)), 0.02, 0), `IntegerConvolve ${Q}`],
  ['a Relu that it does not imply', (g) => quantized(g, g.Relu(convolved(g))), `IntegerConvolve ${Q} ${Q}`],
  [
    'a Clip that quantising implies',
    (g) => quantized(g, g.Clip(convolved(g), -2.5, 2.7), 0.02),
    `IntegerConvolve ${Q}`,
  ],
  [
    'a Clip that it does not imply',
    (g) => quantized(g, g.Clip(convolved(g), -2.5, 1), 0.02),
    `Clip IntegerConvolve ${Q} ${Q}`,
  ],
  [
    'a weight with a scale for each input',
    (g) => g.MatMul(activation(g, [3, 5]), channelWeight(g, [5, 5], 0)),
    `${DQ} ${DQ} MatMul ${Q}`,
  ],
  [
    'a transposed weight',
    (g) => g.MatMul(activation(g, [3, 9]), g.Transpose(channelWeight(g, [5, 9], 0))),
    `IntegerLinear ${Q}`,
  ],
  [
    'a Gemm',
    (g) => quantized(g, g.Gemm(activation(g, [3, 9]), channelWeight(g, [5, 9], 0), integerBias(g), { transB: 1 })),
    `IntegerLinear ${Q}`,
  ],
  [
    'a Gemm with alpha',
    (g) => g.Gemm(activation(g, [9, 3]), channelWeight(g, [9, 5], 1), integerBias(g), { transA: 1, alpha: float(2) }),
    `${DQ} IntegerLinear ${Q}`,
  ],
  [
    'a product of two activations',
    (g) =>
      quantized(
        g,
        g.MatMul(activation(g, [2, 3, 7, 9]), g.Transpose(activation(g, [2, 6, 3, 9]), { perm: [0, 2, 3, 1] })),
      ),
    `IntegerLinear ${Q} ${Q} Transpose`,
  ],
  [
    'a sum',
    (g) => quantized(g, g.Add(activation(g, [4, 9]), activation(g, [9])), 0.0171),
    `${Q} ${Q} com.microsoft.QLinearAdd`,
  ],
  [
    'a sum of two dtypes',
    (g) => quantized(g, g.Add(activation(g, [9]), rounded(g, g.input([9]), 0.01, 3, 'int8'))),
    `Add ${DQ} ${DQ} ${Q} ${Q} ${Q}`,
  ],
  [
    'a mean',
    (g) => quantized(g, g.GlobalAveragePool(activation(g, [2, 3, 5, 5])), 0.0031),
    `${Q} com.microsoft.QLinearGlobalAveragePool`,
  ],
  [
    'a softmax',
    (g) => quantized(g, g.Softmax(activation(g, [3, 5, 4]), { axis: 1 }), 1 / 256, 0),
    `${Q} com.microsoft.QLinearSoftmax`,
  ],
  [
    'pairs around operators that only move values',
    (g) =>
      g.Flatten(
        rounded(g, g.MaxPool(activation(g, [1, 3, 6, 6]), { kernel_shape: [2, 2], pads: [1, 1, 1, 1] }), 1 / 128),
      ),
    `${DQ} Flatten MaxPool ${Q}`,
  ],
  ['a pair that changes the zero', (g) => rounded(g, activation(g, [40]), 1 / 128, 60), `${DQ} ${DQ} ${Q} ${Q}`],
  [
    'a table with one scale',
    (g) => g.Gather(g.DequantizeLinear(weightBytes(g, [5, 8]), 0.1), indices(g)),
    `${DQ} Gather`,
  ],
  ['a table with a scale for each column', (g) => g.Gather(channelWeight(g, [5, 5], 1), indices(g)), `${DQ} Gather`],
  [
    'a table with a scale for each row',
    (g) => g.Gather(channelWeight(g, [5, 5], 0), indices(g)),
    `${DQ} Gather Gather Gather`,
  ],
  [
    'a table in blocks',
    (g) =>
      g.Gather(g.DequantizeLinear(weightBytes(g, [5, 7]), scales(g, [5, 3]), { axis: 1, block_size: 3 }), indices(g)),
    `${DQ} Gather Gather`,
  ],
].map(([name, formula, steps]) => [name, formula, { steps, isQuantized: true }]);

module.exports = { filled, inputBytes, QUANTIZED_CASES, scales, weightBytes, zero };
