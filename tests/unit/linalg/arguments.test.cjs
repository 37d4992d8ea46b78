// Layouts, batches, lists, values that are not finite, and every way to be wrong.
const { complex, eye, full, stack, tensor, TensorError, tidy, zeros } = require('flattensor');
const linalg = require('flattensor/linalg');

const { expectClose, expectError, usage } = require('../../support/checks/expect.cjs');
const { seededTensor } = require('../../support/checks/gradient-check.cjs');
const { INEXACT } = require('../../support/linalg/dense.cjs');
const { member } = require('../../support/linalg/families.cjs');
const { tensorsIn } = require('../../support/numpy/questions.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const { cond, cross, lstsq, matrixPower, matrixRank, pinv, polyfit, polyval, solve, solveTriangular } = linalg;

const doubles = (values) => tensor(values, { dtype: 'float64' });

/** The arguments of each function, before its options, from a positive definite matrix and a vector of its size. */
const ARGUMENTS = {
  ...Object.fromEntries(Object.keys(linalg).map((name) => [name, (a) => [a]])),
  ...Object.fromEntries(
    ['solve', 'lstsq', 'matmul', 'tensordot', 'vecdot', 'cross'].map((name) => [name, (a) => [a, a]]),
  ),
  solveTriangular: (a) => [a, a],
  matrixPower: (a) => [a, -3],
  outer: (_, v) => [v, v],
  polyfit: (a, v) => [v, a, 1],
  polyval: (a, v) => [v, a],
};
const optionsOf = (name) => (name === 'solveTriangular' ? { upper: true } : undefined);
const callOn = (name, a, v, options = optionsOf(name)) => linalg[name](...ARGUMENTS[name](a, v), options);

// prettier-ignore
const FACTORING = ['cholesky', 'cond', 'det', 'eig', 'eigh', 'eigvals', 'eigvalsh', 'inv', 'lstsq', 'matrixPower',
  'matrixRank', 'pinv', 'qr', 'slogdet', 'solve', 'solveTriangular', 'svd', 'svdvals'];

const definite = (size, dtype, family = 'random') =>
  member(family, [size, size], dtype, 'definite').matrix.toTensor(dtype);

describe.each(Object.keys(linalg))('%s', (name) => {
  const prefix = new RegExp(`^${name}: `);

  test('makes nothing but its results, and changes no input', () => {
    for (const [dtype, requiresGrad] of [
      ['float64', true],
      ['float16', false],
      ['int32', false],
      ['complex64', true],
    ]) {
      const before = usage();
      // prettier-ignore
      const inputs = [[[4, 1, 0], [1, 5, 2], [0, 2, 6]], [1, 2, 4]].map((values) => tensor(values, { dtype, requiresGrad }));
      const values = inputs.map(String);
      for (const result of tensorsIn(callOn(name, ...inputs))) result.dispose();
      expect(inputs.map(String)).toEqual(values);
      for (const input of inputs) input.dispose();
      expect(usage()).toEqual(before);
    }
  });

  test('names itself when it refuses an option, strings, no tensor or a disposed one', () =>
    tidy(() => {
      const [a, v] = [eye(3), tensor([1, 2, 3])];
      expectError(() => callOn(name, a, v, { mistyped: 1 }), 'ARGUMENT', new RegExp(`^${name}: .*"mistyped"`));
      expectError(() => callOn(name, null, null), 'ARGUMENT', prefix);
      if (!['diagonal', 'matrixTranspose'].includes(name)) {
        expectError(() => callOn(name, full([3, 3], 'a'), full([3], 'a')), 'DTYPE', prefix);
      }
      a.dispose();
      v.dispose();
      expectError(() => callOn(name, a, v), 'DISPOSED', prefix);
    }));
});

describe.each(FACTORING)('%s', (name) => {
  const flat = (result) => tensorsIn(result).map((each) => each.toTypedArray());

  test.each(Object.keys(INEXACT))('gives each %s matrix of a strided batch what it gives that one alone', (dtype) => {
    for (const size of [2, 3, 4, 9]) {
      tidy(() => {
        const matrices = ['random', 'spread', 'diagonal'].map((family) => definite(size, dtype, family));
        const spaced = stack(matrices).flip(1).T.repeat(2, 0).slice('::2').T.flip(1);
        const alone = matrices.map((a) => flat(callOn(name, a)));
        flat(callOn(name, spaced.broadcastTo([2, 3, size, size]))).forEach((found, part) => {
          const wanted = [...alone, ...alone].flatMap((results) => [...results[part]]);
          expectClose(found, wanted, { rtol: 1e3 * INEXACT[dtype].eps, atol: 1e3 * INEXACT[dtype].eps });
        });
      });
    }
  });

  test.each([NaN, Infinity])('returns or throws LINALG with %d in a matrix', (value) => {
    for (const dtype of ['float32', 'complex128']) {
      for (const size of [2, 3, 40]) {
        tidy(() => {
          const a = definite(size, dtype).set([1, 0], value).set([0, 1], value);
          let isNoticed;
          try {
            isNoticed = flat(callOn(name, a)).some((values) => !values.every(Number.isFinite));
          } catch (error) {
            isNoticed = error instanceof TensorError && error.code === 'LINALG';
          }
          // The inverse may well have a limit as an element grows.
          expect(isNoticed || (value === Infinity && /^(inv|matrixPower)$/.test(name))).toBe(true);
        });
      }
    }
  });
});

test('the number of threads changes no bit', () => {
  const digests = async ({ complex: join, normal, Rng, tidy: tidied }, start, threads) => {
    const { cholesky, eig, eigh, inv, lstsq: fit, qr, svd } = require('flattensor/linalg');
    const { createHash } = require('node:crypto');
    await start({ threads });
    const rng = new Rng(1);
    const draw = (shape, dtype) => normal(shape, { rng, dtype });
    const inputs = [draw([200, 200], 'float64'), draw([260, 260], 'float32'), draw([3000, 3, 3], 'float32')];
    inputs.push(join(draw([2, 100, 100], 'float64'), draw([2, 100, 100], 'float64')));
    const tall = (a) => a.slice('...', [0, Math.ceil(a.shape.at(-1) / 3)]);
    const calls = [
      inv,
      qr,
      eigh,
      svd,
      (a) => svd(tall(a)),
      (a) => fit(tall(a), a),
      (a) => eig(a.slice('...', ':70', ':70')),
    ];
    calls.push((a) => cholesky(tall(a).conj().matrixTranspose().matmul(tall(a))));
    const digest = (x) => createHash('sha256').update(x.toTypedArray()).digest('hex');
    const each = (result) => (result.dispose ? [result] : Object.values(result));
    return inputs.flatMap((a) => calls.map((call) => tidied(() => each(call(a)).map(digest))));
  };
  expect(inFreshProcess(digests, 2)).toEqual(inFreshProcess(digests, 1));
});

// prettier-ignore
test.each([
  ['LINALG', /^solve: .*singular/, () => solve(tensor([[1, 2], [2, 4]]), [1, 2])],
  ['LINALG', /^inv: .*singular/, () => linalg.inv(stack([eye(7), zeros([7, 7])]))],
  ['LINALG', /^matrixPower: .*singular/, () => matrixPower(zeros([2, 2]), -1)],
  ['LINALG', /^solveTriangular: .*singular/, () => solveTriangular(tensor([[1, 2], [3, 0]]), [1, 2], { upper: true })],
  ['LINALG', /^cholesky: .*positive definite/, () => linalg.cholesky(tensor([[1, 2], [2, 1]]))],
  ['LINALG', /^polyfit: /, () => polyfit([1, NaN, 3], [1, 2, 3], 1)],
  ['SHAPE', /^det: needs square matrices, got shape \[2, 3\]/, () => linalg.det(zeros([2, 3]))],
  ['SHAPE', /^svd: needs a matrix/, () => linalg.svd(zeros([3]))],
  ['SHAPE', /^solve: .*b must have shape \[3\] or \[\.\.\., 3, columns\]; got \[2, 3\]/, () => solve(zeros([2, 3, 3]), zeros([2, 3]))],
  ['SHAPE', /^solve: /, () => solve(zeros([2, 3, 3]), zeros([4, 3, 1]))],
  ['SHAPE', /^lstsq: /, () => lstsq(zeros([4, 3]), zeros([3]))],
  ['SHAPE', /^cross: needs 3 elements/, () => cross(zeros([2]), zeros([2]))],
  ['SHAPE', /^outer: needs two vectors/, () => linalg.outer(zeros([2, 2]), zeros([2]))],
  ['SHAPE', /^norm: needs one axis or two/, () => linalg.norm(zeros([2, 2, 2]), { ord: 2 })],
  ['SHAPE', /^pinv: rtol/, () => pinv(zeros([2, 2]), { rtol: zeros([2]) })],
  ['SHAPE', /^polyfit: y must/, () => polyfit([1, 2], [1, 2, 3], 1)],
  ['SHAPE', /^polyfit: weights must/, () => polyfit([1, 2], [1, 2], 1, { weights: [1] })],
  ['SHAPE', /^polyfit: x must/, () => polyfit([], [], 1)],
  ['ARGUMENT', /^polyfit: the degree/, () => polyfit([1, 2], [1, 2], 0.5)],
  ['ARGUMENT', /^matrixPower: the power/, () => matrixPower(eye(2), 0.5)],
  ['ARGUMENT', /^solveTriangular: upper must be true or false/, () => solveTriangular(eye(2), [1, 2])],
  ['ARGUMENT', /^svd: fullMatrices must/, () => linalg.svd(eye(2), { fullMatrices: 0 })],
  ['ARGUMENT', /^svd: options must/, () => linalg.svd(eye(2), false)],
  ['ARGUMENT', /^qr: mode must/, () => linalg.qr(eye(2), { mode: 'raw' })],
  ['ARGUMENT', /^matrixNorm: ord must/, () => linalg.matrixNorm(eye(2), { ord: 3 })],
  ['ARGUMENT', /^vectorNorm: /, () => linalg.vectorNorm(eye(2), { ord: 'fro' })],
  ['ARGUMENT', /^matrixRank: rtol must/, () => matrixRank(eye(2), { rtol: NaN })],
  ['ARGUMENT', /^lstsq: rcond must/, () => lstsq(eye(2), [1, 2], { rcond: -1 })],
])('%s for %s', (code, message, call) => expectError(call, code, message));

// prettier-ignore
describe('values', () => {
  const expectValues = (make, wanted, tolerance = 1e-13) => tidy(() => {
    const found = make();
    expect(found.shape).toEqual(tensor(wanted).shape);
    expectClose(found.toTypedArray(), [wanted].flat(Infinity), { rtol: tolerance, atol: tolerance });
  });

  test('a singular matrix has a determinant and a condition number', () => {
    const both = () => doubles([[[1, 2], [2, 4]], [[0, 2], [1, 0]]]);
    expectValues(() => linalg.det(both()), [0, -2]);
    expectValues(() => stack(Object.values(linalg.slogdet(both()))), [[0, -1], [-Infinity, Math.LN2]]);
    expectValues(() => cond(both(), { ord: 1 }), [Infinity, 2]);
    expectValues(() => cond(zeros([2, 2])), Infinity);
  });

  test('lstsq gives the shortest solution, and residuals only at full rank', () => {
    const deficient = () => lstsq(doubles([[1, 1], [2, 2], [2, 2]]), [2, 4, 4]);
    expectValues(() => deficient().solution, [1, 1]);
    expectValues(() => deficient().residuals, []);
    expectValues(() => deficient().rank, 1);
    expectValues(() => lstsq(doubles([[1, 2, 2]]), [9]).solution, [1, 2, 2]);
    expectValues(() => lstsq(doubles([[[1], [1]], [[1], [0]]]), [1, 3]).residuals, [[2], [9]]);
    expectValues(() => lstsq(doubles([[[1], [1]], [[0], [0]]]), [1, 3]).residuals, []);
    expectValues(() => lstsq(zeros([0, 2]), []).solution, [0, 0]);
    expectValues(() => lstsq(zeros([2, 0]), [3, 4]).residuals, [25]);
  });

  test('a column of b spoils no other, whatever its scale', () => {
    const a = () => doubles([[1, 0], [0, 2], [1, 1]]);
    for (const value of [NaN, Infinity, 1e308]) {
      expectValues(() => lstsq(a(), [[value, 1], [0, 4], [0, 3]]).solution.slice(':', 1), [1, 2]);
    }
    expectValues(() => lstsq(a().mul(2 ** -1030), [1, 4, 3].map((each) => each * 2 ** -1030)).solution, [1, 2], 1e-11);
    expectValues(() => lstsq(a().mul(1e-150), [1e150, 4e150, 3e150]).solution.div(1e300), [1, 2]);
  });

  test('rtol may differ between the matrices of a batch', () => {
    const a = () => doubles([1, 0.1, 0.01]).diag().broadcastTo([3, 3, 3]);
    expectValues(() => matrixRank(a(), { rtol: tensor([0.5, 0.05, 0]) }), [1, 2, 3]);
    expectValues(() => linalg.trace(pinv(a(), { rtol: tensor([0.5, 0.05, 0]) })), [1, 11, 111]);
  });

  test('wide integers and lists keep their digits', () => {
    const large = 2 ** 30 + 1;
    expectValues(() => linalg.det(tensor([[large]], { dtype: 'int32' })), large, 0);
    expectValues(() => solve(doubles([[2]]), [0.1]), [0.05], 0);
    expectValues(() => solve(tensor([[large, large - 1], [1, 1]], { dtype: 'int32' }), tensor([1, 0])), [1, -1], 1e-6);
    expectValues(() => polyfit(tensor([large, large + 1, large + 2], { dtype: 'int32' }), tensor([0, 1, 2]), 1).slice(0), 1, 1e-6);
    expect(tidy(() => matrixPower(tensor([[1n, 1n], [1n, 0n]]), 90).get(0, 1))).toBe(2880067194370816120n);
  });

  test('a list or a number serves as an operand', () => {
    expectValues(() => cross(tensor([1, 0, 0], { dtype: 'int8' }), [0, 0.5, 0]), [0, 0, 0.5]);
    expectValues(() => polyval([0.5, 0, -1], tensor([2, 200], { dtype: 'uint8' })), [1, 19999]);
    expectValues(() => polyval(polyfit([0, 1, 2], [1, 2, 5], 2), 3), 10);
    expectValues(() => polyval([], doubles([1, 2])), [0, 0]);
    expectValues(() => polyval([1, 0, 1], complex(doubles([0]), doubles([1]))).abs(), [0]);
    expectValues(() => solve(doubles([[2]]), [{ re: 0, im: 0.1 }]).imag(), [0.05], 0);
    expectValues(() => linalg.outer(doubles([1, 2]), [0.1]), [[0.1], [0.2]], 0);
    const dtypesOf = (make) => tidy(() => make().map(({ dtype }) => dtype));
    expect(dtypesOf(() => [solve(eye(1), [1]), solve(eye(1), Float64Array.of(1))])).toEqual(['float32', 'float64']);
    expect(dtypesOf(() => [polyval([1], eye(1)), polyval([1], 2), polyval(tensor([1]), { re: 1, im: 1 })])).toEqual(['float32', 'float64', 'complex64']);
  });

  test('one matrix serves a batch of right sides', () => tidy(() => {
    const [a, b] = [seededTensor([2, 1, 4, 4], 1), seededTensor([5, 1, 3, 4, 2], 2)];
    const x = solve(a, b);
    expect([x.shape, x.isContiguous]).toEqual([[5, 2, 3, 4, 2], true]);
    expectClose(a.matmul(x).toTypedArray(), b.broadcastTo(x.shape).toTypedArray(), { atol: 1e-12 });
    expectClose(lstsq(a, b).solution.toTypedArray(), x.toTypedArray(), { atol: 1e-10 });
  }));
});
