import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call, callInto, callWithOut } from '../runtime/call.js';
import { BinaryMethods } from './binary.js';
import type { Tensor } from './tensor.js';
import type { Axes, FloatOf, OutOptions, PreciseFloatOf, SumOf } from './types.js';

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

function reduce<D extends DType>(name: string, x: unknown, axis: unknown, options?: ReduceOptions): Tensor<D> {
  const { keepdims = false, out } = checkOptions(name, options, REDUCE_OPTIONS);
  return callInto(name, out, x, axis, keepdims);
}

function spread<D extends DType>(name: string, x: unknown, axis: unknown, options?: VarianceOptions): Tensor<D> {
  const { keepdims = false, correction = 0, out } = checkOptions(name, options, [...REDUCE_OPTIONS, 'correction']);
  return callInto(name, out, x, axis, keepdims, correction);
}

/** Reductions and scans. */
export abstract class ReductionMethods<out D extends DType> extends BinaryMethods<D> {
  /** The sum over the given axes, by default all. Bool and integers give int64, or uint64 if unsigned. */
  sum(axis?: Axes | null, options?: ReduceOptions): Tensor<SumOf[D]> {
    return reduce('sum', this, axis, options);
  }

  /** The product, with the dtype of a sum. */
  prod(axis?: Axes | null, options?: ReduceOptions): Tensor<SumOf[D]> {
    return reduce('prod', this, axis, options);
  }

  /** The mean, which is NaN for no elements. */
  mean(axis?: Axes | null, options?: ReduceOptions): Tensor<PreciseFloatOf[D]> {
    return reduce('mean', this, axis, options);
  }

  /** The least element, or NaN if there is one. An empty axis is an error. */
  min(axis?: Axes | null, options?: ReduceOptions): Tensor<D> {
    return reduce('min', this, axis, options);
  }

  /** The greatest element, or NaN if there is one. An empty axis is an error. */
  max(axis?: Axes | null, options?: ReduceOptions): Tensor<D> {
    return reduce('max', this, axis, options);
  }

  /** The index of the first least element, or of the first NaN. Several axes count as one, in row-major order. */
  argmin(axis?: Axes | null, options?: ReduceOptions): Tensor<'int32'> {
    return reduce('argmin', this, axis, options);
  }

  /** The index of the first greatest element, or of the first NaN. Several axes count as one, in row-major order. */
  argmax(axis?: Axes | null, options?: ReduceOptions): Tensor<'int32'> {
    return reduce('argmax', this, axis, options);
  }

  /** Whether any element is not zero. */
  any(axis?: Axes | null, options?: ReduceOptions): Tensor<'bool'> {
    return reduce('any', this, axis, options);
  }

  /** Whether no element is zero. */
  all(axis?: Axes | null, options?: ReduceOptions): Tensor<'bool'> {
    return reduce('all', this, axis, options);
  }

  /** How many elements are not zero. */
  countNonzero(axis?: Axes | null, options?: ReduceOptions): Tensor<'int32'> {
    return reduce('countNonzero', this, axis, options);
  }

  /** `log(sum(exp(x)))`, without overflow. */
  logsumexp(axis?: Axes | null, options?: ReduceOptions): Tensor<FloatOf[D]> {
    return reduce('logsumexp', this, axis, options);
  }

  /** The sum of the elements that are not NaN. */
  nansum(axis?: Axes | null, options?: ReduceOptions): Tensor<SumOf[D]> {
    return reduce('nansum', this, axis, options);
  }

  /** The mean of the elements that are not NaN. */
  nanmean(axis?: Axes | null, options?: ReduceOptions): Tensor<PreciseFloatOf[D]> {
    return reduce('nanmean', this, axis, options);
  }

  /** The least element that is not NaN, or NaN if all are. */
  nanmin(axis?: Axes | null, options?: ReduceOptions): Tensor<D> {
    return reduce('nanmin', this, axis, options);
  }

  /** The greatest element that is not NaN, or NaN if all are. */
  nanmax(axis?: Axes | null, options?: ReduceOptions): Tensor<D> {
    return reduce('nanmax', this, axis, options);
  }

  /** The variance: the mean squared distance from the mean. */
  var(axis?: Axes | null, options?: VarianceOptions): Tensor<FloatOf[D]> {
    return spread('var', this, axis, options);
  }

  /** The standard deviation: the square root of the variance. */
  std(axis?: Axes | null, options?: VarianceOptions): Tensor<FloatOf[D]> {
    return spread('std', this, axis, options);
  }

  /** The norm of the elements along the given axes, taken as one vector. By default it is the Euclidean one. */
  norm(axis?: Axes | null, options?: NormOptions): Tensor<FloatOf[D]> {
    const { keepdims = false, ord = 2, out } = checkOptions('norm', options, [...REDUCE_OPTIONS, 'ord']);
    return callInto('norm', out, this, axis, keepdims, ord);
  }

  /** Running sums along an axis; without one, of the flattened tensor. */
  cumsum(axis?: number | null, options?: OutOptions): Tensor<SumOf[D]> {
    return callWithOut('cumsum', options, this, axis);
  }

  /** Running products along an axis; without one, of the flattened tensor. */
  cumprod(axis?: number | null, options?: OutOptions): Tensor<SumOf[D]> {
    return callWithOut('cumprod', options, this, axis);
  }

  /** Each element less the one before it along an axis, taken `n` times. For bool, whether the two differ. */
  diff(n = 1, axis = -1): Tensor<D> {
    return call('diff', this, n, axis);
  }

  /** `exp(x) / sum(exp(x))` along an axis, without overflow. */
  softmax(axis = -1, options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('softmax', options, this, axis);
  }

  /** The logarithm of the softmax, which stays finite where that rounds to zero. */
  logSoftmax(axis = -1, options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('logSoftmax', options, this, axis);
  }
}
