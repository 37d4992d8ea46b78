// Valid arguments for the callees that chance alone would seldom satisfy. Changes start from these.
const { arange, tensor, tidy } = require('flattensor');
const { pack } = require('flattensor/nn');
const optim = require('flattensor/optim');

const make = (shape) => arange(shape.reduce((size, extent) => size * extent)).reshape(shape);
const floats =
  (...shape) =>
  (pool) =>
    pool.add(tidy(() => make(shape)));
const leaf = (pool) => pool.add(tensor([1, 2], { requiresGrad: true }));
const indices = (pool) => pool.add(tensor([1, 0], { dtype: 'int32' }));
const packed = (shape, options) => (pool) => pool.add(tidy(() => pack(make(shape), options)));
const value = (constant) => () => structuredClone(constant);
const listOf = (recipe) => (pool) => [recipe(pool), recipe(pool)];

const image = floats(1, 8, 9, 9);
const heads = floats(1, 2, 3, 4);

/** Starts for an optimiser and its members. Both halves of a property have one name, and a getter ignores its argument. */
function optimizerStarts(name) {
  const optimizer = (pool) => pool.add(new optim[name]([leaf(pool)]));
  const schedule = value([optim.warmupSchedule(2), optim.cosineSchedule(3)]);
  const groups = (pool) => [{ params: leaf(pool), lr: 0.5 }, { params: { w: leaf(pool) } }];
  return Object.entries({
    [`new ${name}`]: [
      [listOf(leaf), value({ lr: 0.1 })],
      [groups, () => ({ schedule: schedule() })],
    ],
    [`${name}.lr`]: [[optimizer, value(0.1)]],
    [`${name}.schedule`]: [[optimizer, schedule]],
    [`${name}.step`]: [[optimizer], [optimizer, (pool) => [floats(2)(pool)]]],
    [`${name}.loadStateDict`]: [[optimizer, (pool) => pool.add(optimizer(pool).stateDict())]],
  });
}

const STARTS = {
  'Tensor.cdist': [[floats(9, 10), floats(11, 10)]],
  'Tensor.convolve': [[floats(5), value([1, 2])]],
  'Tensor.interp': [[floats(2, 3), floats(4), value([1, 0, 3, 2])]],
  'Tensor.topk': [[floats(2, 3), value(2)]],
  'Tensor.bincount': [[indices]],
  'Tensor.scatterAdd': [[floats(2), indices, floats(2)]],
  'Tensor.backward': [[(pool) => pool.add(pool.add(leaf(pool).exp()).sum())]],
  concat: [[listOf(floats(2, 3)), value(1)]],
  einsum: [[value('ij,kj->ik'), floats(2, 3), floats(4, 3)]],
  fromBytes: [[value(new Uint8Array(8)), value({ shape: [2], dtype: 'int32' })]],
  stft: [[floats(2, 20), value({ nFft: 8, hopLength: 3 })]],
  istft: [[(pool) => pool.add(tidy(() => make([5, 4]).astype('complex64'))), value({ nFft: 8, length: 7 })]],
  melFilters: [[value({ sampleRate: 8000, nFft: 16, nMels: 3 })]],
  attention: [0, 0.5].map((dropout) => [heads, heads, heads, value({ causal: true, dropout })]),
  batchNorm: [[image, floats(8), floats(8)]],
  conv1d: [[floats(1, 2, 5), floats(3, 2, 2), floats(3)]],
  conv2d: [floats(8, 8, 3, 3), packed([8, 8, 3, 3]), packed([8, 8, 3, 3], { dtype: 'int8' })].map((weight) => [
    image,
    weight,
    floats(8),
    value({ padding: 1 }),
  ]),
  convTranspose1d: [[floats(1, 2, 5), floats(2, 3, 2)]],
  convTranspose2d: [[image, floats(8, 2, 2, 2), floats(2), value({ stride: 2 })]],
  crossEntropy: [[floats(2, 3), indices]],
  embedding: [floats(2, 3), packed([2, 3]), packed([2, 3], { dtype: 'int4', blockSize: 16 })].map((table) => [
    indices,
    table,
  ]),
  interpolate: [[image, value({ size: [4, 5], mode: 'bicubic' })]],
  linear: [floats(4, 3), packed([4, 3]), packed([4, 3], { dtype: 'int8' })].map((weight) => [floats(2, 3), weight]),
  maxPool1d: [[floats(1, 2, 5), value(2)]],
  ...Object.fromEntries(['SGD', 'Adam', 'AdamW'].flatMap(optimizerStarts)),
};

module.exports = { STARTS };
