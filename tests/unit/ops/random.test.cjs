const { createHash } = require('node:crypto');
const { categorical, normal, permutation, randint, Rng, tensor, uniform, zeros } = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');
const { counting, FLOAT_DTYPES } = require('../../support/checks/naive.cjs');

const COUNT = 100_000;
const seeded = (options) => ({ ...options, rng: new Rng(7) });

/** Philox 4x32-10, as its paper defines it. */
function philox(counter, key) {
  let [[a, b, c, d], [low, high]] = [counter.map(BigInt), key.map(BigInt)];
  for (let round = 0; round < 10; round++) {
    const [first, second] = [0xd2511f53n * a, 0xcd9e8d57n * c];
    [a, b, c, d] = [(second >> 32n) ^ b ^ low, second, (first >> 32n) ^ d ^ high, first].map((x) => x & 0xffffffffn);
    [low, high] = [low + 0x9e3779b9n, high + 0xbb67ae85n];
  }
  return [a, b, c, d];
}

/** Each category must occur within five standard deviations of its expected count. */
function expectFrequencies(categories, probabilities) {
  const counts = probabilities.map(() => 0);
  for (const category of categories) counts[category]++;
  expect(Object.keys(counts)).toHaveLength(probabilities.length);
  probabilities.forEach((p, category) => {
    const expected = categories.length * p;
    expect(Math.abs(counts[category] - expected)).toBeLessThanOrEqual(5 * Math.sqrt(expected * (1 - p)));
  });
}
const even = (count) => Array(count).fill(1 / count);

describe('Rng', () => {
  test('the model of Philox gives the known answers of Random123', () => {
    expect(philox([0, 0, 0, 0], [0, 0])).toEqual([0x6627e8d5n, 0xe169c58dn, 0xbc57ac4cn, 0x9b00dbd8n]);
    expect(philox([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0])).toEqual([
      0xd16cfe09n,
      0x94fdccebn,
      0x5001e420n,
      0x24126ea1n,
    ]);
  });

  test('is Philox, keyed by the seed and counting elements and calls', () => {
    const rng = new Rng({ seed: String(0x299f31d0a4093822n), calls: 2 ** 40 + 5 });
    const block = (index, call) => philox([index, 0, call, 2 ** 8], [0xa4093822, 0x299f31d0]);
    const [singles, doubles] = [uniform(5001, { rng }), uniform(5001, { rng, dtype: 'float64' })];
    for (const at of [0, 1, 2, 3, 1023, 1024, 5000]) {
      expect(singles.get(at)).toBe(Math.fround(Number(block(at >> 2, 5)[at % 4]) / 2 ** 32));
      const [low, high] = block(at >> 1, 6).slice(2 * (at % 2));
      expect(doubles.get(at)).toBe(Number((high << 21n) | (low >> 11n)) / 2 ** 53);
    }
  });

  test('normal values are those of Box and Muller, to the last few bits', () => {
    const [fractions, values] = [uniform, normal].map((draw) => draw(2000, { rng: new Rng(7), dtype: 'float64' }));
    const [u, z] = [fractions.toArray(), values.toArray()];
    for (let at = 0; at < u.length; at += 2) {
      const [radius, angle] = [Math.sqrt(-2 * Math.log(1 - u[at])), ((u[at + 1] - 0.5) * Math.PI) / 2];
      // The quadrant comes from bits that a uniform value leaves out.
      const [smaller, larger] = [Math.abs(z[at]), Math.abs(z[at + 1])].sort((a, b) => a - b);
      expect(larger).toBeCloseTo(radius * Math.cos(angle), 14);
      expect(smaller).toBeCloseTo(radius * Math.abs(Math.sin(angle)), 14);
    }
  });

  test('gives one stream on every binary and thread count, in this release and the next', () => {
    const rng = new Rng(2024);
    const hash = createHash('sha256');
    hash.update(uniform(COUNT, { rng, low: -0.3, high: 0.9 }).data);
    hash.update(normal(COUNT, { rng, mean: 0.1, std: 0.7, dtype: 'float64' }).data);
    hash.update(randint(-5, 1000, COUNT, { rng }).data);
    hash.update(permutation(1000, { rng }).data);
    hash.update(categorical(normal([100, 50], { rng }), { rng, samples: 10 }).data);
    expect(hash.digest('hex').slice(0, 16)).toBe('a4858b73800fefcc');
  });

  test('goes on from a saved state, and a failed call does not move it', () => {
    const rng = new Rng(-1);
    const first = normal(4, { rng }).toArray();
    const restored = new Rng(JSON.parse(JSON.stringify(rng.state)));
    expectError(() => normal(-4, { rng }), 'SHAPE');
    const second = normal(4, { rng }).toArray();
    expect(second).not.toEqual(first);
    expect(normal(4, { rng: restored }).toArray()).toEqual(second);
    expect(uniform(4).toArray()).not.toEqual(uniform(4).toArray());
    for (const seed of [0.5, '1', null, { seed: 1 }]) expectError(() => new Rng(seed), 'ARGUMENT');
    expectError(() => uniform(1, { rng: 7 }), 'ARGUMENT', /must be an Rng/);
  });
});

test.each(FLOAT_DTYPES)('uniform %s is even, and rounding keeps it within its range', (dtype) => {
  const eighths = [...uniform(COUNT, seeded({ dtype, high: 8 })).toTypedArray()].map((x) => Math.floor(x));
  expectFrequencies(eighths, even(8));
  const values = uniform(COUNT, seeded({ dtype, low: 100.1, high: 103 })).toTypedArray();
  expect(values.every((x) => x >= 100.1 && x < 103)).toBe(true);
  expect(uniform([], { dtype, low: 2, high: 2 }).item()).toBe(2);
});

test('normal has the right mass in each band, and independent neighbours', () => {
  const values = [...normal(COUNT, seeded({ mean: 3, std: 2 })).data].map((x) => (x - 3) / 2);
  const bands = values.map((x) => Math.min(Math.max(Math.floor(x) + 4, 0), 7));
  const half = [0.00135, 0.0214, 0.135905, 0.341345];
  expectFrequencies(bands, [...half, ...half.toReversed()]);
  const sector = (_, pair) => Math.floor((Math.atan2(values[2 * pair], values[2 * pair + 1]) / Math.PI + 1) * 8);
  expectFrequencies(Array.from({ length: COUNT / 2 }, sector), even(16));
});

test('randint is even over any range that the dtype holds', () => {
  expectFrequencies([...randint(-3, 4, COUNT, seeded()).add(3).data], even(7));
  expectFrequencies([...randint(0, 256, COUNT, seeded({ dtype: 'uint8' })).data], even(256));
  // A plain remainder would give the first third twice its share.
  const thirds = [...randint(0n, 3n << 62n, 9000, seeded({ dtype: 'uint64' })).data].map((x) => Number(x >> 62n));
  expectFrequencies(thirds, even(3));
  const signs = [...randint(-(2n ** 63n), 2n ** 63n, 9000, seeded({ dtype: 'int64' })).data].map((x) => Number(x < 0));
  expectFrequencies(signs, even(2));
  expect(randint(2n ** 60n, 2n ** 60n + 1n, [], { dtype: 'int64' }).item()).toBe(2n ** 60n);
});

test('permutation gives every order equally often, and shuffles whole rows', () => {
  const rng = new Rng(7);
  const orders = ['012', '021', '102', '120', '201', '210'];
  const drawn = Array.from({ length: 3000 }, () => orders.indexOf(permutation(3, { rng }).data.join('')));
  expectFrequencies(drawn, even(6));
  const rows = counting([20, 2]);
  expect(permutation(rows, seeded()).toArray()).toEqual(rows.take(permutation(20, seeded()), 0).toArray());
  expect(permutation(0).shape).toEqual([0]);
});

test('categorical follows the softmax of each row', () => {
  const probabilities = [
    [0, 0.1, 0.6, 0.3, 0],
    [0.5, 0, 0, 0.25, 0.25],
  ];
  const logits = tensor(probabilities.map((row) => row.map((p) => Math.log(p) + 1000)));
  const drawn = categorical(logits, seeded({ samples: 20_000 })).toArray();
  drawn.forEach((row, index) => expectFrequencies(row, probabilities[index]));
  expect(categorical(logits).shape).toEqual([2]);
});

test('arguments that give no distribution are refused', () => {
  expectError(() => uniform(1, { low: 2 }), 'ARGUMENT');
  expectError(() => uniform(1, { high: Infinity }), 'ARGUMENT');
  expectError(() => uniform(1, { dtype: 'int32' }), 'DTYPE');
  expectError(() => normal(1, { std: -1 }), 'ARGUMENT');
  expectError(() => randint(3, 3), 'ARGUMENT');
  expectError(() => randint(0, 1.5), 'ARGUMENT');
  expectError(() => randint(0, 257, 1, { dtype: 'uint8' }), 'DTYPE');
  expectError(() => permutation(tensor(1)), 'SHAPE');
  for (const row of [[0, NaN], [0, Infinity], [-Infinity], []]) expectError(() => categorical(tensor(row)), 'ARGUMENT');
  expectError(() => categorical(zeros(2), { samples: -1 }), 'SHAPE');
});
