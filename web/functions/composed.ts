// For public functions of the other entries that are made of several ops.
import { describe, fail } from '../errors.js';
import { addressOf } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';

export { inDtype, operandFor, runAs, showShape, sizeAlong } from '../tensor/composed.js';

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
