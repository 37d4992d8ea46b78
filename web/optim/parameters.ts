// Finds the named tensors, and the groups, in what an optimiser is given.
import { mapTree, type TensorTree } from '../autograd/tree.js';
import { describe, fail, quote } from '../errors.js';
import { isPlainObject } from '../options.js';
import { addressOf } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';

/**
 * The leaves to train: nested as `grad` takes them, or in any iterable. Each is named by its path, as `layers.0.bias`.
 * One that appears twice, as tied weights do, counts once.
 */
export type ParameterSet = TensorTree | Iterable<TensorTree>;

/** Some parameters, and options that replace the optimiser's for them. */
export type ParameterGroup<Options = Readonly<Record<string, unknown>>> = Options & { readonly params: ParameterSet };

/** @internal */
export type Grouped = ParameterSet | Iterable<ParameterGroup<object>>;

/** @internal */
export interface FoundGroup {
  /** What the names of its options start with in a state. */
  readonly prefix: string;
  readonly options: object;
  readonly tensors: ReadonlyMap<string, Tensor>;
}

const spread = (value: unknown): unknown =>
  Object(value) === value && !(value instanceof Tensor) && Symbol.iterator in (value as object)
    ? [...(value as Iterable<unknown>)]
    : value;

const hasParams = (entry: unknown): entry is Record<string, unknown> =>
  isPlainObject(entry) && Object.hasOwn(entry, 'params');

/** Options are numbers, flags and lists of numbers, none of which a tree can hold. */
const isOption = (value: unknown): boolean =>
  Object(value) !== value || (Array.isArray(value) && typeof value[0] === 'number');

const hasOptions = (entry: unknown): boolean =>
  hasParams(entry) && Object.entries(entry).some(([key, value]) => key !== 'params' && isOption(value));

const hasOnlyParams = (entry: unknown): boolean => hasParams(entry) && Object.keys(entry).length === 1;

/**
 * @internal The groups, or one with everything. A tensor's name is its path from the very top, so a list that could be
 * either groups or a tree, such as `[{ params: w }]`, means the same both ways.
 */
export function findGroups(op: string, what: string, given: Grouped): FoundGroup[] {
  const names = new Set<string>();
  const namedTensors = (tree: unknown): Map<string, Tensor> => {
    const tensors = new Map<string, Tensor>();
    mapTree(op, what, tree, (tensor, name) => {
      addressOf(op, tensor);
      if (names.has(name)) fail('ARGUMENT', op, `two paths in ${what} both give the name ${quote(name)}`);
      names.add(name);
      tensors.set(name, tensor);
    });
    return tensors;
  };
  const top = given instanceof Tensor ? [given] : spread(given);
  if (!Array.isArray(top) || !(top.some(hasOptions) || top.every(hasOnlyParams))) {
    return [{ prefix: '', options: {}, tensors: namedTensors(top) }];
  }
  return top.map((entry: unknown, index) => {
    if (!hasParams(entry)) {
      fail('ARGUMENT', op, `group ${String(index)} must be an object with params, got ${describe(entry)}`);
    }
    const { params, ...options } = entry;
    return { prefix: `${String(index)}.`, options, tensors: namedTensors({ [index]: { params: spread(params) } }) };
  });
}

/** @internal The tensors of all the groups, by name. */
export const findTensors = (op: string, what: string, given: Grouped): Map<string, Tensor> =>
  new Map(findGroups(op, what, given).flatMap(({ tensors }) => [...tensors]));

/** @internal Each distinct leaf, with all its names. */
export function leavesOf(op: string, tensors: ReadonlyMap<string, Tensor>): Map<Tensor, [string, ...string[]]> {
  const leaves = new Map<Tensor, [string, ...string[]]>();
  for (const [name, leaf] of tensors) {
    if (!leaf.isLeaf) {
      fail('GRAD', op, `parameter ${quote(name)} is the result of an op, so it never gets a grad; pass its leaves`);
    }
    if (!leaves.get(leaf)?.push(name)) leaves.set(leaf, [name]);
  }
  return leaves;
}

/** @internal A new leaf over the elements of `tensor`, whose `grad` is a copy of `gradient`. */
export function standIn(tensor: Tensor, gradient: Tensor): Tensor {
  const leaf = tensor.detach();
  leaf.requiresGrad = true;
  leaf.grad = gradient.detach();
  return leaf;
}
