// Recipes for valid arguments.
const { arange, eye, tensor, tidy } = require('flattensor');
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

const typed =
  (dtype, ...shape) =>
  (pool) =>
    pool.add(tidy(() => make(shape).astype(dtype)));
/** Regular, symmetric and positive definite. */
const matrix =
  (size, dtype = 'float32') =>
  (pool) =>
    pool.add(tidy(() => eye(size).mul(size).add(arange(size).diag()).add(1).astype(dtype)));
const recordOf = (recipes) => (pool) =>
  Object.fromEntries(Object.entries(recipes).map(([name, recipe]) => [name, recipe(pool)]));

/** For what takes long to make, and is never changed. */
function once(make) {
  let made;
  return () => (made ??= make());
}

module.exports = { floats, indices, leaf, listOf, matrix, once, packed, recordOf, typed, value };
