const { concat, meshgrid, ones, stack, tensor, zeros } = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');
const { counting, DTYPES, eachLayout, expectElements, int32 } = require('../../support/checks/naive.cjs');

const ONE_OF_EACH_WIDTH = ['bool', 'float16', 'float32', 'int64', 'string'];

describe('concat and stack', () => {
  test('join every dtype and layout', () => {
    eachLayout(DTYPES, (arrange, dtype) => {
      const [a, b] = [arrange(counting([2, 3], dtype)), counting([2, 3], dtype, 20)];
      expectElements(concat([a, b]), [4, 3], (i, j) => (i < 2 ? a : b).get(i % 2, j));
      expectElements(concat([a, b.slice(':', ':0'), b], -1), [2, 6], (i, j) => (j < 3 ? a : b).get(i, j % 3));
      expectElements(stack([a, b], 1), [2, 2, 3], (i, part, j) => [a, b][part].get(i, j));
      expect(concat([a, b], null).toArray()).toEqual([a.toArray(), b.toArray()].flat(2));
    });
  });

  test('promote, and take thousands of parts', () => {
    const mixed = concat([int32([1]), tensor([0.5])]);
    expect([mixed.dtype, mixed.toArray()]).toEqual(['float32', [1, 0.5]]);
    const numbers = Array.from({ length: 5000 }, (_, index) => index);
    expect(stack(numbers).toArray()).toEqual(numbers);
  });

  test('refuse what does not fit', () => {
    expectError(() => concat([]), 'ARGUMENT');
    expectError(() => stack([]), 'ARGUMENT');
    expectError(() => concat(ones(2)), 'ARGUMENT', /tensors must be an array/);
    expectError(() => concat([ones([2, 3]), ones([2, 4])]), 'SHAPE', /\[2, 3\] and \[2, 4\]/);
    expectError(() => concat([ones([2, 3]), ones(3)]), 'SHAPE');
    expectError(() => stack([ones(2), ones(3)]), 'SHAPE');
    expectError(() => concat([ones(1), tensor(['a'])]), 'DTYPE');
  });
});

test('tile, repeat, roll, tril and triu follow their index formulas in every layout', () => {
  eachLayout(ONE_OF_EACH_WIDTH, (arrange, dtype) => {
    const x = arrange(counting([3, 4], dtype));
    expectElements(x.tile(2), [3, 8], (i, j) => x.get(i, j % 4));
    expectElements(x.tile([2, 2, 1]), [2, 6, 4], (_, i, j) => x.get(i % 3, j));
    expectElements(x.repeat(2, 0), [6, 4], (i, j) => x.get(i >> 1, j));
    expectElements(x.repeat(2), [24], (at) => x.get(at >> 3, (at >> 1) % 4));
    expectElements(x.repeat([2, 0, 1, 1], -1), [3, 4], (i, j) => x.get(i, [0, 0, 2, 3][j]));
    expectElements(x.roll([1, -9], [0, 1]), [3, 4], (i, j) => x.get(i - 1, (j + 1) % 4));
    expectElements(x.roll(4), [3, 4], (i, j) => x.get(i - 1, j));
    const zero = zeros([], { dtype }).item();
    for (const k of [-9, -1, 0, 2, 9]) {
      expectElements(x.tril(k), [3, 4], (i, j) => (j - i <= k ? x.get(i, j) : zero));
      expectElements(x.tile([2, 1, 1]).triu(k), [2, 3, 4], (_, i, j) => (j - i >= k ? x.get(i, j) : zero));
    }
  });
});

test('a copy that changes nothing is still a copy', () => {
  const x = ones([1, 1]);
  for (const copy of [x.tile(1), x.repeat(1), x.roll(0, []), x.pad(0), x.tril(), x.diag(), concat([x])]) copy.fill(7);
  expect(x.item()).toBe(1);
});

test('counts may be zero, but not negative or absurd', () => {
  expect(ones([2, 3]).tile([0, 2]).shape).toEqual([0, 6]);
  expect(zeros([0, 3]).repeat(5, 0).shape).toEqual([0, 3]);
  expect(zeros([0, 3]).roll(1, 0).shape).toEqual([0, 3]);
  expectError(() => ones(2).tile(-1), 'ARGUMENT');
  expectError(() => ones(2).repeat([1, -1]), 'ARGUMENT');
  expectError(() => ones(2).repeat([1, 1, 1]), 'SHAPE');
  expectError(() => ones(2).repeat([2 ** 62, 2 ** 62]), 'SHAPE');
  expectError(() => ones(4).tile(2 ** 62), 'SHAPE');
  expectError(() => ones(2).pad(2 ** 40, { mode: 'wrap' }), 'SHAPE');
  expectError(() => ones(2).diag(2 ** 30), 'SHAPE');
});

describe('pad', () => {
  // From numpy.pad([1, 2, 3], (4, 5), mode).
  test.each([
    ['constant', [0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0, 0]],
    ['edge', [1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3, 3]],
    ['reflect', [1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2]],
    ['symmetric', [3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1, 2]],
    ['wrap', [3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2]],
  ])('%s, wider than the axis', (mode, expected) => {
    expect(tensor([1, 2, 3]).pad([4, 5], { mode }).toArray()).toEqual(expected);
  });

  test('fills corners, and takes a pair for each axis', () => {
    eachLayout(ONE_OF_EACH_WIDTH, (arrange, dtype) => {
      const x = arrange(counting([2, 3], dtype));
      expectElements(x.pad(1, { mode: 'wrap' }), [4, 5], (i, j) => x.get((i + 1) % 2, (j + 2) % 3));
      const value = x.get(1, 2);
      const widths = [
        [1, 0],
        [0, 2],
      ];
      expectElements(x.pad(widths, { value }), [3, 5], (i, j) => (i > 0 && j < 3 ? x.get(i - 1, j) : value));
    });
  });

  test('refuses what has no meaning', () => {
    expectError(() => ones(2).pad(-1), 'ARGUMENT');
    expectError(() => ones(2).pad([1, 2, 3]), 'ARGUMENT');
    expectError(() => ones(2).pad([[1], [1]]), 'SHAPE');
    expectError(() => ones(2).pad(1, { mode: 'mirror' }), 'ARGUMENT', /reflect/);
    expectError(() => ones(2).pad(1, { mode: 'edge', value: 1 }), 'ARGUMENT');
    expectError(() => ones(0).pad(1, { mode: 'edge' }), 'SHAPE');
  });
});

test('diag makes a matrix of a vector, and back', () => {
  const vector = tensor([1, NaN]);
  for (const k of [-2, 0, 1]) {
    const size = 2 + Math.abs(k);
    expectElements(vector.diag(k), [size, size], (i, j) => (j - i === k ? vector.get(Math.min(i, j)) : 0));
    expect(vector.diag(k).diag(k).toArray()).toEqual([1, NaN]);
  }
});

test('meshgrid', () => {
  const vectors = [counting([2]), counting([3], 'int32'), counting([4], 'string')];
  meshgrid(...vectors).forEach((grid, n) => expectElements(grid, [3, 2, 4], (j, i, k) => vectors[n].get([i, j, k][n])));
  meshgrid(...vectors, { indexing: 'ij' }).forEach((grid, n) =>
    expectElements(grid, [2, 3, 4], (...index) => vectors[n].get(index[n])),
  );
  expectError(() => meshgrid(vectors[0], { indexing: 'yx' }), 'ARGUMENT');
});
