// Long rows against the engine's own stable sort. numpy.test.cjs covers dtypes and special values, at small sizes.
const { arange, tensor, tidy, zeros } = require('flattensor');

const { expectError, seededValues } = require('../../support/checks/expect.cjs');

const { round } = Math;

const MAKERS = {
  float32: (value) => value,
  float64: (value) => value ** 3 * 1e200,
  int8: (value) => round(value * 100) + 0,
  int64: (value) => BigInt(round(value * 1000)) << 45n,
  string: (value) => String(round(value * 1000)),
};

const orderOf = (row, sign) => [...row.keys()].sort((a, b) => sign * ((row[a] > row[b]) - (row[a] < row[b])));

describe.each(Object.keys(MAKERS))('%s', (dtype) => {
  test.each([1, 2, 5, 32, 63, 64, 65, 257, 5000])('rows of %i', (length) => {
    const rows = [1, 2, 3].map((seed) => Array.from(seededValues(length, seed), MAKERS[dtype]));
    const [rising, falling] = [1, -1].map((sign) => rows.map((row) => orderOf(row, sign)));
    tidy(() => {
      const x = tensor(rows, { dtype });
      expect(x.argsort().toArray()).toEqual(rising);
      expect(x.T.argsort(0, { descending: true }).T.toArray()).toEqual(falling);
      for (const k of [1, length >> 4, length >> 2, (length >> 2) + 1, length]) {
        expect(x.topk(k).indices.toArray()).toEqual(falling.map((order) => order.slice(0, k)));
      }
      const sorted = rising[0].map((index) => rows[0][index]);
      const places = x.slice(0).sort().searchsorted(x.slice(0)).toArray();
      expect(places.slice(0, 300)).toEqual(rows[0].slice(0, 300).map((value) => sorted.indexOf(value)));
    });
  });
});

const ORDERS = {
  rising: (at) => at,
  falling: (at) => -at,
  'rising, then falling': (at) => -Math.abs(at - 2200),
  sawtooth: (at) => at % 97,
  'rising in steps': (at) => at >> 7,
  equal: () => 7,
  // Nothing can pass the least and the greatest integer.
  extreme: (at) => [-(2 ** 31), 0, 2 ** 31 - 1][at % 3],
};

test.each(Object.keys(ORDERS))('topk of a row that is %s keeps the first of equal values', (order) => {
  const row = Array.from({ length: 3000 }, (_, at) => ORDERS[order](at) + 0);
  for (const largest of [true, false]) {
    const expected = orderOf(row, largest ? -1 : 1);
    for (const dtype of ['int32', 'float64']) {
      for (const k of [1, 2, 16, 17, 100, 749, 750, 751, 2999]) {
        const found = tidy(() => tensor(row, { dtype }).topk(k, 0, { largest }).indices.toArray());
        expect(found).toEqual(expected.slice(0, k));
      }
    }
  }
});

test('topk of a row that keeps rising', () => {
  tidy(() => expect(arange(50_000).topk(3).values.toArray()).toEqual([49_999, 49_998, 49_997]));
});

test('both zeros tie, and NaN is greatest whatever its sign', () => {
  tidy(() => {
    const x = tensor([0, NaN, -0, Infinity, 0, NaN]).copysign(tensor([1, -1, -1, 1, 1, 1]));
    expect(x.argsort().toArray()).toEqual([0, 2, 4, 3, 1, 5]);
    expect(x.uniqueCounts().counts.toArray()).toEqual([3, 1, 2]);
  });
});

test('histogram counts no infinity inside a finite range', () => {
  const values = [-Infinity, -1, 1, 2, Infinity];
  const range = [-1e300, 1e300];
  for (const bins of [1, 2, 4]) {
    expectError(() => tensor(values).histogram(bins, { range }), 'ARGUMENT', /float32 cannot hold the range/);
  }
  expect(tensor(values, { dtype: 'float64' }).histogram(4, { range }).counts.toArray()).toEqual([0, 1, 2, 0]);
  expect(
    tensor(values)
      .histogram(1, { range: [-3e38, 3e38] })
      .counts.toArray(),
  ).toEqual([3]);
});

test('bad arguments are named', () => {
  expectError(() => zeros([3]).topk(4), 'ARGUMENT', /^topk: k must be from 0 to 3/);
  expectError(() => zeros([3]).searchsorted(1, { side: 'up' }), 'ARGUMENT', /side must be/);
  expectError(() => zeros([3]).quantile(50), 'ARGUMENT', /q must be from 0 to 1, got 50/);
  expectError(() => zeros([3]).quantile(0.5, 0, { method: 'cubic' }), 'ARGUMENT', /method must be/);
  expectError(() => zeros([3]).bincount(), 'DTYPE', /needs integers, got float32/);
  expectError(() => tensor([1n, -2n]).bincount(), 'ARGUMENT', /got -2/);
  expectError(() => tensor([1, NaN]).histogram(), 'ARGUMENT', /range must be finite/);
  expectError(() => zeros([3]).histogram(0), 'ARGUMENT', /bins must be at least 1/);
  expectError(() => zeros([3]).histogram(tensor([2, 1])), 'ARGUMENT', /rising order/);
});
