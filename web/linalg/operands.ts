// What every function here does first: it checks its operands, and brings them to a dtype that the kernels have.
import { finfo, type FloatInfo } from '../dtype-queries.js';
import { isComplex, isHalf, isInexact, type DType, type FloatDType } from '../dtype.js';
import { fail } from '../errors.js';
import { resultType } from '../functions/broadcast.js';
import { checkNumbers } from '../functions/checks.js';
import { showShape } from '../shapes.js';
import { cast, operandFor, sizeAlong, widest } from '../tensor/composed.js';
import { Tensor } from '../tensor/tensor.js';
import type { Operand } from '../tensor/types.js';
import { isTypedArray } from '../typed-arrays.js';

export const rowsOf = (a: Tensor): number => sizeAlong(a, -2);
export const columnsOf = (a: Tensor): number => sizeAlong(a, -1);
export const batchOf = (a: Tensor): number[] => a.shape.slice(0, -2);

export function checkRank(op: string, a: Tensor): void {
  if (a.ndim < 2) fail('SHAPE', op, `needs a matrix or a batch of them, got shape ${showShape(a.shape)}`);
}

export function checkMatrices(op: string, a: Tensor): void {
  checkNumbers(op, a);
  checkRank(op, a);
}

export function checkSquare(op: string, a: Tensor): void {
  checkMatrices(op, a);
  if (rowsOf(a) !== columnsOf(a)) fail('SHAPE', op, `needs square matrices, got shape ${showShape(a.shape)}`);
}

/** A second operand, and the dtype with which it takes part in promotion. */
export type Read = [values: Tensor, dtype: DType];

/** A list or a scalar keeps all its digits. It can make a result complex, but no wider: bool yields to every dtype. */
export function readOperand(op: string, given: Operand): Read {
  if (!(given instanceof Tensor) && !isTypedArray(given)) {
    const values = widest(op, given);
    return [values, isComplex(values.dtype) ? 'complex64' : 'bool'];
  }
  const values = given instanceof Tensor ? given : operandFor(op, given);
  checkNumbers(op, values);
  return [values, values.dtype];
}

/** The dtype of a result. As for `mean`, it is float64 for the integers that float32 cannot hold. */
export function lifted(dtype: DType): DType {
  if (isInexact(dtype)) return dtype;
  return /32|64/.test(dtype) ? 'float64' : 'float32';
}

/** The dtype in which to compute. */
export const working = (dtype: DType): DType => (isHalf(dtype) ? 'float32' : lifted(dtype));

export const joined = (a: DType, b: DType): DType => (a === b || b === 'bool' ? a : resultType(a, b));

export const inWorkingDtype = (x: Tensor): Tensor => cast(x, working(x.dtype));

/** The limits of a tensor in a working dtype. */
export const limitsOf = (x: Tensor): FloatInfo => finfo(x.dtype as FloatDType);

/** A result that was computed from `source`, in 16 bits again if that is. */
export const rounded = (result: Tensor, source: Tensor): Tensor =>
  isHalf(source.dtype) ? result.astype(source.dtype) : result;

/** Frees a temporary as soon as the next has been made, so that a loop's memory stays the same. */
export function replace(last: Tensor, next: Tensor): Tensor {
  last.dispose();
  return next;
}
