// A function, unlike a method, may be given anything in place of its tensor.
import { describe, fail } from '../errors.js';
import { addressOf } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';

export function checkTensor(op: string, x: unknown): asserts x is Tensor {
  if (!(x instanceof Tensor)) fail('ARGUMENT', op, `needs a tensor, got ${describe(x)}`);
  addressOf(op, x);
}

export function checkNumbers(op: string, x: unknown): asserts x is Tensor {
  checkTensor(op, x);
  if (x.dtype === 'string') fail('DTYPE', op, 'needs numbers, got strings');
}
