// The gradients of flattensor/linalg are PyTorch's, also where that is a convention: cholesky's and eigh's are symmetric.
const { concat } = require('flattensor');
const linalg = require('flattensor/linalg');
const { compareGradients } = require('./oracle.cjs');

// prettier-ignore
const [GENERAL, DEFINITE, TALL, WIDE] = [
  [[[3, -1, 0.5], [1, 4, -2], [-0.5, 1, 6]], [[0.5, 5, 1], [-3, 1, 0], [1, 0.5, -2]]],
  [[[4, 1, -1], [1, 7, 2], [-1, 2, 12]], [[9, -2, 1], [-2, 5, 0.5], [1, 0.5, 2]]],
  [[6, 1], [-1, 3], [0.5, -1], [2, 0.5]],
  [[6, -1, 0.5, 2], [1, 3, -1, 0.5]],
];
// prettier-ignore
const RIGHT = [[1, 2], [-1, 0.5], [3, -2]];

const joined = (result) => concat(Object.values(result), null);
const magnitudes = (result) => joined(result).abs();
const inTorch = (call, each = '') => `torch.cat([each${each}.flatten() for each in torch.linalg.${call}])`;

// prettier-ignore
const CASES = [
  ['torch.linalg.solve(a, b)', linalg.solve, GENERAL, RIGHT],
  ...[true, false].flatMap((upper) => [
    [`torch.linalg.solve_triangular(a, b, upper=${upper ? 'True' : 'False'})`, (a, b) => linalg.solveTriangular(a, b, { upper }), DEFINITE, RIGHT],
    [`torch.linalg.cholesky(a, upper=${upper ? 'True' : 'False'})`, (a) => linalg.cholesky(a, { upper }), DEFINITE],
  ]),
  ['torch.linalg.inv(a)', linalg.inv, GENERAL],
  ['torch.linalg.det(a)', linalg.det, GENERAL],
  ['torch.linalg.slogdet(a)[1]', (a) => linalg.slogdet(a).logabsdet, GENERAL],
  ['torch.linalg.eigvalsh(a)', linalg.eigvalsh, DEFINITE],
  [inTorch('eigh(a)', '.abs()'), (a) => magnitudes(linalg.eigh(a)), DEFINITE],
  ['torch.linalg.eigvals(a).abs().sum(-1)', (a) => linalg.eigvals(a).abs().sum(-1), GENERAL],
  ['torch.linalg.matrix_power(a, -2)', (a) => linalg.matrixPower(a, -2), GENERAL],
  ['torch.linalg.cross(a, b)', linalg.cross, GENERAL, DEFINITE],
  ["torch.linalg.lstsq(a, b, driver='gelsd')[0]", (a, b) => linalg.lstsq(a, b).solution, TALL, [[1], [2], [-1], [3]]],
  ...[GENERAL, TALL, WIDE].flatMap((matrix) => [
    [inTorch('qr(a)', '.square()'), (a) => joined(linalg.qr(a)).square(), matrix],
    [inTorch('svd(a, full_matrices=False)', '.square()'), (a) => joined(linalg.svd(a, { fullMatrices: false })).square(), matrix],
    ['torch.linalg.svdvals(a)', linalg.svdvals, matrix],
    ['torch.linalg.pinv(a)', linalg.pinv, matrix],
    ["torch.linalg.matrix_norm(a, 'nuc')", (a) => linalg.matrixNorm(a, { ord: 'nuc' }), matrix],
  ]),
];

compareGradients(CASES.map(([expression, compute, ...inputs]) => [expression, compute, inputs]));
