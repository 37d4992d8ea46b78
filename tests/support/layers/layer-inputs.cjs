const { tensor } = require('flattensor');

const { seededValues } = require('../checks/expect.cjs');
const { sizeOf } = require('../checks/naive.cjs');

/** A tensor of repeatable values between -1 and 1. */
function seededTensor(shape, seed = 1, dtype = 'float32') {
  return tensor(seededValues(sizeOf(shape), seed), { shape, dtype });
}

/** `fn` of 0 ... count - 1. */
const times = (count, fn) => Array.from({ length: count }, (_, index) => fn(index));

const total = (values) => values.reduce((sum, value) => sum + value, 0);

module.exports = { seededTensor, times, total };
