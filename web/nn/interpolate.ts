import type { DType } from '../dtype.js';
import { checkChoice, checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { ResizedOf } from '../tensor/types.js';

const MODES = ['nearest', 'nearest-exact', 'linear', 'bilinear', 'trilinear', 'bicubic', 'area'];

/** The options of {@link interpolate}. Give either `size` or `scaleFactor`. */
export interface InterpolateOptions {
  /** The new size of each axis after the channels, or one size for all. */
  size?: number | readonly number[];
  /** What to multiply each of those sizes by, rounding down, or one factor for all. */
  scaleFactor?: number | readonly number[];
  /** By default `'nearest'`. */
  mode?: 'nearest' | 'nearest-exact' | 'linear' | 'bilinear' | 'trilinear' | 'bicubic' | 'area';
  /** Lines up the centres of the corner pixels instead of their outer edges. For the linear and cubic modes. */
  alignCorners?: boolean;
  /** Widens the filter when shrinking, as Pillow does. For `'bilinear'` and `'bicubic'`. */
  antialias?: boolean;
}

/** Resizes the axes of `[batch, channels, ...]` that follow the channels. uint8 stays uint8, rounded and clipped. */
export function interpolate<D extends DType>(x: Tensor<D>, options: InterpolateOptions): Tensor<ResizedOf[D]> {
  const checked = checkOptions('interpolate', options, ['size', 'scaleFactor', 'mode', 'alignCorners', 'antialias']);
  const { size, scaleFactor = [], mode = 'nearest', alignCorners = false, antialias = false } = checked;
  checkChoice('interpolate', 'mode', mode, MODES);
  const factors = typeof scaleFactor === 'number' ? [scaleFactor] : scaleFactor;
  return call('interpolate', x, size, factors, mode, alignCorners, antialias);
}
