// Faults that users of other tensor libraries have reported, each with its right value.
const { arange, full, tensor, tidy, zeros } = require('flattensor');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');

const ints = (values) => tensor(values, { dtype: 'int32' });
const read = (make) => tidy(() => make().toArray());

test.each([
  ['a vector', () => full([1e6], 0.1).sum()],
  ['columns', () => full([1e6, 2], 0.1).sum(0)],
  ['wide columns', () => full([1e6, 17], 0.1).sum(0)],
  ['rows', () => full([2, 1e6], 0.1).sum(1)],
  ['a step', () => full([3e6], 0.1).slice('::-3').sum()],
  ['a transpose', () => full([1000, 1000], 0.1).T.sum()],
  ['outer and inner axes', () => full([5e5, 3, 2], 0.1).sum([0, 2])],
  ['a broadcast', () => full([16], 0.1).broadcastTo([1e6, 16]).sum(0)],
])('a million float32 tenths sum to 100000 over %s', (_, make) => {
  const sums = [read(make)].flat();
  expectClose(
    sums,
    sums.map(() => 1e5),
    { rtol: 0, atol: 0.1 },
  );
});

test.each([0, 50, 99])('a NaN at %i is the maximum', (index) => {
  expect(read(() => arange(100).set(index, NaN).max())).toBeNaN();
  expect(read(() => arange(100).set(index, NaN).argmax())).toBe(index);
});

test('argmax gives the first of a tie', () => {
  expect(read(() => tensor([1, 3, 3]).argmax())).toBe(1);
});

test('pow of negative bases, and of one', () => {
  expect(read(() => tensor([-4, -2, 1]).pow(tensor([1.5, 3, NaN])))).toEqual([NaN, -8, 1]);
});

test('integer division rounds down and never traps', () => {
  expect(read(() => ints([-7, 7, -(2 ** 31)]).floorDiv(ints([2, 0, -1])))).toEqual([-4, 0, -(2 ** 31)]);
  expect(read(() => ints([-7, 7, 7, -(2 ** 31)]).mod(ints([3, -3, 0, -1])))).toEqual([2, -2, 0, 0]);
  expect(read(() => tensor(-(2n ** 63n)).floorDiv(-1))).toBe(-(2n ** 63n));
});

test.each(['float16', 'float32', 'float64'])('%s softmax of large values, on any axis', (dtype) => {
  const row = () => tensor([[1000, 1000, -Infinity]], { dtype });
  expect(read(() => row().softmax())).toEqual([[0.5, 0.5, 0]]);
  expect(read(() => row().T.softmax(0))).toEqual([[0.5], [0.5], [0]]);
  expect(read(() => row().tile([1, 16]).softmax().slice(0, '-3:'))).toEqual([1 / 32, 1 / 32, 0]);
});

test('empty axes', () => {
  expect(read(() => zeros([0, 2]).sum(0))).toEqual([0, 0]);
  expect(tidy(() => zeros([0, 4]).add(zeros([1, 4])).shape)).toEqual([0, 4]);
});

test('matmul broadcasts both batches', () => {
  const product = () => tensor([1, 2], { shape: [2, 1, 1, 1] }).matmul(tensor([10, 20, 30], { shape: [1, 3, 1, 1] }));
  expect(read(() => product().flatten())).toEqual([10, 20, 30, 20, 40, 60]);
});

test('large angles, float64 and int64 keep their precision', () => {
  expect(read(() => tensor(1e6).sin())).toBe(Math.fround(-0.3499935));
  expect(read(() => tensor(1, { dtype: 'float64' }).exp())).toBe(2.718281828459045);
  expect(read(() => tensor(9007199254740993n).add(1n))).toBe(9007199254740994n);
});

test('take past the end is an error', () => {
  expectError(() => arange(3).take([3]), 'INDEX');
});

test('nextafter steps through bfloat16, which NumPy lacks', () => {
  const of = (values) => tensor(values, { dtype: 'bfloat16' });
  expect(read(() => of([1, 1, 0]).nextafter(of([2, 0, -1])))).toEqual([1 + 2 ** -7, 1 - 2 ** -8, -(2 ** -133)]);
});
