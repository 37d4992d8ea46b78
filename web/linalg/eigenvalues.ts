// Eigenvalues and eigenvectors.
import type { DType } from '../dtype.js';
import { refuseOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { runAs } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { PreciseFloatOf, PreciseRealOf } from '../tensor/types.js';
import { readsUpper, type TriangleOptions } from './factorizations.js';
import { adjoint } from './matrices.js';
import { checkSquare, inWorkingDtype, rounded } from './operands.js';
import { eighValuesGradient, eighVectorsGradient, eigValuesGradient, eigVectorsGradient } from './rules/eigenvalues.js';
import { withRule } from './rules/record.js';
import type { EigenOf } from './types.js';

/** What {@link eigh} gives. */
export interface EighResult<D extends DType = DType> {
  /** From the least up. */
  eigenvalues: Tensor<PreciseRealOf[D]>;
  /** Orthonormal columns, one for each eigenvalue. */
  eigenvectors: Tensor<PreciseFloatOf[D]>;
}

/** What {@link eig} gives. */
export interface EigResult<D extends DType = DType> {
  /** In no particular order. */
  eigenvalues: Tensor<EigenOf[D]>;
  /** Columns of unit length, one for each eigenvalue. */
  eigenvectors: Tensor<EigenOf[D]>;
}

/** The matrices in a working dtype, with the triangle to read below the diagonal. */
function lowerOf(op: string, a: Tensor, options: TriangleOptions | undefined): Tensor {
  const upper = readsUpper(op, options);
  checkSquare(op, a);
  return inWorkingDtype(upper ? adjoint(a) : a);
}

/** The eigenvalues and eigenvectors of each symmetric or Hermitian matrix. */
export function eigh<D extends DType>(a: Tensor<D>, options?: TriangleOptions): EighResult<D> {
  return runAs('eigh', () => {
    const input = lowerOf('eigh', a, options);
    const [values, vectors]: [Tensor, Tensor] = call('_eigh', input, true);
    withRule('eigh', values, [input], [vectors], eighValuesGradient);
    withRule('eigh', vectors, [input], [values, vectors], eighVectorsGradient);
    return { eigenvalues: rounded(values, a), eigenvectors: rounded(vectors, a) };
  });
}

/** The eigenvalues of each symmetric or Hermitian matrix, from the least up. */
export function eigvalsh<D extends DType>(a: Tensor<D>, options?: TriangleOptions): Tensor<PreciseRealOf[D]> {
  return runAs('eigvalsh', () => {
    const input = lowerOf('eigvalsh', a, options);
    const [values]: [Tensor, undefined] = call('_eigh', input, false);
    return rounded(withRule('eigvalsh', values, [input], [], eighValuesGradient), a);
  });
}

/** The eigenvalues and right eigenvectors of each square matrix. They are complex, for a real matrix too. */
export function eig<D extends DType>(a: Tensor<D>): EigResult<D>;
export function eig(a: Tensor, options?: unknown): EigResult {
  refuseOptions('eig', options);
  checkSquare('eig', a);
  return runAs('eig', () => {
    const input = inWorkingDtype(a);
    const [eigenvalues, eigenvectors]: [Tensor, Tensor] = call('_eig', input, true);
    withRule('eig', eigenvalues, [input], [eigenvectors], eigValuesGradient);
    withRule('eig', eigenvectors, [input], [eigenvalues, eigenvectors], eigVectorsGradient);
    return { eigenvalues, eigenvectors };
  });
}

/** The eigenvalues of each square matrix, as complex numbers in no particular order. */
export function eigvals<D extends DType>(a: Tensor<D>): Tensor<EigenOf[D]>;
export function eigvals(a: Tensor, options?: unknown): Tensor {
  refuseOptions('eigvals', options);
  checkSquare('eigvals', a);
  return runAs('eigvals', () => {
    const input = inWorkingDtype(a);
    // A second run, in the backward pass, might order the values differently.
    const [values, vectors]: [Tensor, Tensor | undefined] = call('_eig', input, input.requiresGrad);
    return vectors ? withRule('eigvals', values, [input], [vectors], eigValuesGradient) : values;
  });
}
