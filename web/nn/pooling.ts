import type { DType } from '../dtype.js';
import { checkOptions, refuseOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf, ResizedOf } from '../tensor/types.js';

/** One size for every pooled axis, or a size for each. */
type Sizes = number | readonly number[];

/** The options that maximum and average pooling share. */
export interface PoolOptions {
  /** The step from one window to the next. By default the kernel's size. */
  stride?: Sizes;
  /** Added on both sides, and at most half the kernel. By default 0. */
  padding?: Sizes;
  /** Keeps a last window that hangs over the edge. */
  ceilMode?: boolean;
}

/** The options of {@link maxPool1d} and {@link maxPool2d}. */
export interface MaxPoolOptions extends PoolOptions {
  /** The step between the elements of a window. By default 1. */
  dilation?: Sizes;
}

/** The options of {@link avgPool1d} and {@link avgPool2d}. */
export interface AvgPoolOptions extends PoolOptions {
  /** Whether padding counts as zeros in the average. By default true. */
  countIncludePad?: boolean;
}

function maxPool<D extends DType>(
  op: 'maxPool1d' | 'maxPool2d',
  x: Tensor,
  kernel: Sizes,
  options?: MaxPoolOptions,
): Tensor<D> {
  const checked = checkOptions(op, options, ['stride', 'padding', 'dilation', 'ceilMode']);
  const { stride = kernel, padding = 0, dilation = 1, ceilMode = false } = checked;
  return call(op, x, kernel, stride, padding, dilation, ceilMode);
}

function avgPool<D extends DType>(
  op: 'avgPool1d' | 'avgPool2d',
  x: Tensor,
  kernel: Sizes,
  options?: AvgPoolOptions,
): Tensor<D> {
  const checked = checkOptions(op, options, ['stride', 'padding', 'ceilMode', 'countIncludePad']);
  const { stride = kernel, padding = 0, ceilMode = false, countIncludePad = true } = checked;
  return call(op, x, kernel, stride, padding, ceilMode, countIncludePad);
}

/** The maximum of each window of `[batch?, channels, length]`. */
export function maxPool1d<D extends DType>(
  x: Tensor<D>,
  kernel: Sizes,
  options?: MaxPoolOptions,
): Tensor<ResizedOf[D]> {
  return maxPool('maxPool1d', x, kernel, options);
}

/** The maximum of each window of `[batch?, channels, height, width]`. */
export function maxPool2d<D extends DType>(
  x: Tensor<D>,
  kernel: Sizes,
  options?: MaxPoolOptions,
): Tensor<ResizedOf[D]> {
  return maxPool('maxPool2d', x, kernel, options);
}

/** The mean of each window of `[batch?, channels, length]`. */
export function avgPool1d<D extends DType>(x: Tensor<D>, kernel: Sizes, options?: AvgPoolOptions): Tensor<FloatOf[D]> {
  return avgPool('avgPool1d', x, kernel, options);
}

/** The mean of each window of `[batch?, channels, height, width]`. */
export function avgPool2d<D extends DType>(x: Tensor<D>, kernel: Sizes, options?: AvgPoolOptions): Tensor<FloatOf[D]> {
  return avgPool('avgPool2d', x, kernel, options);
}

/** Averages `[batch?, channels, length]` down to a length of `size`. */
export function adaptiveAvgPool1d<D extends DType>(x: Tensor<D>, size: Sizes): Tensor<FloatOf[D]>;
export function adaptiveAvgPool1d(x: Tensor, size: Sizes, options?: unknown): Tensor {
  refuseOptions('adaptiveAvgPool1d', options);
  return call('adaptiveAvgPool1d', x, size);
}

/** Averages `[batch?, channels, height, width]` down to a height and width of `size`. */
export function adaptiveAvgPool2d<D extends DType>(x: Tensor<D>, size: Sizes): Tensor<FloatOf[D]>;
export function adaptiveAvgPool2d(x: Tensor, size: Sizes, options?: unknown): Tensor {
  refuseOptions('adaptiveAvgPool2d', options);
  return call('adaptiveAvgPool2d', x, size);
}
