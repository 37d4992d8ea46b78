const { complex, concat, einsum, full, Rng, tensor, tidy, where, zeros } = require('flattensor');
const nn = require('flattensor/nn');

const { ROWS } = require('../../cases/index.cjs');
const { expectError, usage } = require('../../support/checks/expect.cjs');
const { seededTensor } = require('../../support/checks/gradient-check.cjs');
const { DTYPES } = require('../../support/checks/naive.cjs');
const { tensorsIn } = require('../../support/numpy/questions.cjs');

const of = (dtype, values) => tensor(values, { dtype });

/** The results' dtypes and values, or the error. */
function outcome(run) {
  try {
    return tidy(() => tensorsIn(run()).map((each) => [each.dtype, each.shape, each.toArray()]));
  } catch (error) {
    return [error.code, error.message];
  }
}

// The other entries have tests of their own.
const hasSecondValue = ({ name, shapes, roles }) =>
  shapes[0].length === 2 &&
  (roles?.[1] ?? 'value') === 'value' &&
  name.split(' ')[0] in Object.getPrototypeOf(zeros(0));

test('every method gives for a list, or a typed array, what it gives for a tensor', () => {
  const rows = tidy(() => ROWS.filter(hasSecondValue));
  expect(rows.length).toBeGreaterThan(50);
  for (const { name, call, shapes } of rows) {
    tidy(() => {
      const [a, b] = shapes[0].map((shape, slot) => seededTensor(shape, slot + 1, [0.5, 2]));
      const run = (operand) => [name, outcome(() => call(a.clone(), operand))];
      expect(run(b.toArray())).toEqual(run(b));
      if (b.ndim === 1) expect(run(b.toTypedArray())).toEqual(run(b));
    });
  }
});

test.each(['add', 'mul', 'pow', 'lt', 'isclose', 'logicalAnd', 'clip', 'fill'])(
  '%s treats a list as it does a scalar, in every dtype',
  (op) => {
    const scalars = [true, 2, -1, 300, 1e5, 0.1, 3 + 1e-9, NaN, 2n ** 62n + 1n, 2n ** 63n, { re: 0.1, im: 2 }, 'a'];
    const before = usage();
    for (const dtype of DTYPES) {
      for (const scalar of scalars.filter((each) => op !== 'pow' || each !== 2)) {
        const run = (operand) => [
          dtype,
          scalar,
          outcome(() => full([1, 1], dtype === 'string' ? 'b' : 3, { dtype })[op](operand)),
        ];
        expect(run([[scalar]])).toEqual(run(scalar));
      }
    }
    expect(usage()).toEqual(before);
  },
);

test('the most demanding entry decides, wherever it is', () => {
  const x = of('uint8', [3, 3]);
  expect(x.add([300, 0.5]).toArray()).toEqual([303, 3.5]);
  expect(x.lt([0.5, 3 + 1e-9]).toArray()).toEqual([false, true]);
  expect(x.add([1, { re: 0, im: 1 }]).dtype).toBe('complex64');
  expect(
    of('int64', [0, 0])
      .add([1, 2n ** 62n + 1n])
      .toArray(),
  ).toEqual([1n, 2n ** 62n + 1n]);
  expect(
    of('float16', [2, 2 ** -10])
      .mul([0.5, 2 ** 20])
      .toArray(),
  ).toEqual([1, 1024]);
  expect(
    of('int32', [0, 0])
      .copyFrom([0.5, 2 ** 24 + 1])
      .toArray(),
  ).toEqual([0, 2 ** 24 + 1]);
  expect(zeros([0], { dtype: 'int8' }).add([]).dtype).toBe('int8');
  expectError(() => x.add([1, 256]), 'DTYPE', /^add: 256 does not fit in uint8/);
  expectError(() => x.matmul([1, 256]), 'DTYPE', /^matmul: 256 does not fit in uint8/);
});

test('a typed array has its own dtype, from any offset, and is still a list of indices or sizes', () => {
  const x = of('uint8', [1, 2, 3]);
  const sum = x.add(Float64Array.of(9, 0.1, 0.2, 0.3).subarray(1));
  expect([sum.dtype, sum.toArray()]).toEqual(['float64', [1.1, 2.2, 3.3]]);
  expect(x.clip(Int8Array.of(2), BigInt64Array.of(9n, 9n, 2n)).toArray()).toEqual([2n, 2n, 2n]);
  expect(x.add([Int32Array.of(1, 1, 1), [2, 2, 2]]).shape).toEqual([2, 3]);
  expect(x.reshape(Int32Array.of(1, 3)).take(BigUint64Array.of(2n, 0n), 1).toArray()).toEqual([[3, 1]]);
  expect(x.take(new Int32Array(0), 0).shape).toEqual([0]);
  expect(x.copyFrom(x.data.subarray(2)).toArray()).toEqual([3, 3, 3]);
});

test('functions take lists too, before or after the tensor whose dtype they follow', () => {
  const x = of('float64', [1]);
  expect(concat([[0.1], x, [0.2]]).toArray()).toEqual([0.1, 1, 0.2]);
  expect(einsum('i,i', [0.1], x).item()).toBe(0.1);
  expect(where([true, false], [0.1, 0.2], x).toArray()).toEqual([0.1, 1]);
  expect(where([1, 0], ['a', 'b'], tensor('c')).toArray()).toEqual(['a', 'c']);
  expect(complex([1], [2]).toArray()).toEqual([{ re: 1, im: 2 }]);
  expect(
    of('uint8', [0, 255])
      .histogram([0, 128, 256], { weights: [300, -1] })
      .counts.toArray(),
  ).toEqual([300, -1]);
  expect(
    of('uint8', [1, 2])
      .isin([[2], [300]])
      .toArray(),
  ).toEqual([false, true]);
  for (const options of [{}, { dropout: 1e-9, rng: new Rng(1) }]) {
    const attended = nn.attention(zeros([1, 1]), zeros([2, 1]), tensor([[1], [3]]), {
      mask: [false, true],
      ...options,
    });
    expect(attended.item()).toBe(3);
  }
});

test('a list that is ragged, endless or holds other things is an error that changes nothing', () => {
  const x = zeros([2, 2]);
  const loop = [];
  loop.push(loop);
  for (const ragged of [
    [[1, 2], [3]],
    [[1, 2], 3],
    [1, [2]],
    [[], [1]],
    [Int8Array.of(1, 2), Int8Array.of(3)],
  ]) {
    expectError(() => x.copyFrom(ragged), 'SHAPE', /^copyFrom: a list is ragged/);
  }
  for (const list of [[1, null], [x, x], [1, {}], loop, new Array(2)])
    expectError(() => x.add(list), 'ARGUMENT', /^add: /);
  expectError(() => x.copyFrom([1, 'a']), 'DTYPE');
  expectError(() => x.set([0, 0], [1, 2]), 'SHAPE');
  expect(x.any().item()).toBe(false);
});
