// Sizes below, on and above the edges of vectors, stretches, stages and tasks, against naive loops.
// numpy.test.cjs covers dtypes and special values, at small sizes.
const { arange, full, fuse, ones, tensor, tidy, zeros } = require('flattensor');

const { expectClose, expectError, seededValues } = require('../../support/checks/expect.cjs');
const { sizeOf } = require('../../support/checks/naive.cjs');
const { inLayout } = require('../../support/numpy/values.cjs');

// Looking a global up is slow inside Jest.
const { abs, exp, log, max, min, round } = Math;

const sum = (line) => line.reduce((total, value) => total + value, 0);
const highest = (line) => line.reduce((best, value) => max(best, value));
const lowest = (line) => line.reduce((best, value) => min(best, value));
const logsumexp = (line) => log(sum(line.map((value) => exp(value))));

const NAIVE = {
  sum,
  max: highest,
  nanmin: lowest,
  argmax: (line) => line.indexOf(highest(line)),
  argmin: (line) => line.indexOf(lowest(line)),
  countNonzero: (line) => line.filter((value) => value !== 0).length,
  var: (line) => sum(line.map((value) => value * value)) / line.length - (sum(line) / line.length) ** 2,
  logsumexp,
};

/** Eighths from -4 to 4: sums are exact, and extremes are tied. */
const valuesFor = (shape) =>
  Array.from(seededValues(sizeOf(shape), shape.length), (value) => round(value * 32) / 8 + 0);

/** For each result of a reduction, the places of its elements. */
function linesOf(shape, axes) {
  const places = (chosen) =>
    shape.reduce(
      (starts, size, axis) => {
        if (axes.includes(axis) !== chosen) return starts;
        const stride = sizeOf(shape.slice(axis + 1));
        return starts.flatMap((start) => Array.from({ length: size }, (_, index) => start + index * stride));
      },
      [0],
    );
  const offsets = places(true);
  return places(false).map((start) => offsets.map((offset) => start + offset));
}

const LAYOUTS = ['contiguous', 'transposed', 'stepped', 'reversed'];
const MATRIX_AXES = [[0], [1], [0, 1]];

// prettier-ignore
const SHAPES = [
  [7, 23], [8, 24], [9, 25], [15, 17], [16, 63], [33, 64], [3, 511], [2, 513], [2049, 3], [9, 2047], [5, 2048], [19, 2051],
  [3, 16385], [300, 500], [70001, 2], [5, 70, 3, 66],
];

test.each(SHAPES.map((shape) => [shape]))('reductions of %j', (shape) => {
  const values = valuesFor(shape);
  const variants = [
    ...LAYOUTS.map((layout) => ['float32', layout]),
    ['float64', 'contiguous'],
    ['float16', 'transposed'],
  ];
  tidy(() => {
    const tensors = variants.map(([dtype, layout]) => inLayout({ dtype, shape, values }, layout));
    for (const axes of shape.length === 2 ? MATRIX_AXES : [[0, 2], [1, 3], [1, 2], [2], [0, 1, 3]]) {
      const lines = linesOf(shape, axes).map((line) => line.map((place) => values[place]));
      for (const [name, naive] of Object.entries(NAIVE)) {
        const expected = lines.map(naive);
        const isRounded = name === 'var' || name === 'logsumexp';
        for (const x of tensors) {
          const result = x[name](axes);
          const rtol = result.dtype === 'float16' ? 1e-3 : isRounded ? 1e-6 : 0;
          expectClose(result.toTypedArray(), expected, { rtol, atol: isRounded ? 1e-6 : 0 });
        }
      }
    }
  });
});

// prettier-ignore
const ROWS = [[1, 1], [5, 3], [4, 47], [7, 48], [3, 49], [2, 63], [2, 512], [3, 1026], [1030, 5], [90, 1100], [2, 9, 6]];

test.each(ROWS.map((shape) => [shape]))('scans and softmax of %j', (shape) => {
  const values = valuesFor(shape);
  tidy(() => {
    const tensors = ['contiguous', 'transposed'].map((layout) => inLayout({ dtype: 'float32', shape, values }, layout));
    for (const axis of shape.keys()) {
      const [sums, logs] = [[...values], [...values]];
      for (const line of linesOf(shape, [axis])) {
        const shift = logsumexp(line.map((place) => values[place]));
        let total = 0;
        for (const place of line) [sums[place], logs[place]] = [(total += values[place]), values[place] - shift];
      }
      for (const x of tensors) {
        expectClose(x.cumsum(axis).toTypedArray(), sums, { rtol: 0, atol: 0 });
        expectClose(x.softmax(axis).toTypedArray(), logs.map(exp), { rtol: 1.5e-6, atol: 0 });
        expectClose(x.logSoftmax(axis).toTypedArray(), logs, { rtol: 2e-7, atol: 4e-7 });
      }
    }
  });
});

test.each([3, 48, 301])('logSoftmax keeps a log-probability near zero among %i, with one peak or two', (length) => {
  for (const [dtype, gap] of Object.entries({ float32: 25, float64: 45 })) {
    const rowWith = (...peaks) => Array.from({ length }, (_, place) => (peaks.includes(place) ? 2 : 2 - gap));
    const logs = tidy(() =>
      tensor([rowWith(1), rowWith(1, length - 1)], { dtype })
        .logSoftmax()
        .slice(':', 1)
        .toArray(),
    );
    const expected = [1, 2].map((peaks) => -Math.log1p(peaks - 1 + (length - peaks) * exp(-gap)));
    expectClose(logs, expected, { rtol: 1e-5, atol: 0 });
  }
});

test('a lone extreme or NaN is found anywhere in a long line', () => {
  tidy(() => {
    const x = zeros([600, 500]);
    for (const [row, column] of [
      [0, 0],
      [32, 384],
      [299, 499],
      [300, 0],
      [599, 499],
    ]) {
      for (const value of [1, NaN]) {
        x.set([row, column], value);
        expect([x.max().item(), x.argmax().item(), x.T.argmax().item(), x.flip().argmax().item()]).toEqual([
          value,
          row * 500 + column,
          column * 600 + row,
          299_999 - row * 500 - column,
        ]);
        expect([x.nanmax().item(), x.nansum().item()]).toEqual([value || 0, value || 0]);
      }
      x.set([row, column], 0);
    }
  });
});

test('long sums of integers are exact', () => {
  tidy(() => {
    expect(full([1_000_003], 65535, { dtype: 'uint16' }).sum().item()).toBe(65535n * 1_000_003n);
    expect(full([100_001, 9], -32767, { dtype: 'int16' }).sum(0).get(8)).toBe(-32767n * 100_001n);
    expect(
      full([300_000], 2n ** 44n + 1n)
        .sum()
        .item(),
    ).toBe((2n ** 44n + 1n) * 300_000n);
    expect(
      ones([], { dtype: 'bool' })
        .broadcastTo([2 ** 24 + 3])
        .countNonzero()
        .item(),
    ).toBe(2 ** 24 + 3);
    expect(
      arange(300_000n)
        .add(2n ** 62n)
        .argmax()
        .item(),
    ).toBe(299_999);
  });
});

test('error does not grow with the length', () => {
  tidy(() => {
    expect(abs(full([1e6], 0.1).cumsum().get(-1) - 1e5)).toBeLessThan(0.01);
    expect(full([1e5], 0.5, { dtype: 'float16' }).mean().item()).toBe(0.5);
    expectClose([arange(1e6).mod(2).add(1e6).var().item()], [0.25]);
    expectClose([full([1e6], 2).softmax().get(5)], [1e-6], { rtol: 2e-7, atol: 0 });
    expectClose(
      [
        full([1e6], 1 + 2 ** -23)
          .prod()
          .item(),
      ],
      [(1 + 2 ** -23) ** 1e6],
      { rtol: 2e-7 },
    );
  });
});

test.each(['float32', 'float64'])('a product of %s keeps its digits when every other factor is small', (dtype) => {
  for (const pair of [
    [0.1, 8],
    [8, 0.1],
    [-0.001, 700],
  ]) {
    // The small factors alone pass through the subnormal numbers to zero, before the large ones overflow.
    for (const pairs of pair.includes(8) ? [310, 320, 330, 341] : [104, 107, 108]) {
      tidy(() => {
        const line = tensor(pair, { dtype }).tile([pairs]);
        const expected = line.toArray().reduce((product, factor) => product * factor);
        expect(line.prod().item() / expected).toBeCloseTo(1, dtype === 'float32' ? 6 : 12);
        expect(Math.abs(line.clone().set([7], 0).prod().item())).toBe(0);
      });
    }
  }
});

test.each(['float32', 'float64'])('a product of %s overflows only if its result does', (dtype) => {
  tidy(() => {
    const seesaw = (pairs) => tensor([8, 0.125], { dtype }).tile([pairs]);
    const counting = arange(5000, { dtype });
    const lines = [counting, counting.flip(), counting.add(1).neg().slice('1:'), seesaw(350), seesaw(200_000)];
    expect(lines.map((line) => line.prod().item())).toEqual([0, 0, -Infinity, 1, 1]);
    expect([NaN, Infinity].map((odd) => counting.clone().set([9], odd).prod().item())).toEqual([NaN, NaN]);

    const block = seesaw(6000).reshape([2, 3, 2000]);
    block.set([1, 2, 5], 0.625);
    expect(block.prod([0, 2]).toArray()).toEqual([1, 1, 5]);
    expect(fuse((x) => x.neg().transpose().prod(0))(block).toArray()).toEqual([
      [1, 1],
      [1, 1],
      [1, 5],
    ]);
  });
});

test('out may overlap the input', () => {
  tidy(() => {
    const x = tensor([
      [1, 2],
      [3, 4],
    ]);
    x.sum(0, { out: x.slice(1) });
    x.cumsum(1, { out: x.flip() });
    expect(x.toArray()).toEqual([
      [10, 4],
      [3, 1],
    ]);
  });
});

test('bad arguments are named', () => {
  expectError(() => zeros([2, 3]).sum(2), 'SHAPE', /^sum: axis 2/);
  expectError(
    () => zeros([2, 0]).max(1),
    'SHAPE',
    /^max: needs at least one element, but axes \[1\] of shape \[2, 0\]/,
  );
  expectError(() => zeros([2]).mean(0, { keepDims: true }), 'ARGUMENT', /unknown option .keepDims/);
  expectError(() => zeros([2]).diff(-1), 'ARGUMENT', /n must not be negative/);
  expectError(
    () =>
      zeros([])
        .broadcastTo([2 ** 31])
        .argmax(),
    'LIMIT',
    /int32/,
  );
});

test.each([
  ['float32', [2 ** -147, 2 ** -80, 2 ** -70, 1, 0, 2 ** 70, 2 ** 125]],
  ['float64', [2 ** -1072, 2 ** -600, 2 ** -530, 1, 0, 2 ** 520, 2 ** 1021]],
])('the norm in %s is right where its squares leave the range', (dtype, scales) => {
  const rows = tensor(
    scales.map((scale) => [3 * scale, 0, -4 * scale]),
    { dtype },
  );
  const lengths = scales.map((scale) => 5 * scale);
  expect(rows.norm(1).toArray()).toEqual(lengths);
  expect(rows.T.clone().norm(0, { keepdims: true }).toArray()).toEqual([lengths]);
  expect(
    tensor(
      [
        [Infinity, 1],
        [NaN, Infinity],
      ],
      { dtype },
    )
      .norm(1)
      .toArray(),
  ).toEqual([Infinity, NaN]);
});
