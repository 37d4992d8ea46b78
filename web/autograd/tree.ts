// Tensors nested in arrays and plain objects, as `grad` and the optimisers take them.
import { describe, fail, quote } from '../errors.js';
import { isPlainObject } from '../options.js';
import { Tensor } from '../tensor/tensor.js';

/** A tensor, or tensors nested in arrays and plain objects. */
export type TensorTree = Tensor | readonly TensorTree[] | { readonly [name: string]: TensorTree };

const MAX_TREE_DEPTH = 64;

/** @internal What `grad` has given out, so that clipping does not look in vain for a `grad` of these. */
export const foundGradients = new WeakSet<Tensor>();

/** @internal The same nesting around what `change` gives for each tensor, whose name is its path joined with dots. */
export function mapTree(
  op: string,
  what: string,
  root: unknown,
  change: (leaf: Tensor, name: string) => unknown,
): unknown {
  const map = (tree: unknown, name: string, depth: number): unknown => {
    if (tree instanceof Tensor) return change(tree as Tensor, name);
    if (depth === MAX_TREE_DEPTH) fail('LIMIT', op, `${what} nests more than ${String(depth)} deep`);
    const mapBranch = (branch: unknown, key: number | string): unknown =>
      map(branch, (depth > 0 ? `${name}.` : '') + String(key), depth + 1);
    if (Array.isArray(tree)) return tree.map(mapBranch);
    if (!isPlainObject(tree)) {
      fail('ARGUMENT', op, `${what} must hold only tensors, got ${describe(tree)}${name && ` at ${quote(name)}`}`);
    }
    return Object.fromEntries(Object.entries(tree).map(([key, branch]) => [key, mapBranch(branch, key)]));
  };
  return map(root, '', 0);
}
