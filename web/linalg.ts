/**
 * Linear algebra on matrices and batches of them: the Array API's extension, least squares and polynomials.
 * @module flattensor/linalg
 */
import './tensor/tensor.js';

export { det, slogdet, type SlogdetResult } from './linalg/determinants.js';
export { eig, eigh, eigvals, eigvalsh, type EigResult, type EighResult } from './linalg/eigenvalues.js';
export {
  cholesky,
  qr,
  svd,
  svdvals,
  type QrResult,
  type SvdResult,
  type TriangleOptions,
} from './linalg/factorizations.js';
export { lstsq, matrixRank, pinv, type LstsqResult, type RankOptions } from './linalg/least-squares.js';
export { cond, matrixNorm, norm, vectorNorm, type MatrixOrder } from './linalg/norms.js';
export { polyfit, polyval, type PolyfitOptions } from './linalg/polynomials.js';
export {
  cross,
  diagonal,
  matmul,
  matrixPower,
  matrixTranspose,
  outer,
  tensordot,
  trace,
  vecdot,
} from './linalg/products.js';
export { inv, solve, solveTriangular } from './linalg/solving.js';
