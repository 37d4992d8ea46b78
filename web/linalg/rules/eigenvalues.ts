import { isComplex } from '../../dtype.js';
import { where } from '../../functions/broadcast.js';
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import {
  adjoint,
  conjugate,
  diagonalMask,
  diagonalOf,
  hermitianPart,
  perColumn,
  perRow,
  product,
} from '../matrices.js';
import { columnsOf } from '../operands.js';
import { refusePhases } from './bases.js';

type Pairs = [values: Tensor, vectors: Tensor];

/** Each entry over the gap between the eigenvalues of its column and its row, and zeros on the diagonal. */
const overGaps = (turns: Tensor, values: Tensor): Tensor =>
  where(diagonalMask(columnsOf(values)), 0, turns.div(conjugate(perColumn(values).sub(perRow(values)))));

/** The vectors are found here unless the caller has them, so that a forward pass never pays for them. */
export function eighValuesGradient(gradient: Tensor, a: Tensor, known?: Tensor): Tensor {
  const V = known ?? call<'_eigh', Pairs>('_eigh', a, true)[1];
  return hermitianPart(V.mul(perColumn(gradient)).matmul(adjoint(V)));
}

export function eighVectorsGradient(gradient: Tensor, _: Tensor, values: Tensor, V: Tensor): Tensor {
  const turns = adjoint(V).matmul(gradient);
  refusePhases('eigh', turns, gradient);
  return hermitianPart(product(V, overGaps(turns, values), adjoint(V)));
}

/** V⁻ᴴ `right`, or for a real `a` its real part. */
function overEigenvectors(right: Tensor, V: Tensor, a: Tensor): Tensor {
  const gradient: Tensor = call('_solve', adjoint(V), right, false);
  return isComplex(a.dtype) ? gradient : gradient.real();
}

export function eigValuesGradient(gradient: Tensor, a: Tensor, V: Tensor): Tensor {
  return overEigenvectors(perRow(gradient).mul(adjoint(V)), V, a);
}

export function eigVectorsGradient(gradient: Tensor, a: Tensor, values: Tensor, V: Tensor): Tensor {
  const turns = adjoint(V).matmul(gradient);
  refusePhases('eig', turns, gradient);
  // The vectors keep their unit length.
  const stretches = adjoint(V)
    .matmul(V)
    .mul(perColumn(diagonalOf(turns).real()));
  return overEigenvectors(overGaps(turns.sub(stretches), values).matmul(adjoint(V)), V, a);
}
