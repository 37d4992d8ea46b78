import type { DType } from '../dtype.js';
import { checkOptions, refuseOptions } from '../options.js';
import { callAs } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf, ResizedOf } from '../tensor/types.js';
import { type Padding, sidesOf } from './padding.js';

/** One size for every pooled axis, or a size for each. */
type Sizes = number | readonly number[];

/** The options that maximum and average pooling share. */
export interface PoolOptions {
  /** The step from one window to the next. By default the kernel's size. */
  stride?: Sizes;
  /** Added on both sides, and at most half the kernel; or `[before, after]` of any size for each axis. By default 0. */
  padding?: Padding;
  /** Keeps a last window that hangs over the edge. */
  ceilMode?: boolean;
}

/** The options of maximum pooling. */
export interface MaxPoolOptions extends PoolOptions {
  /** The step between the elements of a window. By default 1. */
  dilation?: Sizes;
  /** With `true`, the result is `{ values, indices }`. */
  returnIndices?: false;
}

/** The options of average pooling. */
export interface AvgPoolOptions extends PoolOptions {
  /** Whether padding counts as zeros in the average. By default true. */
  countIncludePad?: boolean;
  /** What each window's sum is divided by, in place of its count. */
  divisorOverride?: number;
}

type WithIndices = Omit<MaxPoolOptions, 'returnIndices'> & { returnIndices: true };

/** What maximum pooling gives with `returnIndices`. */
export interface Maxima<D extends DType> {
  values: Tensor<D>;
  /** Row-major places among the pooled axes of the input. */
  indices: Tensor<'int32'>;
}

const OPTIONS = ['stride', 'padding', 'ceilMode'] as const;

function maxPool(
  label: string,
  axes: number,
  x: Tensor,
  kernel: Sizes,
  options?: MaxPoolOptions | WithIndices,
): Tensor | Maxima<DType> {
  const checked = checkOptions(label, options, [...OPTIONS, 'dilation', 'returnIndices']);
  const { stride = kernel, padding = 0, dilation = 1, ceilMode = false, returnIndices = false } = checked;
  const [before, after] = sidesOf(label, padding);
  const results = callAs(label, 'maxPool', axes, x, kernel, stride, before, after, dilation, ceilMode, returnIndices);
  const [values, indices] = results as [Tensor, Tensor<'int32'>?];
  return indices ? { values, indices } : values;
}

function avgPool<D extends DType>(
  label: string,
  axes: number,
  x: Tensor,
  kernel: Sizes,
  options?: AvgPoolOptions,
): Tensor<D> {
  const checked = checkOptions(label, options, [...OPTIONS, 'countIncludePad', 'divisorOverride']);
  const { stride = kernel, padding = 0, ceilMode = false, countIncludePad = true, divisorOverride: divisor } = checked;
  const [before, after] = sidesOf(label, padding);
  return callAs(label, 'avgPool', axes, x, kernel, stride, before, after, 1, ceilMode, countIncludePad, divisor);
}

/** The maximum of each window of `[batch?, channels, length]`. */
export function maxPool1d<D extends DType>(x: Tensor<D>, kernel: Sizes, options?: MaxPoolOptions): Tensor<ResizedOf[D]>;
/** The same, with where each maximum is. */
export function maxPool1d<D extends DType>(x: Tensor<D>, kernel: Sizes, options: WithIndices): Maxima<ResizedOf[D]>;
export function maxPool1d(x: Tensor, kernel: Sizes, options?: MaxPoolOptions | WithIndices): Tensor | Maxima<DType> {
  return maxPool('maxPool1d', 1, x, kernel, options);
}

/** The maximum of each window of `[batch?, channels, height, width]`. */
export function maxPool2d<D extends DType>(x: Tensor<D>, kernel: Sizes, options?: MaxPoolOptions): Tensor<ResizedOf[D]>;
/** The same, with where each maximum is. */
export function maxPool2d<D extends DType>(x: Tensor<D>, kernel: Sizes, options: WithIndices): Maxima<ResizedOf[D]>;
export function maxPool2d(x: Tensor, kernel: Sizes, options?: MaxPoolOptions | WithIndices): Tensor | Maxima<DType> {
  return maxPool('maxPool2d', 2, x, kernel, options);
}

/** The maximum of each window of `[batch?, channels, depth, height, width]`. */
export function maxPool3d<D extends DType>(x: Tensor<D>, kernel: Sizes, options?: MaxPoolOptions): Tensor<ResizedOf[D]>;
/** The same, with where each maximum is. */
export function maxPool3d<D extends DType>(x: Tensor<D>, kernel: Sizes, options: WithIndices): Maxima<ResizedOf[D]>;
export function maxPool3d(x: Tensor, kernel: Sizes, options?: MaxPoolOptions | WithIndices): Tensor | Maxima<DType> {
  return maxPool('maxPool3d', 3, x, kernel, options);
}

/** The mean of each window of `[batch?, channels, length]`. */
export function avgPool1d<D extends DType>(x: Tensor<D>, kernel: Sizes, options?: AvgPoolOptions): Tensor<FloatOf[D]> {
  return avgPool('avgPool1d', 1, x, kernel, options);
}

/** The mean of each window of `[batch?, channels, height, width]`. */
export function avgPool2d<D extends DType>(x: Tensor<D>, kernel: Sizes, options?: AvgPoolOptions): Tensor<FloatOf[D]> {
  return avgPool('avgPool2d', 2, x, kernel, options);
}

/** The mean of each window of `[batch?, channels, depth, height, width]`. */
export function avgPool3d<D extends DType>(x: Tensor<D>, kernel: Sizes, options?: AvgPoolOptions): Tensor<FloatOf[D]> {
  return avgPool('avgPool3d', 3, x, kernel, options);
}

/** Averages `[batch?, channels, length]` down to a length of `size`. */
export function adaptiveAvgPool1d<D extends DType>(x: Tensor<D>, size: Sizes): Tensor<FloatOf[D]>;
export function adaptiveAvgPool1d(x: Tensor, size: Sizes, options?: unknown): Tensor {
  refuseOptions('adaptiveAvgPool1d', options);
  return callAs('adaptiveAvgPool1d', 'adaptiveAvgPool', 1, x, size);
}

/** Averages `[batch?, channels, height, width]` down to a height and width of `size`. */
export function adaptiveAvgPool2d<D extends DType>(x: Tensor<D>, size: Sizes): Tensor<FloatOf[D]>;
export function adaptiveAvgPool2d(x: Tensor, size: Sizes, options?: unknown): Tensor {
  refuseOptions('adaptiveAvgPool2d', options);
  return callAs('adaptiveAvgPool2d', 'adaptiveAvgPool', 2, x, size);
}

/** Averages `[batch?, channels, depth, height, width]` down to a depth, height and width of `size`. */
export function adaptiveAvgPool3d<D extends DType>(x: Tensor<D>, size: Sizes): Tensor<FloatOf[D]>;
export function adaptiveAvgPool3d(x: Tensor, size: Sizes, options?: unknown): Tensor {
  refuseOptions('adaptiveAvgPool3d', options);
  return callAs('adaptiveAvgPool3d', 'adaptiveAvgPool', 3, x, size);
}
