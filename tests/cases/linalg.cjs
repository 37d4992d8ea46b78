// tests/unit/linalg has the hard matrices, and the gradients that are symmetric or need an invariant loss.
const { tidy } = require('flattensor');
const linalg = require('flattensor/linalg');

const [PRECISE, MAGNITUDE, SPECTRUM] = ['precise', 'precise magnitude', 'precise complex'];

const SQUARE = [[[2, 3, 3]], [[1, 5, 5]]];
const ANY = [[[2, 4, 3]], [[1, 2, 5]]];

const row = (name, numpy, call, shapes, more) => ({
  name: `linalg.${name}`,
  numpy,
  call,
  shapes,
  kinds: 'biufc',
  differentiable: true,
  ...more,
});

// The floor is the size of the largest result, which is what the errors of all are in proportion to.
const product = (name, numpy, call, shapes, more) =>
  row(name, numpy, call, shapes, { moderate: true, ulps: 8, floor: 32, ...more });
const factoring = (name, numpy, call, shapes, floor, more) =>
  row(name, numpy, call, shapes, { finite: true, dominant: true, result: PRECISE, ulps: 16, floor, ...more });

/** The magnitudes of the results, where their signs or phases are arbitrary. */
const unsigned = (name, numpy, call, shapes, more) =>
  factoring(
    name,
    `[abs(each) for each in ${numpy}]`,
    (a) => tidy(() => Object.values(call(a)).map((each) => each.abs())),
    shapes,
    1,
    { result: MAGNITUDE, ulps: 256, differentiable: false, except: ['bool'], ...more },
  );

/** The real parts are far apart, and give the order. */
function sortedEig(a) {
  const { eigenvalues, eigenvectors } = linalg.eig(a);
  const order = eigenvalues.real().argsort();
  return [eigenvalues.takeAlongAxis(order), eigenvectors.takeAlongAxis(order.expandDims(-2))];
}

function sortedEigvals(a) {
  const values = linalg.eigvals(a);
  return values.takeAlongAxis(values.real().argsort());
}

const python = (ord) => (typeof ord === 'string' ? `"${ord}"` : String(ord).replace('Infinity', 'np.inf'));
const ORDERS = ['fro', 'nuc', 1, -1, 2, -2, Infinity, -Infinity];

// prettier-ignore
module.exports = [
  product('matmul', 'np.linalg.matmul(a, b)', linalg.matmul, [[[2, 3, 4], [4, 2]]], { out: true }),
  product('outer', 'np.linalg.outer(a, b)', linalg.outer, [[[3], [4]]]),
  product('tensordot', 'np.linalg.tensordot(a, b, axes=1)', (a, b) => linalg.tensordot(a, b, { axes: 1 }), [[[2, 3], [3, 4]]]),
  product('vecdot', 'np.linalg.vecdot(a, b, axis=-2)', (a, b) => linalg.vecdot(a, b, { axis: -2 }), [[[2, 3, 4], [3, 4]]]),
  product('cross', 'np.linalg.cross(a, b)', linalg.cross, [[[2, 1, 3], [4, 3]], [[3], [3]]], { kinds: 'iufc' }),
  product('cross along -2', 'np.linalg.cross(a, b, axis=-2)', (a, b) => linalg.cross(a, b, { axis: -2 }), [[[2, 3, 4], [3, 1]]], { kinds: 'iufc' }),
  product('trace', 'np.linalg.trace(a, offset=1)', (a) => linalg.trace(a, { offset: 1 }), [[[2, 3, 4]]], { result: 'sum' }),
  product('trace in float64', 'np.linalg.trace(a, dtype=float)', (a) => linalg.trace(a, { dtype: 'float64' }), [[[2, 3, 4]]], { result: 'float64', kinds: 'biuf' }),
  row('diagonal', 'np.linalg.diagonal(a, offset=-1)', (a) => linalg.diagonal(a, { offset: -1 }), [[[2, 3, 4]]], { view: true, kinds: 'biufcs' }),
  row('matrixTranspose', 'np.linalg.matrix_transpose(a)', linalg.matrixTranspose, [[[2, 3, 4]]], { view: true, kinds: 'biufcs' }),
  ...[0, 1, 3].map((n) => product(`matrixPower ${n}`, `np.linalg.matrix_power(a, ${n})`, (a) => linalg.matrixPower(a, n), [[[2, 3, 3]]], { finite: true, floor: 128 })),
  // The gradient of the second is below the range of float16.
  ...[-1, -2].map((n) => factoring(`matrixPower ${n}`, `np.linalg.matrix_power(a, ${n})`, (a) => linalg.matrixPower(a, n), SQUARE, 32 ** n, { differentiable: n === -1 })),

  factoring('solve', 'np.linalg.solve(a, b)', linalg.solve, [[[2, 3, 3], [2, 3, 4]], [[1, 5, 5], [5]], [[2, 1, 2, 2], [3, 2, 1]]], 2 ** -3, { mixes: true }),
  factoring('solveTriangular', 'np.linalg.solve(np.triu(a), b)', (a, b) => linalg.solveTriangular(a, b, { upper: true }), [[[2, 3, 3], [3, 4]]], 2 ** -3),
  factoring('inv', 'np.linalg.inv(a)', linalg.inv, SQUARE, 2 ** -5),
  factoring('det', 'np.linalg.det(a)', linalg.det, [[[3, 2, 2]]], 1, { ulps: 32 }),
  factoring('slogdet', 'np.linalg.slogdet(a)', linalg.slogdet, SQUARE, 1, { result: [PRECISE, MAGNITUDE] }),
  factoring('cholesky', 'np.linalg.cholesky(a)', linalg.cholesky, SQUARE, 4, { differentiable: false }),
  factoring('cholesky of the upper triangle', 'np.linalg.cholesky(a, upper=True)', (a) => linalg.cholesky(a, { upper: true }), SQUARE, 4, { differentiable: false }),

  ...['reduced', 'complete'].map((mode) => unsigned(`qr ${mode}`, `np.linalg.qr(a, "${mode}")`, (a) => linalg.qr(a, { mode }), ANY)),
  unsigned('qr for R', '[np.linalg.qr(a, "r")]', (a) => linalg.qr(a, { mode: 'r' }), ANY),
  unsigned('svd', 'np.linalg.svd(a)', linalg.svd, [[[2, 4, 3]], [[1, 2, 3]]]),
  unsigned('svd of thin matrices', 'np.linalg.svd(a, False)', (a) => linalg.svd(a, { fullMatrices: false }), ANY),
  factoring('svdvals', 'np.linalg.svdvals(a)', linalg.svdvals, ANY, 64, { result: MAGNITUDE }),
  unsigned('eigh', 'np.linalg.eigh(a)', linalg.eigh, SQUARE),
  factoring('eigvalsh', 'np.linalg.eigvalsh(a, "U")', (a) => linalg.eigvalsh(a, { upper: true }), SQUARE, 64, { result: MAGNITUDE, differentiable: false }),
  unsigned('eig', 'sorted_eig(a)', sortedEig, SQUARE, { except: ['bool', 'float16', 'bfloat16'] }),
  factoring('eigvals', 'sorted_eig(a)[0]', (a) => tidy(() => sortedEigvals(a)), SQUARE, 64, { result: SPECTRUM, ulps: 32, differentiable: false }),

  factoring('pinv', 'np.linalg.pinv(a)', linalg.pinv, ANY, 2 ** -4),
  factoring('matrixRank', 'np.linalg.matrix_rank(a, rtol=0.6)', (a) => linalg.matrixRank(a, { rtol: 0.6 }), ANY, 1, { result: 'int32', differentiable: false, asListed: true }),
  factoring('lstsq', 'least_squares(a, b)', linalg.lstsq, [[[2, 5, 3], [2, 5, 2]], [[1, 2, 4], [1, 2, 1]]], 16, { result: [PRECISE, MAGNITUDE, 'int32', MAGNITUDE], asListed: true }),
  row('polyfit', 'np.polyfit(wide(b), wide(a), 2)', (y, x) => linalg.polyfit(x, y, 2), [[[12], [12]], [[12, 2], [12]]], { finite: true, result: 'double', ulps: 256, floor: 4 }),
  row('polyfit with weights', 'np.polyfit(wide(b), wide(a), 1, w=wide(c))', (y, x, weights) => linalg.polyfit(x, y, 1, { weights }), [[[12], [12], [12]]], { finite: true, result: 'double', ulps: 256, floor: 4 }),
  product('polyval', 'np.polyval(a, b)', linalg.polyval, [[[4], [2, 3]]], { mixes: true }),

  ...ORDERS.map((ord) => factoring(`matrixNorm ${ord}`, `np.linalg.matrix_norm(a, ord=${python(ord)})`, (a) => linalg.matrixNorm(a, { ord }), [[[2, 4, 3]]], 64, { result: MAGNITUDE })),
  ...[2, 1, 'fro'].map((ord) => factoring(`cond ${ord}`, `np.linalg.cond(a, ${python(ord)})`, (a) => linalg.cond(a, { ord }), [[[2, 3, 3]]], 1, { result: MAGNITUDE })),
  product('vectorNorm', 'np.linalg.vector_norm(a)', linalg.vectorNorm, [[[2, 3, 4]]], { result: MAGNITUDE, floor: 0 }),
  product('vectorNorm over two axes', 'np.linalg.vector_norm(a, axis=(0, 2), ord=3, keepdims=True)', (a) => linalg.vectorNorm(a, { axis: [0, 2], ord: 3, keepdims: true }), [[[2, 3, 4]]], { result: MAGNITUDE, floor: 0 }),
  product('norm', 'np.linalg.norm(a)', linalg.norm, [[[2, 3, 4]]], { result: MAGNITUDE, floor: 0 }),
  product('norm of matrices', 'np.linalg.norm(a, 1, (2, 0), True)', (a) => linalg.norm(a, { ord: 1, axis: [2, 0], keepdims: true }), [[[2, 3, 4]]], { result: MAGNITUDE, floor: 0 }),
];
