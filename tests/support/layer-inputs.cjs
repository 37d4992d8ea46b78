const { tensor } = require('flattensor');

const { seededValues } = require('./expect.cjs');

/** A tensor of repeatable values between -1 and 1. */
function seededTensor(shape, seed = 1, dtype = 'float32') {
  const size = shape.reduce((product, length) => product * length, 1);
  return tensor(seededValues(size, seed), { shape, dtype });
}

/** `fn` of 0 ... count - 1. */
const times = (count, fn) => Array.from({ length: count }, (_, index) => fn(index));

const total = (values) => values.reduce((sum, value) => sum + value, 0);

module.exports = { seededTensor, times, total };
