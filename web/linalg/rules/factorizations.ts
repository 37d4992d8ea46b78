import { isComplex } from '../../dtype.js';
import { where } from '../../functions/broadcast.js';
import { concat } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import {
  adjoint,
  diagonalMask,
  firstColumns,
  firstRows,
  hermitianPart,
  laterColumns,
  perColumn,
  perRow,
  product,
  skewPart,
  thinSvd,
} from '../matrices.js';
import { columnsOf, rowsOf } from '../operands.js';
import { refusePhases, withoutComplement } from './bases.js';

/** The Hermitian matrix that has this lower triangle. */
const mirrorLower = (a: Tensor): Tensor => hermitianPart(a.tril().add(a.tril(-1)));

/** b R⁻ᴴ, for an upper triangular R. */
const overAdjoint = (b: Tensor, R: Tensor): Tensor => adjoint(call('_solveTriangular', R, adjoint(b), true));

export function choleskyGradient(gradient: Tensor, _: Tensor, L: Tensor): Tensor {
  const R = adjoint(L);
  const middle = mirrorLower(R.matmul(gradient)).mul(0.5);
  return hermitianPart(overAdjoint(call('_solveTriangular', R, middle, true), R));
}

/** From the gradients of Q and R, in any of the modes. */
export function qrGradient([ofQ, ofR]: [Tensor, Tensor], wholeQ: Tensor, wholeR: Tensor): Tensor {
  const count = Math.min(rowsOf(wholeQ), columnsOf(wholeR));
  const [Q, ofThinQ] = withoutComplement('qr', wholeQ, ofQ, count);
  const [R, ofThinR] = [firstRows(wholeR, count), firstRows(ofR, count)];
  // The first columns of a wide matrix decide Q. The others are Q times the rest of R.
  const [square, ofRest] = [firstColumns(R, count), laterColumns(ofThinR, count)];
  const pull = ofThinQ.add(product(Q, laterColumns(R, count).matmul(adjoint(ofRest))));
  const middle = square.matmul(adjoint(firstColumns(ofThinR, count))).sub(adjoint(pull).matmul(Q));
  return concat([overAdjoint(pull.add(Q.matmul(mirrorLower(middle))), square), Q.matmul(ofRest)], -1);
}

/** The vectors are found here unless the caller has them, so that a forward pass never pays for them. */
export function singularValuesGradient(gradient: Tensor, a: Tensor, ...known: [] | [U: Tensor, Vh: Tensor]): Tensor {
  const [U, , Vh] = known.length === 0 ? thinSvd(a) : [known[0], undefined, known[1]];
  const count = columnsOf(gradient);
  return firstColumns(U, count).mul(perColumn(gradient)).matmul(firstRows(Vh, count));
}

export function singularVectorsGradient(
  [ofWholeU, ofWholeVh]: [Tensor, Tensor],
  wholeU: Tensor,
  S: Tensor,
  wholeVh: Tensor,
): Tensor {
  const count = columnsOf(S);
  const [U, ofU] = withoutComplement('svd', wholeU, ofWholeU, count);
  const [V, ofV] = withoutComplement('svd', adjoint(wholeVh), adjoint(ofWholeVh), count);
  const [left, right] = [adjoint(U).matmul(ofU), adjoint(V).matmul(ofV)];
  refusePhases('svd', left.add(right), ofU, ofV);

  // U and V turn together against the gaps between the values, and apart against their sums.
  const isDiagonal = diagonalMask(count);
  const together = where(isDiagonal, 0, skewPart(left.add(right)).div(perColumn(S).sub(perRow(S))));
  const apart = skewPart(left.sub(right)).div(perColumn(S).add(perRow(S)));
  const inner = together.add(isComplex(U.dtype) ? apart : where(isDiagonal, 0, apart));

  const outside = (basis: Tensor, gradient: Tensor, inside: Tensor): Tensor =>
    gradient.sub(basis.matmul(inside)).div(perColumn(S));
  if (rowsOf(U) > count)
    return U.matmul(inner)
      .add(outside(U, ofU, left))
      .matmul(adjoint(V));
  const half = inner.matmul(adjoint(V));
  return U.matmul(rowsOf(V) > count ? half.add(adjoint(outside(V, ofV, right))) : half);
}
