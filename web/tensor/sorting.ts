import type { DType } from '../dtype.js';
import { fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { call, callAs, callInto } from '../runtime/call.js';
import { REDUCE_OPTIONS, ReductionMethods, type ReduceOptions } from './reductions.js';
import type { Tensor } from './tensor.js';
import type { Axes, Operand, PreciseFloatOf, Scalar } from './types.js';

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
  weights?: Tensor;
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

type Indices = Tensor<'int32'>;
type Histogram = [counts: Tensor<'int32' | 'float32' | 'float64'>, edges: Tensor<'float32' | 'float64'>];

/** Sorting, searching and counting. NaN sorts after every number, and strings sort by their bytes. */
export abstract class SortingMethods<out D extends DType> extends ReductionMethods<D> {
  /** A copy sorted along an axis; with null, of the flattened tensor. */
  sort(axis: number | null = -1, options?: SortOptions): Tensor<D> {
    return call('sort', this, axis, checkOptions('sort', options, ['descending']).descending ?? false);
  }

  /** The indices that sort along an axis; with null, the flattened tensor. Equal elements keep their order. */
  argsort(axis: number | null = -1, options?: SortOptions): Tensor<'int32'> {
    return call('argsort', this, axis, checkOptions('argsort', options, ['descending']).descending ?? false);
  }

  /** The `k` greatest elements along an axis, or with `largest: false` the least, in order. Ties go to the first. */
  topk(k: number, axis = -1, options?: { largest?: boolean }): { values: Tensor<D>; indices: Tensor<'int32'> } {
    const { largest = true } = checkOptions('topk', options, ['largest']);
    const [values, indices] = call<[Tensor<D>, Indices]>('topk', this, k, axis, largest);
    return { values, indices };
  }

  /** Where each value would go in this sorted vector: before its equals, or with `side: 'right'` after them. */
  searchsorted(values: Operand, options?: { side?: 'left' | 'right' }): Tensor<'int32'> {
    return call('searchsorted', this, values, checkOptions('searchsorted', options, ['side']).side ?? 'left');
  }

  /** Whether each element equals one of the candidates. A list is read in this tensor's dtype. */
  isin(candidates: Operand | ArrayLike<Scalar>): Tensor<'bool'> {
    return call('isin', this, candidates);
  }

  /** The indices of the elements that are not zero, in row-major order: one vector for each axis. */
  nonzero(): Tensor<'int32'>[] {
    return call('nonzero', this);
  }

  /** The distinct elements, in order. All NaNs count as one. */
  unique(): Tensor<D> {
    return call<[Tensor<D>]>('unique', this, false, false, false)[0];
  }

  /** The distinct elements, and how often each occurs. */
  uniqueCounts(): Pick<Unique<D>, 'values' | 'counts'> {
    const [values, counts] = callAs<[Tensor<D>, Indices]>('uniqueCounts', 'unique', this, false, false, true);
    return { values, counts };
  }

  /** The distinct elements, and the indices into them that rebuild this tensor. */
  uniqueInverse(): Pick<Unique<D>, 'values' | 'inverseIndices'> {
    const [values, inverseIndices] = callAs<[Tensor<D>, Indices]>('uniqueInverse', 'unique', this, false, true, false);
    return { values, inverseIndices };
  }

  /** The distinct elements, with their first indices, the inverse indices and their counts. */
  uniqueAll(): Unique<D> {
    const [values, indices, inverseIndices, counts] = callAs<[Tensor<D>, Indices, Indices, Indices]>(
      'uniqueAll',
      'unique',
      this,
      true,
      true,
      true,
    );
    return { values, indices, inverseIndices, counts };
  }

  /** The middle element over the given axes, by default all, or the mean of the middle two. NaN if there is one. */
  median(axis?: Axes | null, options?: ReduceOptions): Tensor<PreciseFloatOf[D]> {
    const { keepdims = false, out } = checkOptions('median', options, REDUCE_OPTIONS);
    return callInto('median', out, this, axis, keepdims);
  }

  /** The value that a share `q`, from 0 to 1, of the elements lie below. A list of shares gives a new first axis. */
  quantile(q: number | readonly number[], axis?: Axes | null, options?: QuantileOptions): Tensor<PreciseFloatOf[D]> {
    const {
      keepdims = false,
      method = 'linear',
      out,
    } = checkOptions('quantile', options, [...REDUCE_OPTIONS, 'method']);
    const isList = Array.isArray(q);
    return callInto('quantile', out, this, isList ? q : [q], isList, axis, keepdims, method);
  }

  /** How often each of 0, 1, 2… occurs in this vector of integers, as int32; or the sum of its weights, as floats. */
  bincount(options?: { weights?: Tensor; minlength?: number }): Tensor<'int32' | 'float32' | 'float64'> {
    const { weights, minlength = 0 } = checkOptions('bincount', options, ['weights', 'minlength']);
    return call('bincount', this, weights, minlength);
  }

  /**
   * How many elements fall in each of a number of equal bins, or between the given edges. A bin includes its lower
   * edge, and the last one its upper edge too. Counts are int32, or floats with `weights` or `density`.
   */
  histogram(
    bins: number | Tensor = 10,
    options?: HistogramOptions,
  ): { counts: Tensor<'int32' | 'float32' | 'float64'>; edges: Tensor<'float32' | 'float64'> } {
    const { range, weights, density = false } = checkOptions('histogram', options, ['range', 'weights', 'density']);
    const hasEdges = typeof bins === 'object';
    if (hasEdges && range !== undefined) fail('ARGUMENT', 'histogram', 'takes edges or a range, not both');
    const [counts, edges] = hasEdges
      ? callAs<Histogram>('histogram', 'histogramBetween', this, bins, weights, density)
      : call<Histogram>('histogram', this, bins, range ?? [], weights, density);
    return { counts, edges };
  }
}
