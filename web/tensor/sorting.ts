// Sorting, searching and counting.
import type { DType } from '../dtype.js';
import { fail } from '../errors.js';
import { checkOptions, isList } from '../options.js';
import { call, callAs, callInto } from '../runtime/call.js';
import { tidy } from '../runtime/handle.js';
import { operandFor, peerOfMean } from './composed.js';
import { REDUCE_OPTIONS, type ReduceOptions } from './reductions.js';
import type { Tensor } from './tensor.js';
import type { Axes, Operand, ValueList } from './types.js';

/** The options of `sort` and `argsort`. */
export interface SortOptions {
  /** Whether the greatest comes first. Equal elements keep their order either way. The default is false. */
  descending?: boolean;
}

/** The options of `quantile`. */
export interface QuantileOptions extends ReduceOptions {
  /** What to give when the quantile falls between two elements, as in NumPy. The default is `'linear'`. */
  method?: 'linear' | 'lower' | 'higher' | 'nearest' | 'midpoint';
}

/** The options of `histogram`. */
export interface HistogramOptions {
  /** The outer edges of equal bins; by default the least and the greatest element. Others are left out. */
  range?: readonly [number, number];
  /** What each element counts for, in a tensor of the same shape. */
  weights?: Operand;
  /** Whether to scale the counts so that their integral is 1. The default is false. */
  density?: boolean;
}

/** What `uniqueAll` gives. */
export interface Unique<D extends DType> {
  /** The distinct elements, in order. */
  values: Tensor<D>;
  /** Where each first occurs in the flattened tensor. */
  indices: Tensor<'int32'>;
  /** For each element of the tensor, its index in `values`. */
  inverseIndices: Tensor<'int32'>;
  /** How often each occurs. */
  counts: Tensor<'int32'>;
}

type Integers = Tensor<'int32'>;
type Counts = Tensor<'int32' | 'float32' | 'float64'>;
type Edges = Tensor<'float32' | 'float64'>;

export function sort<D extends DType>(
  name: 'sort' | 'argsort',
  x: Tensor,
  axis: number | null,
  options?: SortOptions,
): Tensor<D> {
  return call(name, x, axis, checkOptions(name, options, ['descending']).descending ?? false);
}

export function topk<D extends DType>(
  x: Tensor<D>,
  k: number,
  axis: number,
  options?: { largest?: boolean },
): { values: Tensor<D>; indices: Integers } {
  const { largest = true } = checkOptions('topk', options, ['largest']);
  const [values, indices]: [Tensor<D>, Integers] = call('topk', x, k, axis, largest);
  return { values, indices };
}

export function searchsorted(x: Tensor, values: Operand, options?: { side?: 'left' | 'right' }): Integers {
  return call('searchsorted', x, values, checkOptions('searchsorted', options, ['side']).side ?? 'left');
}

export function unique<D extends DType>(x: Tensor<D>): Tensor<D> {
  const [values]: [Tensor<D>] = call('unique', x, false, false, false);
  return values;
}

export function uniqueCounts<D extends DType>(x: Tensor<D>): Pick<Unique<D>, 'values' | 'counts'> {
  const [values, counts]: [Tensor<D>, Integers] = callAs('uniqueCounts', 'unique', x, false, false, true);
  return { values, counts };
}

export function uniqueInverse<D extends DType>(x: Tensor<D>): Pick<Unique<D>, 'values' | 'inverseIndices'> {
  const [values, inverseIndices]: [Tensor<D>, Integers] = callAs('uniqueInverse', 'unique', x, false, true, false);
  return { values, inverseIndices };
}

export function uniqueAll<D extends DType>(x: Tensor<D>): Unique<D> {
  type Parts = [Tensor<D>, Integers, Integers, Integers];
  const [values, indices, inverseIndices, counts]: Parts = callAs('uniqueAll', 'unique', x, true, true, true);
  return { values, indices, inverseIndices, counts };
}

export function quantile<D extends DType>(
  x: Tensor,
  q: number | readonly number[],
  axis?: Axes | null,
  options?: QuantileOptions,
): Tensor<D> {
  const { keepdims = false, method = 'linear', out } = checkOptions('quantile', options, [...REDUCE_OPTIONS, 'method']);
  return callInto('quantile', out, x, isList(q) ? q : [q], isList(q), axis, keepdims, method);
}

/** Edges and weights are no elements, so a list of them need not fit an integer tensor's dtype. */
const measureOf = <T>(op: string, x: Tensor, values: T): Tensor | T =>
  isList(values) && x.dtype !== 'string' ? operandFor(op, values as ValueList, peerOfMean(x)) : values;

export function bincount(x: Tensor, options?: { weights?: Operand; minlength?: number }): Counts {
  const { weights, minlength = 0 } = checkOptions('bincount', options, ['weights', 'minlength']);
  return tidy(() => call('bincount', x, measureOf('bincount', x, weights), minlength));
}

export function histogram(
  x: Tensor,
  bins: number | Tensor | ValueList,
  options?: HistogramOptions,
): { counts: Counts; edges: Edges } {
  const { range, weights, density = false } = checkOptions('histogram', options, ['range', 'weights', 'density']);
  const hasEdges = typeof bins === 'object';
  if (hasEdges && range !== undefined) fail('ARGUMENT', 'histogram', 'takes edges or a range, not both');
  const [counts, edges]: [Counts, Edges] = tidy(() => {
    const weighted = measureOf('histogram', x, weights);
    return hasEdges
      ? callAs('histogram', 'histogramBetween', x, measureOf('histogram', x, bins), weighted, density)
      : call('histogram', x, bins, range ?? [], weighted, density);
  });
  return { counts, edges };
}
