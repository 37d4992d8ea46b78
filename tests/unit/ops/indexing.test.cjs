const { arange, ones, tensor, zeros } = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');
const naive = require('../../support/checks/naive.cjs');

const { build, counting, DTYPES, eachLayout, elementOf, expectElements, FLOAT_DTYPES, int32, INTEGER_DTYPES } = naive;

describe('take', () => {
  test('picks along each axis, for every dtype and layout', () => {
    const picks = [
      [2, -1, 0],
      [0, -3, 1],
    ];
    eachLayout(DTYPES, (arrange, dtype) => {
      const [x, indices] = [arrange(counting([3, 4, 9], dtype)), arrange(int32(picks))];
      expectElements(x.take(indices, 0), [2, 3, 4, 9], (a, b, j, k) => x.get(picks[a][b], j, k));
      expectElements(x.take(indices, 1), [3, 2, 3, 9], (i, a, b, k) => x.get(i, picks[a][b], k));
      expectElements(x.take(indices, -1), [3, 4, 2, 3], (i, j, a, b) => x.get(i, j, picks[a][b]));
      expect(x.take([10, -1]).toArray()).toEqual([x.get(0, 1, 1), x.get(2, 3, 8)]);
    });
  });

  test('takes indices of any integer dtype, a number, a list or a typed array', () => {
    const x = tensor([10, 20, 30]);
    for (const dtype of INTEGER_DTYPES) expect(x.take(tensor([2, 0], { dtype })).toArray()).toEqual([30, 10]);
    expect(x.take(-1).toArray()).toBe(30);
    expect(x.take(Uint8Array.of(1, 1)).toArray()).toEqual([20, 20]);
    expect(x.take([]).shape).toEqual([0]);
  });

  test('is right across tiles', () => {
    const [count, width] = [40_003, 37];
    const picks = Int32Array.from({ length: count }, (_, index) => (index * 7919) % 1000);
    const elements = arange(1000).take(tensor(picks)).data;
    expect(picks.every((pick, index) => elements[index] === pick)).toBe(true);
    const table = counting([1000, width], 'float32', 0);
    const rows = table.take(tensor(picks.subarray(0, 2000)), 0).data;
    expect(rows.every((value, at) => value === picks[Math.floor(at / width)] * width + (at % width))).toBe(true);
  });

  test('refuses an index out of range, wherever it is and however it would wrap', () => {
    const x = tensor([10, 20, 30]);
    expectError(() => x.take([0, 3]), 'INDEX', /^take: index 3 is out of range for axis 0 of size 3/);
    expectError(() => x.take(int32([0, 0, 0, 0, -4])), 'INDEX', /-4/);
    expectError(() => x.take(int32([0, 3, 0, 0, 0])), 'INDEX');
    expectError(() => x.take([2 ** 32]), 'INDEX');
    expectError(() => x.take(tensor(Uint32Array.of(2 ** 32 - 1))), 'INDEX');
    expectError(() => x.take(tensor(BigUint64Array.of(2n ** 64n - 1n))), 'INDEX');
    expectError(() => zeros([0, 2]).take([0], 0), 'INDEX');
    expectError(() => x.take(tensor([1])), 'DTYPE', /integer dtype/);
    expectError(() => x.take([0], 1), 'SHAPE');
  });
});

describe('takeAlongAxis', () => {
  test('picks one element for each index, for every dtype and layout', () => {
    const picks = build([3, 5], (i, j) => ((i + 2 * j) % 5) - 2);
    eachLayout(DTYPES, (arrange, dtype) => {
      const [x, indices] = [arrange(counting([3, 5], dtype)), arrange(int32(picks))];
      expectElements(x.takeAlongAxis(indices, 0), [3, 5], (i, j) => x.get(picks[i][j], j));
      expectElements(x.takeAlongAxis(indices), [3, 5], (i, j) => x.get(i, picks[i][j]));
    });
  });

  test('broadcasts both ways off the axis', () => {
    const x = counting([2, 1, 3]);
    const picks = [[[2], [0]]];
    expectElements(x.takeAlongAxis(int32(picks), 2), [2, 2, 1], (i, j) => x.get(i, 0, picks[0][j][0]));
    expectError(() => x.takeAlongAxis([0], 2), 'SHAPE', /rank/);
    expectError(() => x.takeAlongAxis(zeros([3, 1, 1], { dtype: 'int32' }), 2), 'SHAPE');
  });
});

describe('put and putAlongAxis', () => {
  test('write through every layout, and the last of a repeated index wins', () => {
    eachLayout(DTYPES, (arrange, dtype) => {
      const x = arrange(counting([3, 9], dtype));
      const expected = x.toArray();
      const rows = arrange(counting([3, 9], dtype, 50));
      expect(x.put([2, 0, -1], rows, 0)).toBe(x);
      [, expected[0], expected[2]] = rows.toArray();
      x.put([10, -1], elementOf(dtype, 99));
      expected[1][1] = expected[2][8] = elementOf(dtype, 99);
      x.putAlongAxis(int32([4, 4, 5, 6, -9, 7], [3, 2]), counting([2], dtype, 101));
      expected[1][5] = expected[2][0] = elementOf(dtype, 101);
      expected[0][4] = expected[1][6] = expected[2][7] = elementOf(dtype, 102);
      expect(x.toArray()).toEqual(expected);
    });
  });

  test('read values and indices that overlap the target before writing', () => {
    const x = int32([1, 2, 3, 0]);
    expect(x.put(x, x).toArray()).toEqual([0, 1, 2, 3]);
    expect(x.put([1, 2, 3], x.slice(':3')).toArray()).toEqual([0, 0, 1, 2]);
  });

  test('change nothing when they fail', () => {
    const x = int32([1, 2, 3]);
    expectError(() => x.put([0, 1, 3], 9), 'INDEX');
    expectError(() => x.putAlongAxis([0, -4], 9), 'INDEX');
    expectError(() => x.put([0, 1], ones(3)), 'SHAPE');
    expectError(() => x.put([0], 'a'), 'DTYPE');
    expectError(() => x.put([0], 2 ** 31), 'DTYPE');
    expectError(() => x.asReadOnly().put([0], 9), 'READ_ONLY');
    expectError(() => x.broadcastTo([2, 3]).put([0], 9), 'READ_ONLY');
    expectError(() => ones(2).put([0], ones(1, { requiresGrad: true })), 'GRAD');
    expect(x.toArray()).toEqual([1, 2, 3]);
  });
});

describe('indexAdd and scatterAdd', () => {
  test('count every value of a repeated index, and leave the input alone', () => {
    eachLayout([...INTEGER_DTYPES, ...FLOAT_DTYPES], (arrange, dtype) => {
      const [x, terms] = [arrange(counting([2, 9], dtype)), arrange(counting([3, 9], dtype))];
      const added = (i, j) => (i === 0 ? terms.get(1, j) : terms.get(0, j) + terms.get(2, j));
      expectElements(x.indexAdd([1, 0, -1], terms, 0), [2, 9], (i, j) => x.get(i, j) + added(i, j));
      const counts = (i, j) => elementOf(dtype, { '0,3': 2, '1,0': 1, '1,8': 1 }[[i, j]] ?? 0);
      expectElements(x.scatterAdd(int32([3, 3, 0, -1], [2, 2]), 1), [2, 9], (i, j) => x.get(i, j) + counts(i, j));
    });
  });

  test('promote as add does, sum 16-bit floats in float32, and "or" bools', () => {
    expect(int32([1, 2]).indexAdd([0], 0.5).toArray()).toEqual([1.5, 2]);
    const sameIndex = zeros(4096, { dtype: 'int32' });
    expect(zeros(1, { dtype: 'float16' }).indexAdd(sameIndex, 1).item()).toBe(4096);
    expect([...tensor([true, false]).indexAdd([0, 0], true).data]).toEqual([1, 0]);
    expectError(() => tensor(['a']).indexAdd([0], 'b'), 'DTYPE');
    expectError(() => ones(2).scatterAdd([2], 1), 'INDEX');
  });
});

describe('masks', () => {
  test('select, fill and assign, for every dtype and layout', () => {
    const truths = build([3, 7], (i, j) => (i * 7 + j) % 4 === 1);
    eachLayout(DTYPES, (arrange, dtype) => {
      const [x, mask] = [arrange(counting([3, 7], dtype)), arrange(tensor(truths))];
      const before = x.toArray();
      expect(x.maskedSelect(mask).toArray()).toEqual(before.flat().filter((_, at) => at % 4 === 1));
      expect(x.maskedSelect([true, false, true]).toArray()).toEqual([before[0], before[2]]);
      const value = elementOf(dtype, 99);
      expectElements(x.maskedFill(mask, value), [3, 7], (i, j) => (truths[i][j] ? value : before[i][j]));
      let next = 60;
      expect(x.maskedAssign(mask, counting([5], dtype, next)).toArray()).toEqual(
        build([3, 7], (i, j) => (truths[i][j] ? elementOf(dtype, next++) : before[i][j])),
      );
    });
  });

  test('may select nothing, and must be bool and fit', () => {
    const x = ones([2, 3]);
    expect(x.maskedSelect(x.lt(0)).shape).toEqual([0]);
    expect(x.maskedFill([true, false, false], -Infinity).toArray()[1]).toEqual([-Infinity, 1, 1]);
    expectError(() => x.maskedSelect(x), 'DTYPE');
    expectError(() => x.maskedSelect([true, true, true]), 'SHAPE');
    expectError(() => x.maskedFill(ones([2, 2, 3], { dtype: 'bool' }), 0), 'SHAPE');
    expectError(() => x.maskedAssign(x.gt(0), ones(5)), 'SHAPE');
  });
});

test('oneHot', () => {
  const classes = [
    [0, 2],
    [1, 2],
  ];
  expectElements(int32(classes).oneHot(3), [2, 2, 3], (i, j, k) => Number(classes[i][j] === k));
  expect(int32(-1).oneHot(2, { dtype: 'bool' }).toArray()).toEqual([false, true]);
  expectError(() => int32([3]).oneHot(3), 'INDEX');
  expectError(() => int32([0]).oneHot(-1), 'SHAPE');
});
