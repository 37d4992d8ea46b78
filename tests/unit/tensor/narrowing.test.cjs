const { memory, tensor, zeros } = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');

test('assertDtype returns the tensor itself, and makes nothing', () => {
  for (const dtype of ['bool', 'int64', 'float16', 'float32', 'string']) {
    const x = zeros([2], { dtype });
    const before = memory();
    expect(x.assertDtype(dtype)).toBe(x);
    expect(memory()).toEqual(before);
  }
});

test('assertDtype refuses any other dtype, and leaves the tensor as it was', () => {
  const x = tensor([1, 2]);
  expectError(() => x.assertDtype('float64'), 'DTYPE', /^assertDtype: needs "float64", got "float32"/);
  for (const claim of ['int32', 'float', undefined, null, ['float32']])
    expectError(() => x.assertDtype(claim), 'DTYPE');
  expectError(() => x.assertDtype('float32', { copy: true }), 'ARGUMENT', /unknown option "copy"/);
  expect(x.toArray()).toEqual([1, 2]);
  x.dispose();
  expectError(() => x.assertDtype('float32'), 'DISPOSED', /^assertDtype: /);
});

test('toArray takes the ndim that the tensor has', () => {
  expect(tensor(7).toArray({ ndim: 0 })).toBe(7);
  expect(tensor([3, 9, 4]).topk(2).indices.toArray({ ndim: 1 })).toEqual([1, 2]);
  expect(tensor([[1n, 2n]]).T.toArray({ ndim: 2 })).toEqual([[1n], [2n]]);
  expect(zeros([0, 3]).toArray({ ndim: 2 })).toEqual([]);
  expect([...tensor(['a']).toArray({ ndim: 1, raw: true })[0]]).toEqual([97]);
  expect(tensor([1]).toArray({ ndim: undefined })).toEqual([1]);
});

test('toArray refuses any other ndim', () => {
  const x = zeros([2, 3]);
  expectError(() => x.toArray({ ndim: 1 }), 'SHAPE', /^toArray: needs ndim 1, got shape \[2, 3\]$/);
  for (const ndim of [0, 3, -2]) expectError(() => x.toArray({ ndim }), 'SHAPE');
  for (const ndim of ['2', 2n, 1.5, NaN, null])
    expectError(() => x.toArray({ ndim }), 'ARGUMENT', /ndim must be an integer/);
});
