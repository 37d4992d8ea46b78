import { describe, fail } from '../errors.js';
import { fusing } from '../runtime/fusion.js';
import { tidy, tidyAs } from '../runtime/handle.js';

/**
 * A function with the results and gradients of `fn`, whose element-wise ops run together in one pass over memory, with
 * their broadcasts, casts, views and a closing reduction. `fn` runs on every call, and may use any op, read values and
 * branch. As in `tidy`, the tensors that it makes are freed, but for those that it returns or keeps.
 *
 * @typeParam Fn - The type of `fn`, which the fused function shares.
 */
export function fuse<Fn extends (...args: never[]) => unknown>(fn: Fn): Fn {
  if (typeof fn !== 'function') fail('ARGUMENT', 'fuse', `needs a function, got ${describe(fn)}`);
  return function (this: unknown, ...args: never[]) {
    // The inner scope frees what need never be computed, and the outer one the results if computing them fails.
    return tidy(() => fusing('fuse', true, () => tidyAs('fuse', fn, this, args)));
  } as Fn;
}
