// Nodes with random attributes, opsets and shapes. Each maker takes a source of choices, and gives a case's formula and
// options. They keep to what onnxruntime accepts, and a comment marks where it departs from the standard.
const { seededValues } = require('../checks/expect.cjs');
const { sizeOf } = require('../checks/naive.cjs');
const { float, floats } = require('./writer.cjs');

function chooser(seed) {
  const values = seededValues(400, seed).subarray(2).values();
  const real = (low, high) => low + ((values.next().value + 1) / 2) * (high - low);
  const int = (low, high) => Math.floor(real(low, high + 1));
  const list = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const ints = (count, low, high) => list(count, () => int(low, high));
  return { real, int, list, ints, one: (...choices) => choices[int(0, choices.length - 1)] };
}

function pool({ int, ints, one }, op, dilatedSince, roundedSince) {
  const [axes, opset] = [int(1, 3), one(8, 10, 12, 18, 19, 22)];
  const [kernel, padding] = [ints(axes, 2, 4), one('NOTSET', 'NOTSET', 'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER')];
  const isExplicit = padding === 'NOTSET';
  const attributes = {
    kernel_shape: kernel,
    auto_pad: padding,
    // onnxruntime makes the same padding negative for a stride longer than the kernel.
    strides: ints(axes, 1, isExplicit ? 3 : 2),
    pads: isExplicit ? [...kernel, ...kernel].map((size) => int(0, size - 1)) : undefined,
    dilations: opset >= dilatedSince && isExplicit ? one(undefined, ints(axes, 1, 2)) : undefined,
    ceil_mode: opset >= roundedSince ? int(0, 1) : undefined,
  };
  if (op === 'MaxPool') Object.assign(attributes, { outputs: int(1, 2), storage_order: int(0, 1) });
  if (op === 'LpPool') attributes.p = int(1, 3);
  // onnxruntime fails the standard's test of what a dilated window counts under ceil_mode.
  if (op === 'AveragePool') attributes.count_include_pad = attributes.ceil_mode && attributes.dilations ? 0 : int(0, 1);
  const isBytes = op === 'MaxPool' && opset >= 12 && int(0, 2) === 0;
  const values = isBytes ? { dtype: one('int8', 'uint8'), range: [1, 9] } : {};
  return [(g) => g[op](g.input([2, 3, ...ints(axes, 7, 12)], values), attributes), { opset }];
}

function convTranspose({ int, ints, list, one }) {
  const [axes, group] = [int(1, 3), one(1, 1, 2)];
  const [sizes, strides] = [ints(axes, 3, 6), ints(axes, 1, 3)];
  const kernel = one(
    strides.map((stride) => stride * int(1, 3)),
    ints(axes, 3, 4),
  );
  const dilations = one(ints(axes, 1, 1), ints(axes, 1, 1), ints(axes, 1, 2));
  const reaches = list(axes, (axis) => (sizes[axis] - 1) * strides[axis] + (kernel[axis] - 1) * dilations[axis] + 1);
  const extras = strides.map((stride) => int(0, stride - 1));
  const form = one(
    { pads: [...reaches, ...reaches].map((reach) => int(0, Math.floor((reach - 1) / 2))), output_padding: extras },
    { auto_pad: one('VALID', 'SAME_UPPER', 'SAME_LOWER') },
    {
      auto_pad: one('NOTSET', 'SAME_UPPER', 'SAME_LOWER'),
      output_shape: reaches.map((reach, axis) => reach + int(-2, strides[axis] - 1)),
    },
  );
  const formula = (g) => {
    const weight = one(g.weight, g.weight, g.input)([4, 3, ...kernel]);
    const bias = int(0, 1) ? g.weight([3 * group]) : null;
    return g.ConvTranspose(g.input([2, 4, ...sizes]), weight, bias, { group, strides, dilations, ...form });
  };
  return [formula, { opset: one(11, 22) }];
}

const TRANSFORMS = ['half_pixel', 'pytorch_half_pixel', 'asymmetric', 'align_corners', 'tf_crop_and_resize'];

function resize({ int, ints, list, one, real }) {
  const [opset, mode] = [one(13, 18, 19, 19), one('nearest', 'nearest', 'linear', 'cubic')];
  const transform = one(...TRANSFORMS, opset >= 19 ? 'half_pixel_symmetric' : 'tf_half_pixel_for_nn');
  const [rank, crops] = [mode === 'cubic' ? 4 : int(mode === 'linear' ? 4 : 3, 5), transform === 'tf_crop_and_resize'];
  const [shape, hasAxes] = [[2, 2, ...ints(rank - 2, 4, 11)], opset >= 18 && int(0, 1)];
  const all = (leading, make) => [...(hasAxes ? [] : leading), ...list(rank - 2, make)];
  const hasSizes = int(0, 1);
  const antialias = opset >= 18 && mode !== 'nearest' && !crops ? int(0, 1) : undefined;
  const attributes = {
    mode,
    coordinate_transformation_mode: transform,
    nearest_mode: one('round_prefer_floor', 'round_prefer_ceil', 'floor', 'ceil'),
    cubic_coeff_a: one(-0.75, -0.5),
    exclude_outside: mode === 'cubic' || antialias ? int(0, 1) : 0,
    extrapolation_value: float(7),
    antialias,
    axes: hasAxes ? list(rank - 2, (axis) => axis + 2) : undefined,
    keep_aspect_ratio_policy: hasAxes && hasSizes ? one('stretch', 'not_larger', 'not_smaller') : undefined,
  };
  const formula = (g) => {
    const vector = (values) => g.weight([values.length], { values });
    const region = crops && vector([...all([0, 0], () => real(-0.2, 0.4)), ...all([1, 1], () => real(0.6, 1.2))]);
    const x = g.input(shape, mode === 'nearest' ? { dtype: one('float32', 'int32', 'uint8'), range: [0, 200] } : {});
    // onnxruntime ignores a crop that keeps the size.
    const amounts = hasSizes
      ? [null, all([2, 2], () => int(crops ? 12 : 3, 20))]
      : [vector(all([1, 1], () => one(0.3, 0.5, 2 / 3, 1.3, 1.5, 2, 3)))];
    return g.Resize(x, region || null, ...amounts, attributes);
  };
  return [formula, { opset }];
}

function oldResize({ ints, list, one }) {
  const [opset, mode] = [one(7, 9, 10, 10), one('nearest', 'linear')];
  const values = [1, 1, ...list(2, () => one(1, 1.5, 2, 3, ...(opset === 10 ? [0.4, 0.5, 0.75] : [])))];
  const formula = (g) => {
    const x = g.input([2, 2, ...ints(2, 4, 9)]);
    if (opset === 7) return g.Upsample(x, { mode, scales: floats(values) });
    return g[opset === 9 ? 'Upsample' : 'Resize'](x, g.input([4], { values }), { mode });
  };
  return [formula, { opset }];
}

const SMOOTH = ['Sigmoid', 'Tanh', 'Softsign'];

function recurrent({ int, list, one }, op, gates, activationCount) {
  const direction = one('forward', 'reverse', 'bidirectional');
  const [count, steps, batch, units] = [direction === 'bidirectional' ? 2 : 1, int(1, 6), int(1, 3), int(1, 9)];
  const isUsual = int(0, 1);
  const rarely = (make) => (!isUsual && int(0, 1) ? make() : undefined);
  const attributes = { direction, hidden_size: units, outputs: op === 'LSTM' ? 3 : 2, clip: rarely(() => 0.7) };
  if (op === 'LSTM') attributes.input_forget = rarely(() => 1);
  if (op === 'GRU') attributes.linear_before_reset = int(0, 1);
  rarely(() => {
    const name = one('Relu', 'Affine', 'LeakyRelu', 'ScaledTanh', 'HardSigmoid', 'Elu', 'Softplus', 'ThresholdedRelu');
    const total = count * activationCount;
    attributes.activations = list(total, (index) => (op === 'RNN' || index % 2 ? name : one(...SMOOTH)));
    attributes.activation_alpha = list(total, (index) => 0.3 + index / 16);
    attributes.activation_beta = list(total, (index) => 0.6 - index / 16);
  });
  const formula = (g) => {
    const weight = (...shape) => one(g.weight, g.weight, g.input)([count, ...shape], { range: [-0.5, 0.5] });
    const maybe = (make) => (int(0, 2) ? make() : null);
    const state = () => maybe(() => g.input([count, batch, units]));
    const lengths = maybe(() => g.input([batch], { dtype: 'int32', range: [0, steps + 1] }));
    const parameters = [weight(gates * units, 4), weight(gates * units, units), maybe(() => weight(2 * gates * units))];
    const more = op === 'LSTM' ? [state(), rarely(() => weight(3 * units))] : [];
    return g[op](g.input([steps, batch, 4]), ...parameters, lengths, state(), ...more, attributes);
  };
  return [formula, { opset: one(7, 14, 22), tolerance: 1e-4 }];
}

function gridSample({ int, ints, one }) {
  const opset = one(16, 20, 22);
  const [axes, prefix] = opset === 16 ? [2, 'bi'] : [int(2, 3), ''];
  const attributes = {
    mode: one('nearest', `${prefix}linear`, ...(axes === 2 ? [`${prefix}cubic`] : [])),
    padding_mode: one('zeros', 'border', 'reflection'),
    align_corners: int(0, 1),
  };
  const grid = (g) => g.input([2, ...ints(axes, 3, 6), axes], { range: [-2.5, 2.5] });
  return [(g) => g.GridSample(g.input([2, int(1, 6), ...ints(axes, 2, 7)]), grid(g), attributes), { opset }];
}

/** Left, top, right and bottom, partly outside an image of 12 by 12. */
function box({ real }) {
  const [left, top] = [real(-3, 10), real(-3, 10)];
  return [left, top, left + real(0.2, 9), top + real(0.2, 9)];
}

function roiAlign(choose) {
  const { int, list, one } = choose;
  const opset = one(10, 16);
  const attributes = {
    mode: one('avg', 'max'),
    output_height: int(1, 4),
    output_width: int(1, 4),
    sampling_ratio: int(0, 3),
    spatial_scale: float(one(1, 0.5, 1.7)),
    coordinate_transformation_mode: opset > 10 ? one(undefined, 'half_pixel', 'output_half_pixel') : undefined,
  };
  const boxes = (g) => g.input([6, 4], { values: list(6, () => box(choose)).flat() });
  const images = (g) => g.input([6], { dtype: 'int64', range: [0, 2] });
  return [(g) => g.RoiAlign(g.input([2, int(1, 6), 12, 12]), boxes(g), images(g), attributes), { opset }];
}

function maxRoiPool(choose) {
  const { int, ints, list, one } = choose;
  const attributes = { pooled_shape: ints(2, 1, 4), spatial_scale: float(one(1, 0.5, 1.7)) };
  const values = list(6, () => [int(0, 1), ...box(choose)]).flat();
  return [(g) => g.MaxRoiPool(g.input([2, 5, 12, 12]), g.input([6, 5], { values }), attributes)];
}

function suppression({ int, one, real }) {
  const [images, count, hasCentres] = [int(1, 3), int(1, 90), int(0, 1)];
  const limits = [BigInt(one(0, 3, 50, 2 ** 62)), real(0, 0.6), one(null, real(-1, 1))];
  const formula = (g) => {
    const [boxes, scores] = [g.input([images, count, 4], { range: [0, 1] }), g.input([images, int(1, 4), count])];
    return g.NonMaxSuppression(boxes, scores, ...limits, { center_point_box: hasCentres });
  };
  return [formula, { opset: one(10, 11) }];
}

/** The attributes of a window over these sizes, and how often it fits along each. */
function windowOver({ ints }, sizes, kernel) {
  const axes = sizes.length;
  // onnxruntime's Col2Im mistakes dilation over three axes.
  const [strides, dilations, pads] = [ints(axes, 1, 3), ints(axes, 1, axes === 2 ? 2 : 1), ints(2 * axes, 0, 2)];
  const room = (size, axis) => size + pads[axis] + pads[axis + axes] - (kernel[axis] - 1) * dilations[axis] - 1;
  return [{ strides, dilations, pads }, sizes.map((size, axis) => Math.floor(room(size, axis) / strides[axis]) + 1)];
}

function deformConv(choose) {
  const { int, ints, one } = choose;
  const [sizes, kernel, group, offsets] = [ints(2, 5, 8), ints(2, 1, 3), one(1, 2), one(1, 2, 4)];
  const [window, counts] = windowOver(choose, sizes, kernel);
  const formula = (g) => {
    const perTap = (count) => g.input([2, count * offsets * sizeOf(kernel), ...counts], { range: [-2, 2] });
    const operands = [g.input([2, 4, ...sizes]), g.weight([6, 4 / group, ...kernel]), perTap(2)];
    const optional = [int(0, 1) ? g.weight([6]) : null, int(0, 1) ? perTap(1) : null];
    return g.DeformConv(...operands, ...optional, { ...window, group, offset_group: offsets });
  };
  return [formula, { opset: one(19, 22) }];
}

function col2Im(choose) {
  const axes = choose.int(2, 3);
  const [sizes, kernel] = [choose.ints(axes, 5, 7), choose.ints(axes, 1, 3)];
  const [window, counts] = windowOver(choose, sizes, kernel);
  return [(g) => g.Col2Im(g.input([2, 2 * sizeOf(kernel), sizeOf(counts)]), sizes, kernel, window)];
}

function maxUnpool({ int, ints }) {
  const axes = int(1, 3);
  const window = { kernel_shape: ints(axes, 2, 3), strides: ints(axes, 1, 3) };
  const shape = [2, 2, ...ints(axes, 4, 8)];
  return [(g) => g.MaxUnpool(...g.MaxPool(g.input(shape), { ...window, outputs: 2 }), shape, window)];
}

// onnxruntime transforms most lengths by a convolution in float32.
function dft({ int, ints, one }) {
  const [opset, inverse, onesided, axis] = [one(17, 20), int(0, 1), int(0, 1), one(1, 2, -2)];
  const parts = onesided ? 1 + inverse : int(1, 2);
  // onnxruntime mistakes a real inverse whose length is not that of its bins.
  const [shape, length] = [[2, ...ints(2, 2, 70), parts], inverse && onesided ? null : one(null, BigInt(int(2, 80)))];
  const rest = opset < 20 ? [{ inverse, onesided, axis }] : [BigInt(axis), { inverse, onesided }];
  return [(g) => g.DFT(g.input(shape), length, ...rest), { opset, tolerance: 1e-4 }];
}

function stft({ int, one }) {
  const [length, onesided] = [one(16, 20, 67, 400), int(0, 1)];
  const formula = (g) => {
    const [x, window] = [g.input([2, length + int(0, 90), 1]), int(0, 2) ? g.weight([length]) : null];
    return g.STFT(x, BigInt(int(1, 30)), window, window && int(0, 1) ? null : BigInt(length), { onesided });
  };
  return [formula, { tolerance: 1e-3 }];
}

const MAKERS = {
  MaxPool: [40, (choose) => pool(choose, 'MaxPool', 10, 10)],
  AveragePool: [40, (choose) => pool(choose, 'AveragePool', 19, 10)],
  LpPool: [20, (choose) => pool(choose, 'LpPool', 18, 18)],
  'global pools': [
    5,
    ({ int, ints }) => [
      (g) => {
        const x = g.input([2, 3, ...ints(int(1, 3), 1, 6)]);
        return [g.GlobalAveragePool(x), g.GlobalMaxPool(x), g.GlobalLpPool(x, { p: int(1, 3) })];
      },
    ],
  ],
  LRN: [
    6,
    ({ one }) => [
      (g) => g.LRN(g.input([2, 6, 3, 4]), { size: one(1, 3, 7), alpha: 0.8, beta: one(0.75, 0.4), bias: 1.5 }),
    ],
  ],
  ConvTranspose: [60, convTranspose],
  MaxUnpool: [6, maxUnpool],
  Col2Im: [10, col2Im],
  Resize: [200, resize],
  'Resize 10 and Upsample': [25, oldResize],
  LSTM: [50, (choose) => recurrent(choose, 'LSTM', 4, 3)],
  GRU: [50, (choose) => recurrent(choose, 'GRU', 3, 2)],
  RNN: [30, (choose) => recurrent(choose, 'RNN', 1, 1)],
  GridSample: [50, gridSample],
  AffineGrid: [
    6,
    ({ int, ints }, axes = int(2, 3)) => [
      (g) => g.AffineGrid(g.input([2, axes, axes + 1]), [2, 3, ...ints(axes, 2, 6)], { align_corners: int(0, 1) }),
    ],
  ],
  RoiAlign: [40, roiAlign],
  MaxRoiPool: [10, maxRoiPool],
  NonMaxSuppression: [30, suppression],
  DeformConv: [15, deformConv],
  DFT: [30, dft],
  STFT: [10, stft],
  windows: [
    4,
    ({ int }) => [
      (g) =>
        ['Hann', 'Hamming', 'Blackman'].map((name) => g[`${name}Window`](BigInt(int(2, 99)), { periodic: int(0, 1) })),
    ],
  ],
  MelWeightMatrix: [
    10,
    ({ int, real }) => [
      (g) => g.MelWeightMatrix(BigInt(int(1, 80)), BigInt(int(8, 512)), 16000n, real(0, 200), real(3000, 7900)),
    ],
  ],
};

/** `[name, formula, options]`. A formula makes the same choices each time that it is called. */
const LAYER_CASES = Object.entries(MAKERS).flatMap(([name, [count, make]]) =>
  Array.from({ length: count }, (_, seed) => {
    const made = () => make(chooser(7919 * seed + name.length));
    return [`${name} ${seed}`, (g) => made()[0](g), { seed, ...made()[1] }];
  }),
);

module.exports = { LAYER_CASES };
