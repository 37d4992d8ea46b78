// No dtype that the package chooses may merge values, or wrap what the caller's `out` could hold.
const { arange, fromImageData, linspace, tensor, tidy, zeros } = require('flattensor');
const { interpolate, maxPool2d } = require('flattensor/nn');

const { expectError } = require('../../support/checks/expect.cjs');

const read = (make) => tidy(() => make().toArray());
const TIMES = [1700000001, 1700000008, 1700000015];

describe.each(['int32', 'uint32', 'int64', 'uint64'])('%s timestamps', (dtype) => {
  const times = () => tensor(TIMES, { dtype });

  test('have an exact median, mean and quantile', () => {
    expect([(x) => x.median(), (x) => x.mean(), (x) => x.quantile(0.25)].map((of) => read(() => of(times())))).toEqual([
      1700000008, 1700000008, 1700000004.5,
    ]);
  });

  test('are found in a list', () => {
    expect(read(() => times().isin([1700000008, 1700000015.5, -1, 2 ** 70]))).toEqual([false, true, false]);
  });

  test('are told apart by a fraction, and by bins', () => {
    expect(read(() => times().gt(1700000007.5))).toEqual([false, true, true]);
    expect(read(() => times().searchsorted(1700000008.5))).toBe(2);
    expect(tidy(() => Object.values(times().histogram(2)).map((each) => each.toArray()))).toEqual([[1, 2], TIMES]);
  });
});

test("isin reads a list in the tensor's dtype", () => {
  expect(read(() => tensor([2n ** 62n, 2n ** 62n + 1n]).isin([2n ** 62n + 1n]))).toEqual([false, true]);
  expect(read(() => tensor([0.1, 0, Infinity]).isin([0.1, 1e-60, 1e60]))).toEqual([true, false, false]);
  expect(read(() => tensor(new Uint8Array([44, 3])).isin(Int32Array.of(300, 3)))).toEqual([false, true]);
  expect(read(() => tensor(['a', 'b']).isin(['b']))).toEqual([false, true]);
  expect(read(() => tensor([1]).isin([]))).toEqual([false]);
});

test('a range that float32 cannot resolve asks for a dtype', () => {
  expectError(() => arange(16777215, 16777220), 'DTYPE', /pass a dtype, such as 'int64'/);
  expectError(() => arange(-1e6, -1e6 + 1, 0.01), 'DTYPE', /such as 'float64'/);
  expectError(() => linspace(1.7e9, 1.7e9 + 60, 61), 'DTYPE', /pass a dtype/);
  expect(read(() => arange(16777215, 16777218, { dtype: 'int32' }))).toEqual([16777215, 16777216, 16777217]);
  expect(read(() => arange(16777215, 16777217))).toEqual([16777215, 16777216]);
  expect(read(() => arange(0, 4e9, 2e9))).toEqual([0, 2e9]);
});

test.each([
  ['matmul', 'int8', 'int32', [1], (x, out) => x.reshape([1, 2]).matmul(x, { out }), [20000]],
  ['matmul', 'uint8', 'float32', [], (x, out) => x.matmul(x, { out }), 20000],
  ['add', 'int8', 'int16', [2], (x, out) => x.add(x, { out }), [200, 200]],
  ['neg', 'uint8', 'int32', [2], (x, out) => x.neg({ out }), [-100, -100]],
  ['pow', 'float16', 'float32', [2], (x, out) => x.pow(3, { out }), [1e6, 1e6]],
  ['div', 'float32', 'float64', [2], (x, out) => x.div(3, { out }), [100 / 3, 100 / 3]],
  ['sum', 'float16', 'float32', [], (x, out) => x.mul(512).sum(null, { out }), 102400],
])('%s of %s into a wider %s is computed in that', (_, dtype, wider, shape, run, expected) => {
  expect(read(() => run(tensor([100, 100], { dtype }), zeros(shape, { dtype: wider })))).toEqual(expected);
});

describe('a picture that is resized with every default', () => {
  const data = Uint8ClampedArray.from({ length: 4 * 4 * 4 }, (_, at) => [10, 100, 200, 255][at % 4]);
  const through = (resize) =>
    tidy(() => {
      const planes = fromImageData({ data, width: 4, height: 4 }).transpose([2, 0, 1]).expandDims(0);
      return [...resize(planes).squeeze(0).transpose([1, 2, 0]).toImageData().data];
    });

  test.each([undefined, 'nearest-exact', 'bilinear', 'bicubic', 'area'])('keeps its colour in mode %s', (mode) => {
    expect(through((x) => interpolate(x, { size: 2, mode }))).toEqual([...data.subarray(0, 16)]);
    expect(through((x) => interpolate(x, { size: 4, mode }))).toEqual([...data]);
  });

  test('keeps it through maxPool2d', () => {
    expect(through((x) => maxPool2d(x, 2))).toEqual([...data.subarray(0, 16)]);
  });

  test('is rounded, and clipped where it overshoots', () => {
    const edge = (mode) =>
      read(() => interpolate(tensor(Uint8Array.of(0, 255), { shape: [1, 1, 1, 2] }), { size: [1, 4], mode }).flatten());
    expect([edge('bilinear'), edge('bicubic')]).toEqual([
      [0, 64, 191, 255],
      [0, 58, 197, 255],
    ]);
  });
});
