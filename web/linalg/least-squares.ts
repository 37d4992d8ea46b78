// What follows from the singular values above a threshold: rank, the pseudo-inverse and least squares.
import { isComplex, realDType, type DType } from '../dtype.js';
import { fail } from '../errors.js';
import { broadcastShapes } from '../functions/broadcast.js';
import { checkNumbers } from '../functions/checks.js';
import { arange, zeros } from '../functions/create.js';
import { concat } from '../functions/join.js';
import { checkOptions, checkRange } from '../options.js';
import { call } from '../runtime/call.js';
import { sameShape, showShape } from '../shapes.js';
import { cast, runAs, runBeside, widestDtype } from '../tensor/composed.js';
import { withRecording } from '../tensor/pass.js';
import { Tensor } from '../tensor/tensor.js';
import type { PreciseFloatOf, PreciseRealOf } from '../tensor/types.js';
import { singularValuesOf } from './factorizations.js';
import {
  adjoint,
  firstColumns,
  firstRows,
  holdsAnywhere,
  laterColumns,
  perRow,
  rowsOver,
  thinSvd,
} from './matrices.js';
import {
  batchOf,
  checkMatrices,
  columnsOf,
  inWorkingDtype,
  joined,
  lifted,
  limitsOf,
  readOperand,
  rounded,
  rowsOf,
} from './operands.js';
import { refined } from './refinement.js';
import { singularValuesGradient } from './rules/factorizations.js';
import { pinvGradient, type Truncated } from './rules/least-squares.js';
import { withRule } from './rules/record.js';
import { checkSides, systemOf } from './systems.js';
import type { Joined, TensorOrList } from './types.js';

/** The option of {@link matrixRank} and {@link pinv}. */
export interface RankOptions {
  /**
   * Singular values of at most this share of the largest count as zero: one number, or a tensor that broadcasts to
   * the batch. The default is `max(m, n)` times the epsilon of the dtype in which they are computed.
   */
  rtol?: number | Tensor;
}

/** What {@link lstsq} gives for an `a` of `[m, n]` and a `b` of `[m, k]`, or of `[m]`. */
export interface LstsqResult<D extends DType = DType> {
  /** Of shape `[n, k]`, or `[n]`. */
  solution: Tensor<PreciseFloatOf[D]>;
  /** The sum of squared errors in each column of `b`. As in NumPy, it is empty unless `m > n` and every rank is `n`. */
  residuals: Tensor<PreciseRealOf[D]>;
  /** How many singular values counted. */
  rank: Tensor<'int32'>;
  /** Those of `a`, from the largest down. */
  singularValues: Tensor<PreciseRealOf[D]>;
}

/** The threshold for each of the matrices, which are in a working dtype. */
function toleranceFor(op: string, name: string, given: unknown, a: Tensor): number | Tensor {
  if (given === undefined) return Math.max(rowsOf(a), columnsOf(a)) * limitsOf(a).eps;
  if (!(given instanceof Tensor)) return checkRange(op, name, given);
  const shares = given as Tensor;
  checkNumbers(op, shares);
  if (isComplex(shares.dtype)) fail('DTYPE', op, `${name} must be real, got ${shares.dtype}`);
  if (!sameShape(broadcastShapes(shares.shape, batchOf(a)), batchOf(a))) {
    fail(
      'SHAPE',
      op,
      `${name} of shape ${showShape(shares.shape)} does not fit the batch of shape ${showShape(a.shape)}`,
    );
  }
  return perRow(shares.detach().maximum(0));
}

/** The largest value may have overflowed, and no other is above a share of infinity. */
const areAbove = (S: Tensor, tolerance: number | Tensor): Tensor => S.gt(firstColumns(S, 1).nanToNum().mul(tolerance));

function truncatedSvd(a: Tensor, tolerance: number | Tensor): Truncated {
  const [U, S, Vh] = thinSvd(a);
  return [U, S, Vh, areAbove(S, tolerance)];
}

/** The rank of each matrix: how many of its singular values are not negligible. */
export function matrixRank(a: Tensor, options?: RankOptions): Tensor<'int32'> {
  const op = 'matrixRank';
  const { rtol } = checkOptions(op, options, ['rtol']);
  checkMatrices(op, a);
  return runAs(op, () => {
    const input = inWorkingDtype(a.detach());
    const tolerance = toleranceFor(op, 'rtol', rtol, input);
    return areAbove(singularValuesOf(op, input), tolerance).countNonzero(-1);
  });
}

/** The Moore-Penrose pseudo-inverse of each matrix. */
export function pinv<D extends DType>(a: Tensor<D>, options?: RankOptions): Tensor<PreciseFloatOf[D]> {
  const { rtol } = checkOptions('pinv', options, ['rtol']);
  checkMatrices('pinv', a);
  return runAs('pinv', () => {
    const input = inWorkingDtype(a);
    const factors = truncatedSvd(input, toleranceFor('pinv', 'rtol', rtol, input));
    const [U, S, Vh, isKept] = factors;
    const result = adjoint(rowsOver(Vh, S, isKept)).matmul(adjoint(U));
    return rounded(
      withRule('pinv', result, [input], factors, (gradient, _, ...held) => pinvGradient(gradient, ...held)),
      a,
    );
  });
}

/** `right diag(1 / S) leftᴴ b`, over the singular values that count. */
function applyInverse(left: Tensor, S: Tensor, right: Tensor, isKept: Tensor, b: Tensor): Tensor {
  return right.matmul(rowsOver(adjoint(left).matmul(b), S, isKept));
}

/** A square system with the same solution and singular values as a tall one, found with no Q or U of full height. */
function compress(a: Tensor, b: Tensor): [Tensor, Tensor] {
  const count = columnsOf(a);
  // Factoring many columns of b would cost more than it saves.
  if (rowsOf(a) <= count || columnsOf(b) > count) return [a, b];
  const [, R]: [undefined, Tensor] = call('_qr', concat([a, b], -1), 0);
  const top = firstRows(R, count);
  return [firstColumns(top, count), laterColumns(top, count)];
}

function leastSquaresGradients(gradient: Tensor, a: Tensor, b: Tensor, rank: Tensor): Tensor[] {
  const [U, S, Vh] = thinSvd(a);
  const isKept = arange(columnsOf(S), { dtype: 'int32' }).lt(perRow(rank));
  return [
    pinvGradient(gradient.matmul(adjoint(b)), U, S, Vh, isKept),
    applyInverse(adjoint(Vh), S, U, isKept, gradient),
  ];
}

/** For matrices `a` and `b` of one working dtype, whose batches broadcast. */
export function leastSquares(
  op: string,
  a: Tensor,
  b: Tensor,
  rcond: number | undefined,
): Record<'solution' | 'rank' | 'singularValues', Tensor> {
  const tolerance = toleranceFor(op, 'rcond', rcond === undefined ? rcond : checkRange(op, 'rcond', rcond), a);
  const system = systemOf(a, b);
  const { x, values, rank } = withRecording(op, false, () => {
    const [matrix, right] = compress(system.a, system.b);
    const factors = truncatedSvd(matrix, tolerance);
    const [U, S, Vh, isKept] = factors;
    const first = applyInverse(U, S, adjoint(Vh), isKept, right);
    return { x: refined(system.a, system.b, first, factors), values: S, rank: isKept.countNonzero(-1) };
  });
  withRule(op, x, [system.a, system.b], [rank], leastSquaresGradients);
  withRule(op, values, [system.a], [], singularValuesGradient);
  return {
    solution: system.restore(x),
    rank: rank.reshape(batchOf(a)),
    singularValues: values.reshape([...batchOf(a), columnsOf(values)]),
  };
}

function residualsOf(a: Tensor, b: Tensor, solution: Tensor, rank: Tensor): Tensor {
  const hasNone = rowsOf(a) <= columnsOf(a) || holdsAnywhere(rank.lt(columnsOf(a)));
  if (hasNone) return zeros([0], { dtype: 'float64' });
  // At the minimum, a change of the solution has no effect on them.
  return b.sub(a.matmul(solution.detach())).abs().square().sum(-2);
}

/**
 * The `x` that minimises the length of `a x - b`, and of several such the shortest. `b` is as for `solve`. As in NumPy,
 * the work is done in float64, and singular values of at most `rcond` times the largest count as zero. Its default is
 * `max(m, n)` times the epsilon of float64.
 */
export function lstsq<D extends DType, B extends TensorOrList>(
  a: Tensor<D>,
  b: B,
  options?: { rcond?: number },
): LstsqResult<Joined<D, B>> {
  const op = 'lstsq';
  const { rcond } = checkOptions(op, options, ['rcond']);
  checkMatrices(op, a);
  return runBeside(op, [a], () => {
    const [given, own] = readOperand(op, b);
    checkSides(op, a, given);
    const dtype = lifted(joined(a.dtype, own));
    const isVector = given.ndim === 1;
    const matrix = cast(a, widestDtype(op, dtype));
    const right = cast(isVector ? given.expandDims(1) : given, matrix.dtype);
    const { solution, rank, singularValues } = leastSquares(op, matrix, right, rcond);
    return {
      solution: cast(isVector ? solution.squeeze(-1) : solution, dtype),
      residuals: cast(residualsOf(matrix, right, solution, rank), realDType(dtype)),
      rank,
      singularValues: cast(singularValues, realDType(dtype)),
    };
  });
}
