// Every differentiable row of the ops' case table, against finite differences.
const { complex, full, grad, Tensor, tensor, tidy } = require('flattensor');
const { adaptiveAvgPool2d, mseLoss } = require('flattensor/nn');
const { ROWS } = require('../../cases/index.cjs');
const { expectClose, usage } = require('../../support/checks/expect.cjs');
const {
  ARRANGEMENTS,
  expectRightGradients,
  seededTensor,
  weightedSum,
} = require('../../support/checks/gradient-check.cjs');
const { dominantValue } = require('../../support/numpy/values.cjs');

const roleOf = (row, index) => row.roles?.[index] ?? 'value';

function constantFor(role, shape, seed) {
  if (role === 'mask') return seededTensor(shape, seed).gt(0);
  if (role === 'sorted') return seededTensor(shape, seed).sort();
  return seededTensor(shape, seed, [role.from ?? 0, role.below])
    .floor()
    .astype('int32');
}

function withDominantDiagonal(matrices) {
  const [rows, columns] = matrices.shape.slice(-2);
  const line = (_, row) => Array.from({ length: columns }, (__, column) => (row === column ? dominantValue(row) : 0));
  return matrices.add(tensor(Array.from({ length: rows }, line), { dtype: matrices.dtype }));
}

/** The leaves of a row, and a function that calls it on them. With `isRepeated`, one leaf serves equal shapes. */
function prepare(
  row,
  shapes,
  { leafShape, view },
  { isRepeated = false, dtype = 'float64', rounding = dtype, complexSlots = [] } = {},
) {
  const leaves = new Map();
  const makers = shapes.map((shape, index) => {
    const role = roleOf(row, index);
    if (role !== 'value') return () => constantFor(role, shape, index + 1);
    const key = isRepeated ? String(shape) : index;
    if (!leaves.has(key)) {
      const part = (seed) => seededTensor(leafShape(shape), seed, row.domain ?? [-2, 2]);
      const leaf = complexSlots.includes(index)
        ? complex(part(index + 1), part(index + 11))
        : part(index + 1)
            .astype(rounding)
            .astype(dtype);
      leaves.set(key, Object.assign(leaf, { requiresGrad: true }));
    }
    const input = () => view(leaves.get(key), shape);
    return row.dominant && index === 0 ? () => withDominantDiagonal(input()) : input;
  });
  return { leaves: [...leaves.values()], evaluate: () => row.call(...makers.map((make) => make())) };
}

/** Some rows have inputs that the op must refuse, which the comparison with NumPy covers. */
function isAccepted(row, shapes) {
  try {
    tidy(() => void prepare(row, shapes, ARRANGEMENTS.contiguous).evaluate());
    return true;
  } catch (error) {
    if (error.code !== 'SHAPE' && error.code !== 'DTYPE') throw error;
    return false;
  }
}

function gradientsIn(dtype, row, shapes, rounding = dtype) {
  const { leaves, evaluate } = prepare(row, shapes, ARRANGEMENTS.contiguous, { dtype, rounding });
  weightedSum(evaluate()).backward();
  expect(leaves.map((leaf) => leaf.grad.dtype)).toEqual(leaves.map(() => dtype));
  return leaves.flatMap((leaf) => [...leaf.grad.toTypedArray()]);
}

// A power of 300 is past both float32 and finite differences.
describe.each(ROWS.filter((row) => row.differentiable && row.scalar !== 300))('$name', (row) => {
  const eachShape = (check) => () => {
    const before = usage();
    const accepted = row.shapes.filter((shapes) => isAccepted(row, shapes));
    expect(accepted).not.toEqual([]);
    for (const shapes of accepted) tidy(() => void check(shapes));
    expect(usage()).toEqual(before);
  };

  test(
    'has the gradients of finite differences',
    eachShape((shapes) => {
      const variants = Object.values(ARRANGEMENTS).map((arrangement) => prepare(row, shapes, arrangement));
      const repeated = prepare(row, shapes, ARRANGEMENTS.contiguous, { isRepeated: true });
      // An op such as `mod` jumps just where its operands are equal.
      if (repeated.leaves.length < variants[0].leaves.length && !/^(mod|floorDiv)/.test(row.name))
        variants.push(repeated);
      for (const { leaves, evaluate } of variants) expectRightGradients(leaves, evaluate);
    }),
  );

  // `sign` says that it has no complex gradient.
  if (row.kinds?.includes('c') && !/^(sign|astype)/.test(row.name)) {
    test(
      'has them for complex values, and for those beside real ones',
      eachShape((shapes) => {
        const all = shapes.map((_, slot) => slot);
        const mixed = row.mixes ? all.slice(-2).map((slot) => [slot]) : [];
        for (const complexSlots of [all, ...mixed]) {
          const { leaves, evaluate } = prepare(row, shapes, ARRANGEMENTS.strided, { complexSlots });
          expectRightGradients(leaves, evaluate);
        }
      }),
    );
  }

  test(
    'has the same gradients in float32',
    eachShape((shapes) => {
      const expected = gradientsIn('float64', row, shapes);
      const scale = Math.max(...expected.map(Math.abs));
      expectClose(gradientsIn('float32', row, shapes), expected, { rtol: 1e-4, atol: 1e-5 * scale });
    }),
  );

  test.each([
    ['float16', 2 ** -10],
    ['bfloat16', 2 ** -7],
  ])('has those of the same values in %s, to its precision', (dtype, epsilon) =>
    eachShape((shapes) => {
      const expected = gradientsIn('float64', row, shapes, dtype);
      const scale = Math.max(...expected.filter(Number.isFinite).map(Math.abs));
      const held = [...tensor(expected, { dtype }).toTypedArray()];
      expectClose(gradientsIn(dtype, row, shapes), held, { rtol: 2 * epsilon, atol: 2 * epsilon * scale });
    })(),
  );
});

test('no op quietly drops a gradient that the table does not know of', () => {
  // These give floats that do not depend smoothly on the values, or are meant to cut the tape.
  const CONSTANT = /^(detach|\w+Like|norm 0|oneHot|histogram|imag)/;
  const dropping = ROWS.filter((row) => !row.differentiable && !row.writes && !CONSTANT.test(row.name)).filter((row) =>
    tidy(() => {
      if (!isAccepted(row, row.shapes[0])) return false;
      const { leaves, evaluate } = prepare(row, row.shapes[0], ARRANGEMENTS.contiguous);
      const result = evaluate();
      const floats = (result instanceof Tensor ? [result] : Object.values(result)).filter((each) =>
        /float/.test(each.dtype),
      );
      if (leaves.length === 0 || floats.length === 0) return false;
      if (!floats.some((each) => each.requiresGrad)) return true;
      weightedSum(floats).backward();
      return false;
    }),
  );
  expect(dropping.map((row) => row.name)).toEqual([]);
});

test('overlapping asStrided views of a strided input', () => {
  const leaf = seededTensor([3, 4], 1, [-1, 1], { requiresGrad: true });
  expectRightGradients([leaf], () => [
    leaf.T.asStrided([3, 3, 2], [2, 1, 3]),
    leaf.slice(1).broadcastTo([2, 4]).asStrided([2, 2], [-1, 2], 1),
  ]);
});

test('the parts of a split add into one gradient', () => {
  const leaf = tensor(new Float32Array(20_000 * 64), { shape: [20_000, 64], requiresGrad: true });
  tidy(() =>
    leaf
      .unstack()
      .reduce((a, b) => a.add(b))
      .sum()
      .backward(),
  );
  expect(leaf.grad.data.every((value) => value === 1)).toBe(true);
});

describe('a count or a constant is never rounded to float16', () => {
  const half = (shape, value) => full(shape, value, { dtype: 'float16' });
  const alternating = () => half([2 ** 15, 2], 1).mul(tensor([1, -1], { dtype: 'float16' }));

  test.each([
    ['mean', () => half([256, 256], 1), (t) => t.mean(), 2 ** -16],
    ['nanmean', () => half([256, 256], 1), (t) => t.nanmean(), 2 ** -16],
    ['max of equal values', () => half([256, 256], 1), (t) => t.max(), 2 ** -16],
    ['var', alternating, (t) => t.var(), 2 ** -15],
    ['std', alternating, (t) => t.std(), 2 ** -16],
    ['logsumexp', () => half([256, 256], 1), (t) => t.logsumexp(), 2 ** -16],
    ['a sum over its count', () => half([256, 256], 2 ** -4), (t) => t.sum().div(2 ** 16), 2 ** -16],
    ['a count in a tensor', () => half([256, 256], 2 ** -4), (t) => t.sum().div(t.gt(0).sum()), 2 ** -16],
    ['mseLoss', () => half([256, 256], 1), (t) => mseLoss(t, half([256, 256], 0)), 2 ** -15],
    ['adaptiveAvgPool2d', () => half([1, 256, 256], 1), (t) => adaptiveAvgPool2d(t, 1).sum(), 2 ** -16],
    ['a broadcast mean', () => half([1], 1), (t) => t.broadcastTo([2 ** 13, 2 ** 13]).mean(), 1],
  ])('by %s', (_, make, loss, expected) => {
    expect(tidy(() => grad(loss)(make()).flatten().get(0))).toBe(expected);
  });
});
