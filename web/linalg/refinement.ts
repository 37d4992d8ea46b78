// Restores the digits that a least-squares solution loses to an ill-conditioned matrix. That takes residuals in more
// than float64, so each factor is split into a short part, whose products and their sums are exact, and the rest.
import { where } from '../functions/broadcast.js';
import { full } from '../functions/create.js';
import type { Tensor } from '../tensor/tensor.js';
import { adjoint, firstColumns, holdsAnywhere, rowsOver } from './matrices.js';
import { columnsOf, rowsOf } from './operands.js';
import type { Truncated } from './rules/least-squares.js';

/** A solution has lost few digits below this condition number. Past the other, a correction would not converge. */
const WORTHWHILE = 1e3;
const HOPELESS = 1e15;

type Split = [short: Tensor, rest: Tensor];

/** For each column, a power of two that is at least its largest magnitude. Dividing by it rounds nothing. */
function scalesOf(x: Tensor): Tensor {
  const exponents = x.norm(-2, { ord: Infinity, keepdims: true }).log2().ceil().clip(-900, 1023);
  return full([], 2, { dtype: 'float64' }).pow(exponents);
}

/** The short part is a multiple of `unit`. */
function split(x: Tensor, unit: Tensor | number): Split {
  const short = x.div(unit);
  short.round({ out: short }).mul(unit, { out: short });
  return [short, x.sub(short)];
}

/** `a x`, as an exact term and a small one. */
function splitProduct([short, rest]: Split, x: Tensor, unit: number): Split {
  const [shortX, restX] = split(x, scalesOf(x).mul(unit));
  return [short.matmul(shortX), short.matmul(restX).add(rest.matmul(x))];
}

/** A better solution than `x`, given the decomposition of `a`, whose `U` is not used. Nothing may be recording. */
export function refined(a: Tensor, b: Tensor, x: Tensor, [, S, Vh, isKept]: Truncated): Tensor {
  const largest = firstColumns(S, 1);
  if (!holdsAnywhere(isKept.logicalAnd(S.lt(largest.div(WORTHWHILE))))) return x;

  const unit = 2 ** -Math.floor((50 - Math.log2(Math.max(rowsOf(a), columnsOf(a)))) / 2);
  const scales = scalesOf(a);
  const [short, rest] = split(a.div(scales), unit);
  const [most, little] = splitProduct([short, rest], x.mul(scales.matrixTranspose()), unit);
  const residual = b.sub(most).sub(little);
  const [slope, slight] = splitProduct([adjoint(short), adjoint(rest)], residual, unit);

  // The normal equations, aᴴ a d = aᴴ r, are accurate enough for a small correction. The order avoids overflow.
  const isSound = isKept.logicalAnd(S.gt(largest.div(HOPELESS)));
  const components = rowsOver(Vh.mul(scales), S, isSound).matmul(slope.add(slight));
  const correction = adjoint(Vh).matmul(rowsOver(components, S, isSound));
  return where(correction.isfinite(), x.add(correction), x);
}
