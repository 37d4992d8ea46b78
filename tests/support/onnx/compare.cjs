const { expectClose } = require('../checks/expect.cjs');

/** The same dtype and shape, and floats within `tolerance` of the largest finite one. Other values are equal. */
function expectSameTensor(actual, expected, tolerance = 1e-5) {
  expect({ dtype: actual.dtype, shape: actual.shape }).toEqual({ dtype: expected.dtype, shape: expected.shape });
  if (!expected.dtype.includes('float')) return expect(actual.toArray()).toEqual(expected.toArray());
  const wanted = expected.toTypedArray();
  const largest = wanted.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
  expectClose(actual.toTypedArray(), wanted, { rtol: 0, atol: tolerance * largest });
}

module.exports = { expectSameTensor };
