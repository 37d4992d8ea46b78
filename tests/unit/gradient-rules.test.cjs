// Every differentiable row of the ops' case table, against finite differences.
const { Tensor, tensor, tidy } = require('flattensor');
const { ROWS } = require('../cases/index.cjs');
const { expectClose, usage } = require('../support/expect.cjs');
const { ARRANGEMENTS, expectRightGradients, seededTensor, weightedSum } = require('../support/gradient-check.cjs');

const roleOf = (row, index) => row.roles?.[index] ?? 'value';

function constantFor(role, shape, seed) {
  if (role === 'mask') return seededTensor(shape, seed).gt(0);
  if (role === 'sorted') return seededTensor(shape, seed).sort();
  return seededTensor(shape, seed, [role.from ?? 0, role.below])
    .floor()
    .astype('int32');
}

/** The leaves of a row, and a function that calls it on them. With `isRepeated`, one leaf serves equal shapes. */
function prepare(row, shapes, { leafShape, view }, { isRepeated = false, dtype = 'float64' } = {}) {
  const leaves = new Map();
  const makers = shapes.map((shape, index) => {
    const role = roleOf(row, index);
    if (role !== 'value') return () => constantFor(role, shape, index + 1);
    const key = isRepeated ? String(shape) : index;
    if (!leaves.has(key)) {
      const leaf = seededTensor(leafShape(shape), index + 1, row.domain ?? [-2, 2]).astype(dtype);
      leaves.set(key, Object.assign(leaf, { requiresGrad: true }));
    }
    return () => view(leaves.get(key), shape);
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

function gradientsIn(dtype, row, shapes) {
  const { leaves, evaluate } = prepare(row, shapes, ARRANGEMENTS.contiguous, { dtype });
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

  test(
    'has the same gradients in float32, and some in float16',
    eachShape((shapes) => {
      const expected = gradientsIn('float64', row, shapes);
      const scale = Math.max(...expected.map(Math.abs));
      expectClose(gradientsIn('float32', row, shapes), expected, { rtol: 1e-4, atol: 1e-5 * scale });
      expect(gradientsIn('float16', row, shapes).length).toBe(expected.length);
    }),
  );
});

test('no op quietly drops a gradient that the table does not know of', () => {
  // These give floats that do not depend smoothly on the values, or are meant to cut the tape.
  const CONSTANT = /^(detach|\w+Like|norm 0|oneHot|histogram)/;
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
