const { FUNCTIONS, worstError } = require('../support/ulp-sweep.cjs');

// A prime, so that the million samples have all kinds of low bits.
const STRIDE = 4099;

test.each(FUNCTIONS)('float32 %s is within 4 ULP over the whole range', (name) => {
  const { ulps } = worstError(name, STRIDE);
  expect(ulps).toBeGreaterThan(0.4);
  expect(ulps).toBeLessThanOrEqual(4);
});
