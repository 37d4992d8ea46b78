import { where } from '../../functions/broadcast.js';
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import {
  adjoint,
  conjugate,
  diagonalMask,
  holdsAnywhere,
  identityWhere,
  perColumn,
  perMatrix,
  thinSvd,
} from '../matrices.js';
import { columnsOf, limitsOf } from '../operands.js';

/** The conjugates of the cofactors, which a singular matrix has too. */
function cofactorsBySvd(a: Tensor): Tensor {
  const [U, S, Vh] = thinSvd(a);
  const others = where(diagonalMask(columnsOf(a)), 1, perColumn(S)).prod(-1);
  const sign = conjugate(call('_det', U).mul(call('_det', Vh)));
  return U.mul(perColumn(others)).matmul(Vh).mul(perMatrix(sign));
}

export function detGradient(gradient: Tensor, a: Tensor, determinant: Tensor): Tensor {
  const hasOverflowed = determinant.isinf().logicalAnd(a.isfinite().all([-2, -1]));
  const isExtreme = determinant.abs().lt(limitsOf(a).smallestNormal).logicalOr(hasOverflowed);
  // The inverse and the determinant share their pivots, so the error of a tiny one cancels in this product.
  const cofactors = adjoint(call('_inv', identityWhere(isExtreme, a), false).mul(perMatrix(determinant)));
  if (holdsAnywhere(isExtreme)) cofactors.maskedAssign(isExtreme, cofactorsBySvd(a.maskedSelect(isExtreme)));
  return cofactors.mul(perMatrix(gradient));
}

export const logabsdetGradient = (gradient: Tensor, a: Tensor): Tensor =>
  adjoint(call('_inv', a, true)).mul(perMatrix(gradient));

/** A complex sign only turns, so what counts is the part of its gradient at right angles to it. */
export function signGradient(gradient: Tensor, a: Tensor, sign: Tensor): Tensor {
  const relative = gradient.mul(sign.conj());
  return logabsdetGradient(relative.sub(relative.real()), a);
}
