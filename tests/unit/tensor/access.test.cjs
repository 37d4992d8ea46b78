const { inspect } = require('node:util');
const { arange, ones, tensor, zeros } = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');
const { counting, int32 } = require('../../support/checks/naive.cjs');

test('a tensor describes itself, and the description cannot be changed', () => {
  const { shape, strides, dtype, ndim, size, byteLength, isContiguous, isReadOnly } = counting([2, 3], 'int16').T;
  expect([shape, strides, dtype, ndim, size, byteLength]).toEqual([[3, 2], [1, 3], 'int16', 2, 6, 12]);
  expect([isContiguous, isReadOnly, Object.isFrozen(shape)]).toEqual([false, false, true]);
});

test('data is the tensor’s own memory, and toTypedArray a copy', () => {
  const x = counting([2, 3]);
  const [row, copy] = [x.slice(1).data, x.T.toTypedArray()];
  row[0] = 40;
  x.set([1, 2], 60);
  expect([x.get(1, 0), [...row], [...copy]]).toEqual([40, [40, 5, 60], [1, 4, 2, 5, 3, 6]]);
  expect([Object.prototype.toString.call(copy.buffer), copy.buffer.byteLength]).toEqual(['[object ArrayBuffer]', 24]);
  expectError(() => x.T.data, 'ARGUMENT', /contiguous\(\)/);
});

test('get, set and item check their indices', () => {
  const x = counting([2, 3]);
  expect(
    x
      .set(0, tensor([7, 8, 9]))
      .set([-1], 0)
      .toArray()
      .flat(),
  ).toEqual([7, 8, 9, 0, 0, 0]);
  for (const index of [[2, 0], [0, -4], [0], [0, 0, 0], [0, 2 ** 32]]) expectError(() => x.get(...index), 'INDEX');
  expectError(() => x.set([0, 3], 1), 'INDEX');
  expectError(() => x.get(0, 0.5), 'ARGUMENT');
  expectError(() => x.item(), 'SHAPE');
  expectError(() => x.copyFrom(ones(2)), 'SHAPE');
  expectError(
    () =>
      x
        .slice(0, 0)
        .broadcastTo(2 ** 31)
        .toArray(),
    'LIMIT',
  );
});

test('a read-only view, and any view of it, refuses every write', () => {
  const x = ones([2, 2]);
  for (const view of [x.asReadOnly(), x.broadcastTo([2, 2]).T, x.asReadOnly().asStrided([2, 2], [1, 1])]) {
    const writes = [() => view.fill(0), () => view.set([0, 0], 0), () => view.copyFrom(x), () => x.neg({ out: view })];
    for (const write of writes) expectError(write, 'READ_ONLY');
    expect([view.isReadOnly, view.clone().isReadOnly, view.contiguous().isReadOnly]).toEqual([true, false, false]);
  }
  expect([x.isReadOnly, ...x.data]).toEqual([false, 1, 1, 1, 1]);
});

test('clone, contiguous and astype each give a handle of its own', () => {
  const x = tensor([1, 2]);
  const copies = [x.clone(), x.astype('float32'), x.contiguous()];
  x.fill(0).dispose();
  expect(copies.map((copy) => copy.get(1))).toEqual([2, 2, 0]);
});

describe('printing', () => {
  test('aligns columns, and is what Node shows', () => {
    const x = int32([1, -20, 300, 4], [2, 2]);
    expect(inspect(x)).toBe('Tensor([[  1, -20],\n        [300,   4]], shape=[2, 2], dtype=int32)');
    expect(`${x}`).toBe(inspect(x));
    x.dispose();
    expect(inspect(x)).toBe('Tensor(disposed)');
  });

  test('gives floats the digits that they need', () => {
    expect(String(tensor(0.1))).toBe('Tensor(0.1, shape=[], dtype=float32)');
    expect(String(tensor([-0, NaN, 1e20, 1 / 3]))).toMatch(/\[ +-0, +NaN, +1e\+20, 0.33333334\]/);
    expect(String(tensor([0.1, 1000.5], { dtype: 'float16' }))).toMatch(/\[ +0.1, 1000.5\]/);
    expect(String(tensor(3.14159, { dtype: 'bfloat16' }))).toMatch(/^Tensor\(3.14,/);
    expect(String(zeros([0, 3]))).toBe('Tensor([], shape=[0, 3], dtype=float32)');
  });

  test('abridges past 1,000 elements, however many there are', () => {
    expect(String(arange(1000))).not.toContain('...');
    expect(String(arange(1001))).toContain('[   0,    1,    2, ...,  998,  999, 1000]');
    expect(String(ones(1).broadcastTo([65535, 65535])).split('\n')).toHaveLength(7);
  });

  test('shows control characters as escapes', () => {
    expect(String(tensor(['\u001b[2J', '\u009b']))).toContain(String.raw`["\u001b[2J", "\u009b"]`);
  });
});
