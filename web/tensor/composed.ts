// For public functions and methods that are made of several ops.
import { DTYPE_NAMES, dtypeCode, isComplex, isInexact, type DType } from '../dtype.js';
import { fail, TensorError } from '../errors.js';
import { call, callAs } from '../runtime/call.js';
import { checkDevice, onDevice } from '../runtime/devices.js';
import { isHandle, tidy } from '../runtime/handle.js';
import type { Tensor } from './tensor.js';
import type { Operand } from './types.js';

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

/** The same, for a body that makes tensors out of nothing. They go on the device of the first operand that has one. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters
export function runBeside<Result>(op: string, operands: readonly unknown[], body: () => unknown): Result {
  return runAs(op, () => onDevice(op, (operands.find(isHandle) as Tensor | undefined)?.device, body));
}

/** The size of an axis that the tensor has. */
export const sizeAlong = (x: Tensor, axis: number): number => x.shape.at(axis) ?? 0;

/** This very tensor, if it has the dtype. */
export const cast = (x: Tensor, dtype: DType): Tensor => (x.dtype === dtype ? x : x.astype(dtype));

/**
 * A new tensor: a view of a tensor, a copy of a typed array, or a scalar or a list in the dtype that it promotes to with
 * `peer`. Without that, numbers give float32.
 */
export const operandFor = (op: string, value: Operand, peer?: Tensor): Tensor => callAs(op, 'operand', value, peer);

export const promoted = (...tensors: Tensor[]): DType => DTYPE_NAMES[call('resultType', tensors)] as DType;

export const floatOf = (dtype: DType): DType => (isInexact(dtype) ? dtype : 'float32');

const emptyOf = (dtype: DType): Tensor => call('empty', 0, dtypeCode('empty', dtype));

/** A tensor with the dtype and the device of `x.mean()`. */
export const peerOfMean = (x: Tensor): Tensor => onDevice('mean', x.device, () => emptyOf(x.dtype)).mean();

/** The dtype in which to keep the most digits. The GPU has no float64, and so refuses integers that float32 would round. */
export function widestDtype(op: string, dtype: DType): DType {
  if (isComplex(dtype)) return 'complex128';
  return checkDevice(op) === 'gpu' && !/int(32|64)/.test(dtype) ? 'float32' : 'float64';
}

/** The operand in that dtype, with as many digits of a list. */
export function widest(op: string, value: Operand): Tensor {
  const x = operandFor(op, value, emptyOf(widestDtype(op, 'float32')));
  return cast(x, widestDtype(op, x.dtype));
}

/** `x`, or an `ARGUMENT` error unless all of a bool tensor is true. Go on with the result: on the GPU, the error goes with it. */
export const provided = (op: string, x: Tensor, truths: Tensor, message: string): Tensor =>
  callAs(op, 'check', x, truths, message);
