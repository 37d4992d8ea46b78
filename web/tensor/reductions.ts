// Reductions over axes.
import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { callInto, type OpLike, type OpWithOut } from '../runtime/call.js';
import type { Tensor } from './tensor.js';
import type { Axes, OutOptions } from './types.js';

/** The options that every reduction takes. */
export interface ReduceOptions extends OutOptions {
  /** Whether the reduced axes stay, with size 1. The default is false. */
  keepdims?: boolean;
}

/** The options of `var` and `std`. */
export interface VarianceOptions extends ReduceOptions {
  /** What to subtract from the count before dividing by it: 0 by default, and 1 for a sample's variance. */
  correction?: number;
}

/** The options of `norm`. */
export interface NormOptions extends ReduceOptions {
  /** The order: 2 by default. `Infinity` gives the greatest magnitude, and 0 counts what is not zero. */
  ord?: number;
}

/** The options that every reduction takes, by name. */
export const REDUCE_OPTIONS = ['keepdims', 'out'] as const;

/** @internal */
export function reduce<D extends DType>(
  name: OpLike<[x: Tensor, axis: Axes | null, keepdims: boolean], Tensor> & OpWithOut,
  x: Tensor,
  axis?: Axes | null,
  options?: ReduceOptions,
): Tensor<D> {
  const { keepdims = false, out } = checkOptions(name, options, REDUCE_OPTIONS);
  return callInto(name, out, x, axis, keepdims);
}

export function spread<D extends DType>(
  name: 'var' | 'std',
  x: Tensor,
  axis?: Axes | null,
  options?: VarianceOptions,
): Tensor<D> {
  const { keepdims = false, correction = 0, out } = checkOptions(name, options, [...REDUCE_OPTIONS, 'correction']);
  return callInto(name, out, x, axis, keepdims, correction);
}

export function norm<D extends DType>(x: Tensor, axis?: Axes | null, options?: NormOptions): Tensor<D> {
  const { keepdims = false, ord = 2, out } = checkOptions('norm', options, [...REDUCE_OPTIONS, 'ord']);
  return callInto('norm', out, x, axis, keepdims, ord);
}
