// What a tensor does where JavaScript treats it as any other object.
import { isComplex, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { callAs } from '../runtime/call.js';
import { addressOf, isHandle } from '../runtime/handle.js';
import { showShape } from '../shapes.js';
import type { Tensor } from './tensor.js';
import type { Nested, Scalar } from './types.js';

/** It fails only when taken for a number, since Jest reads every getter to show a difference. */
export const NO_LENGTH = {
  valueOf: () =>
    fail('ARGUMENT', 'length', 'a tensor is not array-like; use shape, item(), toArray() or toTypedArray()'),
};

const isScalar = (tensor: Tensor): boolean => isHandle(tensor) && !tensor.isDisposed && tensor.ndim === 0;

function* entries<D extends DType>(x: Tensor<D>): Generator<Tensor<D>> {
  addressOf('iterator', x);
  const [count = 0] = x.shape;
  for (let index = 0; index < count; ++index) yield callAs('iterator', 'slice', x, [index]);
}

/** Test frameworks iterate whatever has an iterator, so one that throws would stop them comparing scalars. */
export function iteratorOf<D extends DType>(x: Tensor<D>): () => IterableIterator<Tensor<D>> {
  return (isScalar(x) ? undefined : () => entries(x)) as () => IterableIterator<Tensor<D>>;
}

const narrowed = (value: Scalar): Scalar =>
  typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;

function asJson(nested: Nested<Scalar>): unknown {
  if (Array.isArray(nested)) return nested.map(asJson);
  if (typeof nested === 'object') return { re: asJson(nested.re), im: asJson(nested.im) };
  const value = narrowed(nested);
  if (typeof value !== 'bigint' && (typeof value !== 'number' || Number.isFinite(value))) return value;
  return fail('DTYPE', 'toJSON', `JSON cannot hold ${describe(value)}; use save(), or convert toArray() yourself`);
}

export const toJson = (x: Tensor) => asJson(x.toArray()) as Nested<Exclude<Scalar, bigint>>;

export function toScalar(x: Tensor): Scalar {
  if (x.size !== 1) {
    const advice = 'use ops such as gt() and add(), reduce it first, or ask for text with String()';
    fail('SHAPE', 'valueOf', `shape ${showShape(x.shape)} is not one number; ${advice}`);
  }
  if (isComplex(x.dtype)) fail('DTYPE', 'valueOf', 'a complex element is not one number; use item(), real() or abs()');
  // Arithmetic on the number would drop a term of a loss.
  if (x.requiresGrad)
    fail('GRAD', 'valueOf', 'a number has no gradient; use ops such as mul(), or item() for a constant');
  return narrowed(x.item());
}
