import { where } from '../../functions/broadcast.js';
import type { Tensor } from '../../tensor/tensor.js';
import { adjoint, hermitianPart, perColumn, perRow, skewPart } from '../matrices.js';
import { columnsOf, rowsOf } from '../operands.js';

/** A thin singular value decomposition, and which of its values count. */
export type Truncated = [U: Tensor, S: Tensor, Vh: Tensor, isKept: Tensor];

/**
 * The gradient through a pseudo-inverse, while its rank stays. It holds for repeated singular values, and when those
 * that were cut are not negligible.
 */
export function pinvGradient(gradient: Tensor, ...[U, S, Vh, isKept]: Truncated): Tensor {
  const inverses = where(isKept, S.reciprocal(), 0);
  const [ofRow, ofColumn] = [perRow(inverses), perColumn(inverses)];
  const isAlike = perRow(isKept).eq(perColumn(isKept));
  // These are the divided differences of 1 / s, in which a gap remains only between a value kept and one cut.
  const both = ofRow.mul(ofColumn);
  const stretches = where(isAlike, both.neg(), ofRow.sub(ofColumn).div(perRow(S).sub(perColumn(S))));
  const turns = where(isAlike, both, ofRow.add(ofColumn).div(perRow(S).add(perColumn(S))));

  const pull = adjoint(Vh.matmul(gradient));
  const inside = adjoint(U).matmul(pull);
  const inner = hermitianPart(inside).mul(stretches).add(skewPart(inside).mul(turns));
  if (rowsOf(U) > columnsOf(U)) {
    const outside = pull.sub(U.matmul(inside)).mul(ofColumn).mul(ofColumn);
    return U.matmul(inner).add(outside).matmul(Vh);
  }
  const half = inner.matmul(Vh);
  if (rowsOf(Vh) === columnsOf(Vh)) return U.matmul(half);
  const outside = adjoint(gradient.matmul(U)).sub(inside.matmul(Vh)).mul(ofRow).mul(ofRow);
  return U.matmul(half.add(outside));
}
