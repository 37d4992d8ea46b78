import { describe, fail, quote } from '../errors.js';
import { isPlainObject } from '../options.js';
import { addressOf } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';

/** The leaves to train, in a list or by name. One that appears twice, as tied weights do, counts once. */
export type ParameterSet = Iterable<Tensor> | Readonly<Record<string, Tensor>>;

/** @internal Each leaf with its name, or its position in a list. */
export function namedLeaves(op: string, parameters: ParameterSet): Map<Tensor, string> {
  const given: unknown = parameters;
  const isList = Object(given) === given && !(given instanceof Tensor) && Symbol.iterator in parameters;
  if (!isList && !isPlainObject(given)) {
    fail('ARGUMENT', op, `needs tensors in an array or an object, got ${describe(given)}`);
  }
  const leaves = new Map<Tensor, string>();
  for (const [name, value] of Object.entries<unknown>(isList ? [...parameters] : (given as Record<string, unknown>))) {
    if (!(value instanceof Tensor)) {
      fail('ARGUMENT', op, `parameter ${quote(name)} must be a tensor, got ${describe(value)}`);
    }
    const leaf = value as Tensor;
    addressOf(op, leaf);
    if (!leaf.isLeaf) {
      fail('GRAD', op, `parameter ${quote(name)} is the result of an op, so it never gets a grad; pass its leaves`);
    }
    if (!leaves.has(leaf)) leaves.set(leaf, name);
  }
  if (leaves.size === 0) fail('ARGUMENT', op, 'needs at least one parameter');
  return leaves;
}
