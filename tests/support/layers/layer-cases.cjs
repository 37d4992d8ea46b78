// A grid of calls of every layer. tests/interop compares them with PyTorch, and tests/unit with finite differences.
// An argument or option with a `shape` stands for a tensor; `fill` says what it holds.
const { concat, Tensor } = require('flattensor');

const cases = [];
const add = (layer, args, options = {}) => cases.push({ layer, args, options });

const real = (...shape) => ({ shape, fill: 'real', learns: true });
const fixed = (fill, ...shape) => ({ shape, fill });

/** Every combination of one value from each list. */
function grid(choices) {
  return Object.entries(choices).reduce(
    (combinations, [name, values]) =>
      combinations.flatMap((rest) => values.map((value) => ({ ...rest, [name]: value }))),
    [{}],
  );
}

const either = [false, true];

for (const layer of [
  'relu',
  'sigmoid',
  'tanh',
  'silu',
  'hardswish',
  'relu6',
  'hardsigmoid',
  'gelu',
  'leakyRelu',
  'elu',
  'softplus',
]) {
  add(layer, [{ ...real(5, 23), scale: 4 }]);
}
add('gelu', [real(5, 23)], { approximate: 'tanh' });
add('leakyRelu', [real(5, 23)], { negativeSlope: 0.3 });
add('elu', [real(5, 23)], { alpha: 1.7 });
add('softplus', [real(5, 23)], { beta: 2.5, threshold: 3.3 });
for (const axis of [0, 1, -1]) {
  add('softmax', [real(3, 5, 9), axis]);
  add('logSoftmax', [real(3, 5, 9), axis]);
}

for (const shape of [[7], [3, 2], [2, 5, 16], [70, 37], [2, 1100], [0, 4]]) {
  const last = shape.at(-1);
  add('layerNorm', [real(...shape), real(last), real(last)]);
  add('layerNorm', [real(...shape), null, null], { eps: 0.1 });
  add('rmsNorm', [real(...shape), real(last)], { eps: 1e-6 });
}
add('layerNorm', [real(2, 3, 4, 5), real(4, 5), null]);
add('layerNorm', [real(2, 3, 4, 5), null, real(5)]);
add('layerNorm', [real(2, 3, 4, 5), null, null], { normalizedShape: [3, 4, 5] });
add('rmsNorm', [real(2, 3, 4, 5), null], { normalizedShape: [4, 5] });

// prettier-ignore
for (const shape of [[9, 6], [2, 6, 5], [3, 6, 4, 7], [1, 6, 25, 25], [4, 6, 1, 1], [2, 6, 2, 3, 4]]) {
  const running = [fixed('real', 6), fixed('positive', 6)];
  for (const training of either) {
    add('batchNorm', [real(...shape), ...running, real(6), real(6)], { training });
    add('batchNorm', [real(...shape), ...running, null, null], { training, momentum: 0.3, eps: 0.01 });
  }
  add('batchNorm', [real(...shape), null, null, real(6), null], { training: true });
  for (const groups of [1, 2]) add('groupNorm', [real(...shape), groups, real(6), real(6)]);
  add('groupNorm', [real(...shape), 3, null, null], { eps: 0.1 });
}

add('normalize', [real(4, 33)]);
add('normalize', [real(6, 3)], { eps: 2 });
for (const options of grid({ p: [1, 2, 3, 'Infinity'], axis: [0, 1, -1] })) add('normalize', [real(3, 5, 9)], options);
add('cosineSimilarity', [real(5, 19), real(5, 19)]);
add('cosineSimilarity', [real(19), real(5, 19)]);
add('cosineSimilarity', [real(4, 1, 9), real(1, 3, 9)], { axis: -1 });
add('cosineSimilarity', [real(4, 6), real(1, 6)], { axis: 0 });

for (const shape of [[], [7], [2, 9], [0]]) add('embedding', [fixed('digits', ...shape), real(10, 6)]);
for (const paddingIdx of [3, -1]) add('embedding', [fixed('digits', 4, 9), real(10, 6)], { paddingIdx });

// prettier-ignore
const windows = [[2, {}], [3, { stride: 2, padding: 1 }], [3, { stride: 1 }], [5, { stride: 3, padding: 2 }], [1, { stride: 2 }]];
for (const [kernel, window] of windows) {
  for (const ceilMode of either) {
    const options = { ...window, ceilMode };
    for (const dilation of [1, 2]) {
      add('maxPool1d', [real(2, 3, 26), kernel], { ...options, dilation });
      add('maxPool2d', [real(2, 3, 10, 23), kernel], { ...options, dilation });
    }
    add('maxPool2d', [{ ...real(2, 9, 20), fill: 'ties' }, kernel], options);
    for (const countIncludePad of either) {
      add('avgPool1d', [real(3, 26), kernel], { ...options, countIncludePad });
      add('avgPool2d', [real(2, 3, 10, 13), kernel], { ...options, countIncludePad });
    }
  }
}
for (const layer of ['maxPool2d', 'avgPool2d']) {
  add(layer, [real(3, 9, 14), [2, 3]], { stride: [1, 2], padding: [1, 0] });
  add(layer, [real(1, 2, 2, 2), 3], { stride: 2, ceilMode: true });
  add(layer, [real(2, 9, 14), [3, 2]], { stride: 2, padding: [1, 0] });
  add(layer, [real(2, 9, 14), [2, 3]], { stride: [1, 2], padding: 1 });
  add(layer, [real(2, 9, 14), 2], { stride: [1, 2] });
  add(layer, [real(0, 2, 4, 4), 2]);
}
for (const ceilMode of either) {
  for (const layer of ['maxPool3d', 'avgPool3d']) {
    add(layer, [real(2, 2, 5, 6, 11), 2], { ceilMode });
    add(layer, [real(2, 6, 5, 9), [3, 1, 2]], { stride: [2, 1, 3], padding: [1, 0, 1], ceilMode });
  }
  add('avgPool3d', [real(2, 6, 5, 9), 3], { stride: 2, padding: 1, countIncludePad: false, ceilMode });
  add('avgPool2d', [real(2, 6, 9), 3], { stride: 2, padding: 1, divisorOverride: 5, ceilMode });
  for (const fill of ['real', 'ties']) {
    const options = { stride: 2, padding: 1, ceilMode, returnIndices: true };
    add('maxPool1d', [{ ...real(2, 3, 26), fill }, 3], options);
    add('maxPool2d', [{ ...real(2, 7, 24), fill }, 3], options);
    add('maxPool3d', [{ ...real(2, 2, 6, 5, 7), fill }, [3, 2, 2]], { ...options, dilation: [2, 1, 2] });
  }
}
// prettier-ignore
for (const padding of [[[0, 1], [0, 1], [0, 1]], [[2, 0], [1, 0], [1, 0]], [[1, 2], [2, 2], [1, 2]]]) {
  for (const axes of [1, 2, 3]) {
    for (const kind of ['max', 'avg']) {
      add(`${kind}Pool${axes}d`, [real(2, ...[4, 7, 24].slice(-axes)), 3], { stride: 2, padding: padding.slice(-axes) });
    }
  }
}
add('avgPool2d', [real(2, 3, 4), 2], { stride: 1, padding: [[3, 4], [5, 2]] }); // prettier-ignore
for (const size of [1, [2, 3, 4]]) add('adaptiveAvgPool3d', [real(2, 3, 5, 7, 4), size]);
for (const size of [1, 3, 7, 16]) add('adaptiveAvgPool1d', [real(2, 3, 7), size]);
for (const size of [1, 3, [1, 4], [7, 10], [9, 13]]) add('adaptiveAvgPool2d', [real(2, 3, 7, 10), size]);

const resizings = [
  ...[1, 5, [18, 26], [4, 31], [9, 13], [20, 3]].map((size) => ({ size })),
  ...[2, 0.5, 1.7, [0.3, 2.5]].map((scaleFactor) => ({ scaleFactor })),
];
const filters = [
  ...grid({ mode: ['nearest', 'nearest-exact', 'area'] }),
  ...grid({ mode: ['bilinear', 'bicubic'], alignCorners: either, antialias: either }),
];
for (const filter of filters) {
  for (const resizing of resizings) add('interpolate', [real(2, 3, 9, 13)], { ...filter, ...resizing });
  add('interpolate', [real(1, 1, 1, 2)], { ...filter, size: 3 });
  add('interpolate', [real(1, 1, 14, 300)], { ...filter, size: [46, 224] });
}
add('interpolate', [real(1, 2, 6, 6)], { mode: 'bicubic', scaleFactor: [1.1, 2] });
add('interpolate', [real(2, 3, 9)], { size: 20 });
for (const alignCorners of either) {
  add('interpolate', [real(2, 3, 9)], { mode: 'linear', size: 20, alignCorners });
  add('interpolate', [real(1, 2, 3, 4, 5)], { mode: 'trilinear', size: [5, 3, 8], alignCorners });
}

for (const options of grid({ interleaved: either, offset: [0, 100_000], depth: [undefined, 6] })) {
  add('rotaryEmbedding', [real(2, 3, 5, 22)], options);
}
add('rotaryEmbedding', [real(40, 8)], { base: 500_000 });

// prettier-ignore
for (const [queries, keys] of [[1, 1], [1, 300], [7, 7], [5, 19], [19, 5], [100, 270]]) {
  const inputs = (heads = 2) => [real(2, 4, queries, 8), real(2, heads, keys, 8), real(2, heads, keys, 5)];
  for (const causal of [false, true, 'bottom-right']) add('attention', inputs(4), { causal });
  add('attention', inputs(), { mask: fixed('bool', 2, 1, 1, keys), scale: 0.7 });
  add('attention', inputs(1), { mask: fixed('bool', queries, keys), causal: true });
  add('attention', inputs(), { mask: fixed('bool', 4, queries, 1) });
  add('attention', inputs(), { mask: real(4, queries, keys), scale: -0.5 });
  add('attention', inputs(), { mask: real(keys), causal: 'bottom-right' });
}
add('attention', [real(6, 4), real(9, 4), real(9, 4)]);
add('attention', [real(3, 6, 4), real(3, 9, 4), real(3, 9, 4)]);
add('attention', [real(2, 3, 2, 6, 4), real(1, 3, 2, 9, 4), real(2, 1, 2, 9, 4)]);
add('attention', [real(1, 2, 6, 4), real(3, 2, 9, 4), real(3, 2, 9, 4)]);

const activations = 'relu gelu geluTanh silu sigmoid tanh leakyRelu elu softplus hardswish relu6 hardsigmoid'.split(
  ' ',
);

// prettier-ignore
for (const [leading, inputs, outputs] of [[[], 9, 5], [[1], 70, 33], [[13], 1, 17], [[2, 7], 600, 21], [[0], 4, 3]]) {
  add('linear', [real(...leading, inputs), real(outputs, inputs), real(outputs)]);
  add('linear', [real(...leading, inputs), real(outputs, inputs), null]);
}
for (const activation of activations) {
  add('linear', [real(5, 9), real(7, 9), real(7)], { activation });
  add('conv2d', [real(1, 3, 6, 7), real(4, 3, 3, 3), real(4)], { activation });
}
for (const options of grid({ stride: [1, 2], padding: [0, 1], dilation: [1, 2], groups: [1, 2, 4] })) {
  const [x, perGroup] = [real(2, 4, 9, 11), 4 / options.groups];
  add('conv1d', [real(2, 4, 19), real(8, perGroup, 3), real(8)], options);
  add('conv2d', [x, real(8, perGroup, 3, 3), real(8)], options);
  add('conv2d', [x, real(4, perGroup, 1, 1), null], options);
  add('convTranspose2d', [x, real(4, 3, 3, 2), real(3 * options.groups)], {
    ...options,
    outputPadding: options.stride - 1,
  });
}
add('conv2d', [real(3, 8, 9), real(5, 3, 2, 4), real(5)], { stride: [2, 1], padding: [0, 3], dilation: [1, 2] });
add('conv2d', [real(1, 3, 30, 30), real(16, 3, 7, 7), null], { stride: 2, padding: 3 });
add('conv2d', [real(2, 64, 13, 15), real(48, 64, 3, 3), real(48)], { padding: 1 });
add('conv2d', [real(1, 6, 12, 21), real(6, 1, 5, 5), real(6)], { padding: 2, groups: 6 });
add('conv2d', [real(1, 1, 3, 3), real(1, 1, 2, 2), null], { stride: 5 });
add('conv2d', [real(0, 2, 5, 5), real(3, 2, 3, 3), real(3)]);
add('conv1d', [real(3, 12), real(5, 3, 4), null], { stride: 3, padding: 5 });
add('convTranspose2d', [real(3, 4, 5), real(3, 2, 2, 2), null], { stride: [2, 3] });
add('conv2d', [real(1, 2, 7, 8), real(3, 2, 4, 3), null], { padding: 'same', dilation: [1, 2] });
add('conv1d', [real(1, 2, 7), real(3, 2, 2), null], { padding: 'valid' });
add('convTranspose1d', [real(2, 4, 9), real(4, 3, 4), real(6)], { stride: 3, padding: 2, outputPadding: 1, groups: 2 });
for (const options of grid({ stride: [1, [2, 1, 2]], padding: [0, [2, 1, 0]], dilation: [1, 2], groups: [1, 2] })) {
  add('conv3d', [real(2, 4, 7, 6, 5), real(6, 4 / options.groups, 3, 2, 3), real(6)], options);
  add('convTranspose3d', [real(2, 4, 5, 4, 3), real(4, 3, 3, 2, 3), real(3 * options.groups)], options);
}
add('conv3d', [real(3, 4, 5, 6), real(2, 3, 2, 3, 4), null], { padding: 'same', residual: real(4, 1, 6) });
add('conv3d', [real(1, 16, 3, 12, 12), real(32, 16, 3, 3, 3), null], { padding: 1, activation: 'silu' });
add('conv3d', [real(0, 2, 3, 3, 3), real(3, 2, 2, 2, 2), real(3)]);
add('convTranspose3d', [real(3, 2, 3, 4), real(3, 2, 1, 2, 2), real(2)], { stride: 3, outputPadding: [2, 0, 1] });
// prettier-ignore
for (const pairs of [[[0, 1], [0, 1], [0, 1]], [[1, 0], [2, 0], [0, 7]], [[0, 3], [1, 9], [2, 1]]]) {
  for (const stride of [1, 2]) {
    const options = (axes) => ({ stride, padding: pairs.slice(-axes) });
    add('conv1d', [real(2, 3, 9), real(4, 3, 3), real(4)], options(1));
    add('conv2d', [real(2, 32, 13, 15), real(32, 32, 3, 3), real(32)], options(2));
    add('conv2d', [real(1, 4, 9, 10), real(4, 1, 3, 3), null], { ...options(2), groups: 4 });
    add('conv3d', [real(1, 2, 4, 5, 6), real(3, 2, 3, 3, 3), real(3)], options(3));
    add('convTranspose1d', [real(2, 3, 9), real(3, 4, 3), real(4)], options(1));
    add('convTranspose3d', [real(1, 2, 4, 11, 9), real(2, 3, 3, 3, 3), null], options(3));
  }
}
for (const activation of [undefined, 'relu', 'silu']) {
  add('linear', [real(2, 5, 9), real(7, 9), real(7)], { residual: real(5, 7), activation });
  add('conv2d', [real(2, 16, 9, 9), real(16, 16, 3, 3), real(16)], {
    padding: 1,
    residual: real(2, 16, 9, 9),
    activation,
  });
}

/** The parameters of PyTorch's module. They are small, so that the gates do not saturate. */
function recurrentWeights(gates, inputs, units, { numLayers = 1, bidirectional = false }, hasBias = true) {
  const weights = {};
  for (let layer = 0; layer < numLayers; layer++) {
    for (const suffix of bidirectional ? ['', '_reverse'] : ['']) {
      const columns = { ih: layer === 0 ? inputs : units * (bidirectional ? 2 : 1), hh: units };
      for (const [part, count] of Object.entries(columns)) {
        weights[`weight_${part}_l${layer}${suffix}`] = { ...real(gates * units, count), scale: 1 / 8, packs: true };
        if (hasBias) weights[`bias_${part}_l${layer}${suffix}`] = { ...real(gates * units), scale: 1 / 4 };
      }
    }
  }
  return weights;
}

for (const [layer, gates] of Object.entries({ lstm: 4, gru: 3, rnn: 1 })) {
  const states = (...shape) => ({ h0: real(...shape), ...(layer === 'lstm' && { c0: real(...shape) }) });
  for (const units of [1, 4, 7, 16]) add(layer, [real(5, 3, 6), recurrentWeights(gates, 6, units, {})]);
  add(layer, [real(20, 2, 3), recurrentWeights(gates, 3, 9, {}, false)]);
  add(layer, [real(4, 3), recurrentWeights(gates, 3, 5, { numLayers: 2 })], states(2, 5));
  for (const stack of grid({ numLayers: [1, 2], bidirectional: either })) {
    const weights = recurrentWeights(gates, 3, 5, stack);
    const first = states(stack.numLayers * (stack.bidirectional ? 2 : 1), 3, 5);
    add(layer, [real(3, 4, 3), weights], { ...stack, ...first, batchFirst: true });
    add(layer, [real(4, 3, 3), weights], { ...first, lengths: [2, 4, 1] });
  }
}
add('rnn', [real(5, 3, 6), recurrentWeights(1, 6, 7, {})], { nonlinearity: 'relu' });

for (const options of grid({
  mode: ['bilinear', 'nearest', 'bicubic'],
  paddingMode: ['zeros', 'border', 'reflection'],
  alignCorners: either,
})) {
  add('gridSample', [real(2, 23, 5, 8), real(2, 6, 7, 2)], options);
  add('gridSample', [real(1, 1, 1, 3), { ...real(1, 9, 9, 2), scale: 4 }], options);
  if (options.mode !== 'bicubic') add('gridSample', [real(2, 3, 3, 4, 5), real(2, 4, 5, 6, 3)], options);
}
for (const alignCorners of either) {
  add('affineGrid', [real(2, 2, 3), [2, 3, 4, 7]], { alignCorners });
  add('affineGrid', [real(2, 3, 4), [2, 3, 4, 1, 5]], { alignCorners });
}
for (const options of grid({ samplingRatio: [-1, 1, 5], aligned: either, spatialScale: [1, 0.25] })) {
  add('roiAlign', [real(2, 21, 9, 12), [fixed('boxes', 5, 4), fixed('boxes', 3, 4)], [2, 3]], options);
}
add('roiAlign', [real(1, 2, 3, 3), [{ ...fixed('real', 9, 4), scale: 16 }], 2]);
for (const [groups, offsetGroups] of [[1, 1], [2, 1], [1, 2], [2, 4]] /* prettier-ignore */) {
  const [x, weight] = [real(2, 4, 6, 7), real(6, 4 / groups, 3, 2)];
  add('deformConv2d', [x, real(2, 12 * offsetGroups, 4, 6), weight, null]);
  add('deformConv2d', [x, real(2, 12 * offsetGroups, 3, 7), weight, real(6)], {
    stride: [2, 1],
    padding: 1,
    dilation: [1, 2],
    mask: real(2, 6 * offsetGroups, 3, 7),
  });
}
const boxes = (count) => fixed('boxes', count, 4);
add('boxIou', [{ ...boxes(9), learns: true }, { ...boxes(14), learns: true }]); // prettier-ignore
for (const threshold of [0, 0.1, 0.45, 1]) {
  add('nms', [boxes(300), fixed('ranks', 300), threshold]);
  add('batchedNms', [boxes(300), fixed('ranks', 300), fixed('digits', 300), threshold]);
}

const isTensor = (value) => value?.shape !== undefined;

/** A copy in which each description of a tensor, at any depth, is `make` of it. */
function resolved(value, make) {
  if (isTensor(value)) return make(value);
  // JSON has no infinity.
  if (value === 'Infinity') return Infinity;
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((each) => resolved(each, make));
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, resolved(each, make)]));
}

/**
 * Calls a case's layer, with `make(description, position)` for each tensor, arguments first. Several results are
 * flattened and joined.
 */
function callLayer(nn, { layer, args, options }, make) {
  let position = 0;
  const given = Object.keys(options).length === 0 ? args : [...args, options];
  const result = nn[layer](...resolved(given, (description) => make(description, position++)));
  return result instanceof Tensor ? result : concat(Object.values(result), null);
}

/** The descriptions of a case's tensors, in that order. */
function tensorsOf({ args, options }) {
  const found = [];
  resolved([args, options], (description) => found.push(description));
  return found;
}

const titleOf = ({ layer, args, options }) =>
  layer +
  JSON.stringify([...args, options], (_, value) =>
    isTensor(value) ? `<${value.shape.join('x')}>` : (value?.weight_hh_l0?.shape ?? value),
  );

module.exports = { callLayer, cases, tensorsOf, titleOf };
