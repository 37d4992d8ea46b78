// What a tensor does where JavaScript treats it as any other object.
import type { DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { callAs } from '../runtime/call.js';
import { addressOf, isHandle } from '../runtime/handle.js';
import { AccessMethods } from './access.js';
import type { Tensor } from './tensor.js';
import type { Nested, Scalar } from './types.js';

type AnyTensor = AccessMethods<DType>;

/** It fails only when taken for a number, since Jest reads every getter to show a difference. */
const NO_LENGTH = {
  valueOf: () =>
    fail('ARGUMENT', 'length', 'a tensor is not array-like; use shape, item(), toArray() or toTypedArray()'),
};

const isScalar = (tensor: AnyTensor): boolean => isHandle(tensor) && !tensor.isDisposed && tensor.ndim === 0;

function* entries(this: AnyTensor): Generator {
  addressOf('iterator', this);
  const [count = 0] = this.shape;
  for (let index = 0; index < count; ++index) yield callAs('iterator', 'slice', this, [index]);
}

const narrowed = (value: Scalar): Scalar =>
  typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;

function asJson(nested: Nested<Scalar>): unknown {
  if (Array.isArray(nested)) return nested.map(asJson);
  const value = narrowed(nested);
  if (typeof value !== 'bigint' && (typeof value !== 'number' || Number.isFinite(value))) return value;
  return fail('DTYPE', 'toJSON', `JSON cannot hold ${describe(value)}; use save(), or convert toArray() yourself`);
}

/** Conversion and iteration. */
export abstract class ProtocolMethods<out D extends DType> extends AccessMethods<D> {
  /** Gives a new view of each entry along the first axis. A tensor of rank 0 is not iterable. */
  get [Symbol.iterator](): () => IterableIterator<Tensor<D>> {
    // Test frameworks iterate whatever has an iterator, so one that throws would stop them comparing scalars.
    return (isScalar(this) ? undefined : entries) as () => IterableIterator<Tensor<D>>;
  }

  /** @internal What takes a tensor for an array-like, as `Array.from` does at rank 0, would take undefined for 0. */
  get length(): object {
    return NO_LENGTH;
  }

  /** Lets a tensor of one element stand for it, as in `x.sum() > 3`, unless it requires gradients. */
  override valueOf(): Scalar {
    if (this.size !== 1) {
      const advice = 'use ops such as gt() and add(), reduce it first, or ask for text with String()';
      fail('SHAPE', 'valueOf', `shape [${this.shape.join(', ')}] is not one number; ${advice}`);
    }
    // Arithmetic on the number would drop a term of a loss.
    if (this.requiresGrad)
      fail('GRAD', 'valueOf', 'a number has no gradient; use ops such as mul(), or item() for a constant');
    return narrowed(this.item());
  }

  /** The elements as nested arrays, for `JSON.stringify`. NaN, infinity and integers past 2⁵³ are an error. */
  toJSON(): Nested<number | boolean | string> {
    return asJson(this.toArray()) as Nested<number | boolean | string>;
  }
}
