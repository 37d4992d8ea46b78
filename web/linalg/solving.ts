// Square systems and inverses.
import type { DType } from '../dtype.js';
import { checkFlag, checkOptions, refuseOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { cast, runAs, runBeside } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { PreciseFloatOf } from '../tensor/types.js';
import { adjoint, product } from './matrices.js';
import { checkSquare, inWorkingDtype, joined, lifted, readOperand, rounded, working } from './operands.js';
import { withRule } from './rules/record.js';
import { checkSides, systemOf } from './systems.js';
import type { Joined, TensorOrList } from './types.js';

/** With `upper`, only that triangle of `a` counts. */
function solveAligned(op: string, a: Tensor, b: Tensor, upper: boolean | undefined): Tensor {
  const x: Tensor = upper === undefined ? call('_solve', a, b, true) : call('_solveTriangular', a, b, upper);
  const isWanted = a.requiresGrad;
  return withRule(op, x, [a, b], [x], (gradient, matrix, _, solution) => {
    const ofB = solveAligned(op, adjoint(matrix.detach()), gradient, upper === undefined ? upper : !upper);
    if (!isWanted) return [null, ofB];
    const ofA = ofB.neg().matmul(adjoint(solution));
    return [upper === undefined ? ofA : upper ? ofA.triu() : ofA.tril(), ofB];
  });
}

function solveSystem(op: string, a: Tensor, given: TensorOrList, upper?: boolean): Tensor {
  checkSquare(op, a);
  const [b, own] = readOperand(op, given);
  checkSides(op, a, b);
  const common = lifted(joined(a.dtype, own));
  // Wide integers are not rounded to the other side's float32 on the way in.
  const dtype = joined(joined(working(common), working(a.dtype)), working(own));
  const isVector = b.ndim === 1;
  const system = systemOf(cast(a, dtype), cast(b, dtype));
  const x = system.restore(solveAligned(op, system.a, system.b, upper));
  return cast(isVector ? x.squeeze(-1) : x, common);
}

/**
 * The `x` for which `a x = b`. `b` is one vector if it has one axis, and otherwise matrices, whose batch broadcasts
 * with that of `a`. A singular `a` is a `LINALG` error.
 */
export function solve<D extends DType, B extends TensorOrList>(
  a: Tensor<D>,
  b: B,
): Tensor<PreciseFloatOf[Joined<D, B>]>;
export function solve(a: Tensor, b: TensorOrList, options?: unknown): Tensor {
  refuseOptions('solve', options);
  return runBeside('solve', [a], () => solveSystem('solve', a, b));
}

/** Like {@link solve}, and faster, for a triangular `a`. `upper` must say which triangle; the other is not read. */
export function solveTriangular<D extends DType, B extends TensorOrList>(
  a: Tensor<D>,
  b: B,
  options: { upper: boolean },
): Tensor<PreciseFloatOf[Joined<D, B>]> {
  const op = 'solveTriangular';
  const { upper } = checkOptions(op, options, ['upper']);
  return runBeside(op, [a], () => solveSystem(op, a, b, checkFlag(op, 'upper', upper)));
}

/** The inverse of matrices in a working dtype. Unless `isStrict`, only a pivot of exactly zero is an error. */
export function invert(op: string, a: Tensor, isStrict = true): Tensor {
  const result: Tensor = call('_inv', a, isStrict);
  return withRule(op, result, [a], [result], (gradient, _, inverse) =>
    product(adjoint(inverse), gradient.neg(), adjoint(inverse)),
  );
}

/** The inverse of each matrix. A singular one is a `LINALG` error. {@link solve} is faster and more accurate. */
export function inv<D extends DType>(a: Tensor<D>): Tensor<PreciseFloatOf[D]>;
export function inv(a: Tensor, options?: unknown): Tensor {
  refuseOptions('inv', options);
  checkSquare('inv', a);
  return runAs('inv', () => rounded(invert('inv', inWorkingDtype(a)), a));
}
