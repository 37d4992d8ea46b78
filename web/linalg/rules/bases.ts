// A decomposition leaves some choices open: the phase of a complex vector, and the basis of a complement. A result
// that depends on one has no gradient.
import { isComplex } from '../../dtype.js';
import { fail } from '../../errors.js';
import type { Tensor } from '../../tensor/tensor.js';
import {
  adjoint,
  diagonalOf,
  firstColumns,
  holdsAnywhere,
  largestOf,
  laterColumns,
  product,
  skewPart,
} from '../matrices.js';
import { columnsOf, limitsOf } from '../operands.js';

/** `dependence` is zero, but for rounding, where the choice does not matter. `scale` has an entry for each matrix. */
function refuseDependence(op: string, dependence: Tensor, scale: Tensor, choice: string): void {
  // Results in float32 may have been rounded to 16 bits since.
  const tolerance = limitsOf(dependence).bits === 64 ? 1e-6 : 2e-2;
  if (holdsAnywhere(largestOf(dependence).gt(scale.mul(tolerance))))
    fail('GRAD', op, `the result depends on ${choice}, which is arbitrary, so it has no gradient`);
}

/** `turns` is the sum of Vᴴ g over the matrices of vectors V that share their phases, and their gradients g. */
export function refusePhases(op: string, turns: Tensor, ...gradients: Tensor[]): void {
  if (!isComplex(turns.dtype)) return;
  const scale = gradients.map(largestOf).reduce((a, b) => a.maximum(b));
  refuseDependence(op, diagonalOf(turns).imag().expandDims(-1), scale, 'the phase of a complex vector');
}

/**
 * The first `count` columns of a unitary matrix, and a gradient for them that includes that of the others, which
 * only move so as to stay orthogonal to them.
 */
export function withoutComplement(op: string, basis: Tensor, gradient: Tensor, count: number): [Tensor, Tensor] {
  if (columnsOf(basis) === count) return [basis, gradient];
  const [kept, complement] = [firstColumns(basis, count), laterColumns(basis, count)];
  const pull = laterColumns(gradient, count);
  const turns = skewPart(adjoint(complement).matmul(pull));
  refuseDependence(op, turns, largestOf(pull), `the choice of the vectors after the first ${count}`);
  return [kept, firstColumns(gradient, count).sub(product(complement, adjoint(pull).matmul(kept)))];
}
