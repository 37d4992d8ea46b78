// What the case table's small, moderate inputs cannot show.
const { grad, noGrad, normal, Rng, stack, tensor, zeros } = require('flattensor');

const { expectClose, expectError, seededValues } = require('../../support/checks/expect.cjs');
const { expectRightGradients } = require('../../support/checks/gradient-check.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const doubles = (values) => tensor(values, { dtype: 'float64' });
const random = (shape, seed, dtype = 'float64') => normal(shape, { rng: new Rng(seed), dtype });

describe('cov and corrcoef', () => {
  test.each([
    ['float32', 2 ** 23],
    ['int32', 2 ** 30],
    ['float64', 2 ** 52],
  ])('lose nothing in %s to a mean of %i', (dtype, mean) => {
    const x = tensor([0, 1, 3, 1, 0, 1], { dtype, shape: [2, 3] }).add(mean);
    const tolerance = { rtol: dtype === 'float64' ? 1e-14 : 1e-7, atol: 0 };
    expectClose(x.cov().data, [7 / 3, 1 / 6, 1 / 6, 1 / 3], tolerance);
    expectClose([x.corrcoef().get(0, 1)], [0.5 / Math.sqrt(7)], tolerance);
  });

  test('a constant has no variance and no correlation', () => {
    const x = stack([doubles([0.1, 0.1, 0.1]), doubles([1, 2, 4])]);
    expect([x.cov().get(0, 0), x.corrcoef().get(0, 1)]).toEqual([0, NaN]);
  });

  test('refuse weights that make no sense', () => {
    const x = tensor([1, 2, 4]);
    expectError(() => x.cov({ aweights: [1, -1, 1] }), 'ARGUMENT', /^cov: weights must be at least 0/);
    expectError(() => x.cov({ fweights: [1, 0.5, 1] }), 'ARGUMENT', /whole numbers/);
    expectError(() => x.cov({ fweights: [0, 0, 0] }), 'ARGUMENT', /sum to zero/);
    expectError(() => x.cov({ fweights: [1] }), 'SHAPE', /each of 3 observations/);
    expectError(() => zeros([1, 2, 3]).corrcoef(), 'SHAPE', /^corrcoef: /);
  });
});

test('average refuses weights that sum to zero or do not fit, and reads a list in full', () => {
  const x = tensor([1, 2, 3, 4], { dtype: 'uint8', shape: [2, 2] });
  expectError(() => x.average(0, { weights: [1, -1] }), 'ARGUMENT', /^average: the weights sum to zero/);
  expectError(() => x.average(null, { weights: [1, 1] }), 'SHAPE');
  expectError(() => x.average(1, { weights: [1] }), 'SHAPE');
  expectError(() => x.average(1n, { weights: [1, 1] }), 'ARGUMENT', /axis must be/);
  expect(x.average(0, { weights: [300, 100] }).toArray()).toEqual([1.5, 2.5]);
  const half = x.astype('float16').average(1, { weights: [1e5, 3e5] });
  expect([half.dtype, half.toArray()]).toEqual(['float16', [1.75, 3.75]]);
});

describe('interp', () => {
  test('gives each knot its own value, and a repeated one its last', () => {
    const [xp, fp] = [
      [0.1, 0.3, 0.3, 0.7],
      [1e20, 0.1, 0.2, 0.3],
    ];
    const ends = { left: NaN, right: NaN };
    expect(doubles(xp).interp(xp, fp, ends).toArray()).toEqual([1e20, 0.2, 0.2, 0.3]);
    expect(tensor(xp).interp(xp, fp, ends).toArray()).toEqual([1e20, 0.2, 0.2, 0.3].map(Math.fround));
  });

  test('follows NumPy at infinities and NaN', () => {
    const x = doubles([-Infinity, 0, 0.5, 1, 1.5, 2, 2.5, Infinity, NaN]);
    const I = Infinity;
    expect(x.interp([0, 1, 2, 3], [1, I, I, -I]).toArray()).toEqual([1, 1, I, I, I, I, NaN, -I, NaN]);
    expect(x.interp([-I, 1, 2, I], [5, 1, 3, 7]).toArray()).toEqual([5, 1, 1, 1, 2, 3, 3, 7, NaN]);
  });

  test('keeps large integers apart', () => {
    const times = tensor([1_700_000_000_001n]);
    expect(times.interp([1_700_000_000_000, 1_700_000_000_004], tensor([0, 1])).item()).toBe(0.25);
  });

  test('has gradients for the knots too', () => {
    const leaves = [
      [-1, 0.3, 1.2, 2.9, 4],
      [0, 1, 3],
      [2, -1, 5],
    ].map((values) => tensor(values, { dtype: 'float64', requiresGrad: true }));
    expectRightGradients(leaves, () => [leaves[0].interp(leaves[1], leaves[2])]);
  });

  test('refuses knots that are out of order or do not fit', () => {
    const x = tensor([1]);
    for (const xp of [[1, 0], [0, NaN], [NaN]]) expectError(() => x.interp(xp, xp), 'ARGUMENT', /^interp: xp must be/);
    for (const xp of [[], [0], [[0, 1]]]) expectError(() => x.interp(xp, [0, 1]), 'SHAPE');
    expectError(() => x.interp([0], [0], { period: 0 }), 'ARGUMENT', /period/);
  });
});

describe('convolve', () => {
  test('is exact for 64-bit integers, across the edges of its chunks', () => {
    const [a, b] = [900, 300].map((length) =>
      Array.from(seededValues(length), (x) => BigInt(Math.round(x * 2 ** 24)) * 9n),
    );
    const expected = new Array(a.length + b.length - 1).fill(0n);
    a.forEach((x, i) => b.forEach((y, j) => (expected[i + j] += x * y)));
    expect(tensor(b).convolve(a).toArray()).toEqual(expected);
  });

  test('spreads a NaN no further than it reaches', () => {
    expect(tensor([1, 2, 3]).convolve([1, NaN]).toArray()).toEqual([1, NaN, NaN, NaN]);
    expect(tensor([1, NaN, 3, 4]).convolve([1, 1]).toArray()).toEqual([1, NaN, NaN, 7, 4]);
  });
});

describe('cdist', () => {
  const naive = (a, b) =>
    a.toArray().flatMap((p) => b.toArray().map((q) => Math.hypot(...p.map((x, at) => x - q[at]))));

  test.each([
    ['float32', 1e-3, 2e-7],
    ['float64', 1e-9, 1e-13],
  ])('keeps the digits of near %s points in far clusters, and gives exact zeros', (dtype, spread, rtol) => {
    const centres = random([3, 1, 40], 1, dtype).mul(1000);
    const points = centres.add(random([3, 12, 40], 2, dtype).mul(spread)).reshape([36, 40]);
    const expected = naive(points, points);
    expectClose(points.cdist(points).data, expected, { rtol, atol: 0 });
    const batch = stack([points.mul(2), points]);
    expectClose(batch.cdist(points).slice(1).toTypedArray(), expected, { rtol, atol: 0 });
  });

  test('keeps a value that is not finite to its own point', () => {
    const [a, b] = [random([10, 12], 1), random([11, 12], 2)];
    a.set([3, 0], Infinity).set([4, 1], 1e200);
    b.set([0, 5], NaN);
    const found = a.cdist(b).toArray();
    expect([found[3][1], found[0][0]]).toEqual([Infinity, NaN]);
    expectClose(found[0].slice(1), naive(a, b).slice(1, 11), { rtol: 1e-14 });
  });

  test.each([0.5, 1, 2, Infinity])('of order %d has the gradient of a norm, also in chunks and at distance 0', (p) => {
    const size = p === 0.5 ? 12 : 90;
    const x = stack([random([size, 20], 1), random([size, 20], 2).mul(1e-3).add(50)]).reshape([-1, 20]);
    const weights = random([2 * size, 2 * size], 3);
    const found = grad((t) => t.cdist(t, { p }).mul(weights).sum())(x);
    const expected = grad((t) => t.expandDims(1).sub(t).norm(-1, { ord: p }).mul(weights).sum())(x);
    expect(noGrad(() => found.isfinite().all().item())).toBe(true);
    expectClose(found.data, expected.data, { rtol: 1e-10, atol: 1e-10 });
  });

  test('has the same distances and gradients across the chunks of a matrix product', () => {
    const [a, b] = [random([1100, 9], 1), random([300, 9], 2)];
    a.slice('800:').copyFrom(b);
    const direct = ([x, y]) => x.expandDims(1).sub(y).norm(-1);
    expect(
      a
        .cdist(b)
        .allclose(direct([a, b]), { rtol: 1e-13, atol: 0 })
        .item(),
    ).toBe(true);
    const [found, expected] = [([x, y]) => x.cdist(y), direct].map((fn) =>
      grad((pair) => fn(pair).sin().sum())([a, b]),
    );
    for (const side of [0, 1]) expectClose(found[side].data, expected[side].data, { rtol: 1e-10, atol: 1e-10 });
  });

  test('takes empty sets, and refuses what does not fit', () => {
    expect([zeros([0, 3]).cdist(zeros([2, 3])).shape, zeros([2, 3]).cdist(zeros([0, 3])).shape]).toEqual([
      [0, 2],
      [2, 0],
    ]);
    expect(
      zeros([1, 0])
        .cdist(zeros([2, 0]))
        .toArray(),
    ).toEqual([[0, 0]]);
    expectError(() => zeros([2, 3]).cdist(zeros([2, 1])), 'SHAPE', /^cdist: .*\[2, 3\] and \[2, 1\]/);
    expectError(() => zeros([2, 3]).cdist(zeros([2, 3]), { p: -1 }), 'ARGUMENT');
  });
});

test('cdist and convolve, with their gradients, fit in memory that could not hold every term', () => {
  const sums = inFreshProcess(async ({ grad, ones, tidy }, start) => {
    await start({ maxMemory: 32 * 2 ** 20 });
    const points = ones([200, 256]);
    return [
      ...[1, 2].map((p) =>
        tidy(() =>
          grad((x) => x.cdist(points, { p }).sum())(points)
            .sum()
            .item(),
        ),
      ),
      ...['float32', 'int32'].map((dtype) =>
        tidy(() =>
          Number(
            ones([40_000], { dtype })
              .convolve(ones([400], { dtype }))
              .sum()
              .item(),
          ),
        ),
      ),
    ];
  });
  expect(sums).toEqual([0, 0, 16e6, 16e6]);
});
