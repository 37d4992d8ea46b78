// For public functions of the other entries that are made of several ops.
import type { DType } from '../dtype.js';
import { describe, fail, TensorError } from '../errors.js';
import { addressOf, tidy } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';

/**
 * Runs the body of a public function, frees its temporaries, and puts its name on the errors of the ops that it is
 * made of. The compiler cannot follow dtypes through those, so the function's own signature types the result.
 */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters
export function runAs<Result>(op: string, body: () => unknown): Result {
  try {
    return tidy(body) as Result;
  } catch (error) {
    if (!(error instanceof TensorError) || error.message.startsWith(`${op}: `)) throw error;
    return fail(error.code, op, error.message.replace(/^\w+: /, ''));
  }
}

export const showShape = (x: Tensor): string => `[${x.shape.join(', ')}]`;

/** The size of an axis that the tensor has. */
export const sizeAlong = (x: Tensor, axis: number): number => x.shape.at(axis) ?? 0;

/** This very tensor, if it has the dtype. */
export const inDtype = (x: Tensor, dtype: DType): Tensor => (x.dtype === dtype ? x : x.astype(dtype));

export function checkTensor(op: string, x: unknown): asserts x is Tensor {
  if (!(x instanceof Tensor)) fail('ARGUMENT', op, `needs a tensor, got ${describe(x)}`);
  addressOf(op, x);
}

export function checkNumbers(op: string, x: unknown): asserts x is Tensor {
  checkTensor(op, x);
  if (x.dtype === 'string') fail('DTYPE', op, 'needs numbers, got strings');
}

export function checkFlag(op: string, name: string, value: unknown): boolean {
  if (typeof value !== 'boolean') fail('ARGUMENT', op, `${name} must be true or false, got ${describe(value)}`);
  return value;
}
