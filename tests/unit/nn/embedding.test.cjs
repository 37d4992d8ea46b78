const { tensor } = require('flattensor');
const { embedding } = require('flattensor/nn');

const { expectError } = require('../../support/checks/expect.cjs');

const table = () => tensor([0, 1, 10, 11, 20, 21], { shape: [3, 2], dtype: 'float16' });

test('takes a tensor, a list or one index, and keeps the dtype', () => {
  expect(embedding(tensor([[2n]]), table()).toArray()).toEqual([[[20, 21]]]);
  expect(embedding([1, 0], table()).toArray().flat()).toEqual([10, 11, 0, 1]);
  expect(embedding(1, table())).toMatchObject({ shape: [2], dtype: 'float16' });
});

test('errors name the layer and the sizes', () => {
  expectError(() => embedding([3], table()), 'INDEX', /^embedding: .*3/);
  expectError(() => embedding([0, -1], table()), 'INDEX', /-1 .* 3 rows/);
  expectError(() => embedding(tensor([1]), table()), 'DTYPE', /float32/);
  expectError(() => embedding([0], tensor([1, 2])), 'SHAPE', /weight.*\[2\]/);
  expectError(() => embedding([0], table(), { paddingIdx: 3 }), 'INDEX', /3/);
});
