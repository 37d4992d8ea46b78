// The Cholesky, QR and singular value decompositions.
import type { DType } from '../dtype.js';
import { zerosLike } from '../functions/create.js';
import { checkChoice, checkFlag, checkOptions, refuseOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { runAs } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { PreciseFloatOf, PreciseRealOf } from '../tensor/types.js';
import { checkMatrices, checkSquare, columnsOf, inWorkingDtype, rounded, rowsOf } from './operands.js';
import {
  choleskyGradient,
  qrGradient,
  singularValuesGradient,
  singularVectorsGradient,
} from './rules/factorizations.js';
import { withJointRule, withRule } from './rules/record.js';

/** The option of the functions that take a symmetric or Hermitian matrix, of which they read one triangle. */
export interface TriangleOptions {
  /** Whether that is the upper one. The default is false. */
  upper?: boolean;
}

/** What {@link qr} gives. The matrix is `Q R`. */
export interface QrResult<D extends DType = DType> {
  /** Its columns are orthonormal. */
  Q: Tensor<PreciseFloatOf[D]>;
  /** Upper triangular. */
  R: Tensor<PreciseFloatOf[D]>;
}

/** What {@link svd} gives. The matrix is `U diag(S) Vh`. */
export interface SvdResult<D extends DType = DType> {
  /** The left singular vectors, as columns. */
  U: Tensor<PreciseFloatOf[D]>;
  /** The singular values, from the largest down. */
  S: Tensor<PreciseRealOf[D]>;
  /** The conjugates of the right singular vectors, as rows. */
  Vh: Tensor<PreciseFloatOf[D]>;
}

export function readsUpper(op: string, options: TriangleOptions | undefined): boolean {
  const { upper = false } = checkOptions(op, options, ['upper']);
  return checkFlag(op, 'upper', upper);
}

/**
 * The lower triangular `L` for which `a = L Lᴴ`, or with `upper` the upper triangular `U` for which `a = Uᴴ U`. A matrix
 * that is not positive definite is a `LINALG` error.
 */
export function cholesky<D extends DType>(a: Tensor<D>, options?: TriangleOptions): Tensor<PreciseFloatOf[D]> {
  const op = 'cholesky';
  const upper = readsUpper(op, options);
  checkSquare(op, a);
  return runAs(op, () => {
    const input = inWorkingDtype(upper ? a.matrixTranspose() : a);
    const L: Tensor = call('_cholesky', input);
    withRule(op, L, [input], [L], choleskyGradient);
    return rounded(upper ? L.matrixTranspose().contiguous() : L, a);
  });
}

const factorQr = (a: Tensor, isComplete: boolean): [Q: Tensor, R: Tensor] =>
  call('_qr', a, isComplete ? rowsOf(a) : Math.min(rowsOf(a), columnsOf(a)));

/**
 * The QR decomposition of each `[m, n]` matrix. `Q` has `min(m, n)` columns, or with `mode: 'complete'` all `m`.
 */
export function qr<D extends DType>(a: Tensor<D>, options?: { mode?: 'reduced' | 'complete' }): QrResult<D>;
/** With `mode: 'r'`, `Q` is not formed. */
export function qr<D extends DType>(
  a: Tensor<D>,
  options: { mode: 'reduced' | 'complete' | 'r' },
): Pick<QrResult<D>, 'R'>;
export function qr(a: Tensor, options?: { mode?: 'reduced' | 'complete' | 'r' }): Pick<QrResult, 'R'> {
  const { mode = 'reduced' } = checkOptions('qr', options, ['mode']);
  checkChoice('qr', 'mode', mode, ['reduced', 'complete', 'r']);
  checkMatrices('qr', a);
  return runAs('qr', () => {
    const input = inWorkingDtype(a);
    if (mode === 'r') {
      const [, R]: [undefined, Tensor] = call('_qr', input, 0);
      withRule('qr', R, [input], [], (gradient, matrix) => {
        const factors = factorQr(matrix, false);
        return qrGradient([zerosLike(factors[0]), gradient], ...factors);
      });
      return { R: rounded(R, a) };
    }
    const factors = factorQr(input, mode === 'complete');
    const [Q, R] = withJointRule('qr', factors, input, factors, qrGradient);
    return { Q: rounded(Q, a), R: rounded(R, a) };
  });
}

/**
 * The singular value decomposition of each `[m, n]` matrix. `U` and `Vh` are square. With `fullMatrices: false` they
 * have only the `min(m, n)` vectors that belong to `S`, which for a tall or wide matrix saves much time and memory.
 */
export function svd<D extends DType>(a: Tensor<D>, options?: { fullMatrices?: boolean }): SvdResult<D> {
  const { fullMatrices = true } = checkOptions('svd', options, ['fullMatrices']);
  checkFlag('svd', 'fullMatrices', fullMatrices);
  checkMatrices('svd', a);
  return runAs('svd', () => {
    const input = inWorkingDtype(a);
    const [left, S, right]: [Tensor, Tensor, Tensor] = call('_svd', input, true, fullMatrices);
    const [U, Vh] = withJointRule('svd', [left, right], input, [left, S, right], singularVectorsGradient);
    withRule('svd', S, [input], [left, right], singularValuesGradient);
    return { U: rounded(U, a), S: rounded(S, a), Vh: rounded(Vh, a) };
  });
}

/** The singular values of matrices in a working dtype. */
export function singularValuesOf(op: string, a: Tensor): Tensor {
  const [, S]: [undefined, Tensor, undefined] = call('_svd', a, false, false);
  return withRule(op, S, [a], [], singularValuesGradient);
}

/** The singular values of each matrix, from the largest down. */
export function svdvals<D extends DType>(a: Tensor<D>): Tensor<PreciseRealOf[D]>;
export function svdvals(a: Tensor, options?: unknown): Tensor {
  refuseOptions('svdvals', options);
  checkMatrices('svdvals', a);
  return runAs('svdvals', () => rounded(singularValuesOf('svdvals', inWorkingDtype(a)), a));
}
