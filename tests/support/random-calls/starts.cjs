// Valid arguments for the callees that chance alone would seldom satisfy. Changes start from these.
const { arange, tensor, tidy } = require('flattensor');
const { pack } = require('flattensor/nn');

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

const STARTS = {
  'Tensor.topk': [[floats(2, 3), value(2)]],
  'Tensor.bincount': [[indices]],
  'Tensor.scatterAdd': [[floats(2), indices, floats(2)]],
  'Tensor.backward': [[(pool) => pool.add(pool.add(leaf(pool).exp()).sum())]],
  concat: [[listOf(floats(2, 3)), value(1)]],
  einsum: [[value('ij,kj->ik'), floats(2, 3), floats(4, 3)]],
  fromBytes: [[value(new Uint8Array(8)), value({ shape: [2], dtype: 'int32' })]],
  attention: [[heads, heads, heads, value({ causal: true })]],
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
  ...Object.fromEntries(['SGD', 'Adam', 'AdamW'].map((name) => [`new ${name}`, [[listOf(leaf), value({ lr: 0.1 })]]])),
};

module.exports = { STARTS };
