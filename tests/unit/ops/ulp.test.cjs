const { Rng, tensor, tidy, uniform } = require('flattensor');

const { errorInUlps, FUNCTIONS, worstError } = require('../../support/checks/ulp-sweep.cjs');

// A prime, so that the million samples have all kinds of low bits.
const STRIDE = 4099;

test.each(FUNCTIONS)('float32 %s is within 4 ULP over the whole range', (name) => {
  const { ulps } = worstError(name, STRIDE);
  expect(ulps).toBeGreaterThan(0.4);
  expect(ulps).toBeLessThanOrEqual(4);
});

describe('float32 pow', () => {
  // C's rule. JavaScript gives NaN for these.
  const exactPower = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);

  test.each([
    ['any size', 150, (bases, powersOfTwo) => [bases, powersOfTwo.div(bases.log2())]],
    ['bases near 1', 0.001, (bases, powersOfTwo) => [bases, powersOfTwo.div(bases.log2())]],
    ['negative bases', 3, (bases, powersOfTwo) => [bases.neg(), powersOfTwo.round().div(2)]],
  ])('is within 0.51 ULP for %s, through overflow and underflow', (_, reach, operandsOf) => {
    tidy(() => {
      const rng = new Rng(1);
      const random = (limit) => uniform([100_003], { low: -limit, high: limit, rng });
      const [x, y] = operandsOf(random(reach).mul(Math.LN2).exp(), random(160));
      const [bases, exponents] = [x.data, y.data];
      const errors = x.pow(y).data.map((got, at) => errorInUlps(got, exactPower(bases[at], exponents[at])));
      expect(errors.reduce((a, b) => Math.max(a, b))).toBeLessThan(0.51);
    });
  });

  test('has the exact value and sign for every pair of special values', () => {
    const magnitudes = [0, 2 ** -149, 0.5, 1, 2, 3, 10, 2 ** 24 - 1, 2 ** 24, 2 ** 127, Infinity];
    const values = [NaN, ...magnitudes, ...magnitudes.map((value) => -value)];
    const got = tidy(() => tensor(values).expandDims(1).pow(tensor(values)).toArray());
    expect(got).toEqual(values.map((x) => values.map((y) => Math.fround(exactPower(x, y)))));
  });
});
