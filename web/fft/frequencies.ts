// Which frequency each bin stands for.
import type { DType, FloatDType } from '../dtype.js';
import { fail } from '../errors.js';
import { checkTensor } from '../functions/checks.js';
import { checkCount, checkFinite, checkOptions, isList } from '../options.js';
import { runAs, sizeAlong } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Axes } from '../tensor/types.js';
import { asFloats, checkAxis } from './checks.js';
import { counting } from './curves.js';
import { binCount } from './rows.js';
import type { FloatOptions } from './types.js';

/** The options of {@link fftfreq} and {@link rfftfreq}. */
export interface FftfreqOptions<D extends FloatDType> extends FloatOptions<D> {
  /** The time from one sample to the next. The default is 1. */
  d?: number;
}

/** The option of {@link fftshift} and {@link ifftshift}. */
export interface FftshiftOptions {
  /** The default is all. */
  axes?: Axes;
}

function frequencies<D extends FloatDType>(
  op: string,
  n: number,
  options: FftfreqOptions<D> | undefined,
  cycles: () => Tensor,
): Tensor<D> {
  const { d = 1, ...kind } = checkOptions(op, options, ['d', 'dtype', 'device']);
  checkCount(op, 'n', n);
  if (checkFinite(op, 'd', d) === 0) fail('ARGUMENT', op, 'd must not be 0');
  return runAs(op, () => asFloats(op, cycles().div(n * d), kind));
}

/** The frequency of each bin of {@link fft}, for `n` samples: zero, the positive ones, and then the negative ones. */
export function fftfreq<D extends FloatDType = 'float32'>(n: number, options?: FftfreqOptions<D>): Tensor<NoInfer<D>> {
  return frequencies('fftfreq', n, options, () => {
    const negatives = Math.floor(n / 2);
    return counting(n).sub(negatives).roll(-negatives);
  });
}

/** The frequency of each bin of {@link rfft}, for `n` samples. */
export function rfftfreq<D extends FloatDType = 'float32'>(n: number, options?: FftfreqOptions<D>): Tensor<NoInfer<D>> {
  return frequencies('rfftfreq', n, options, () => counting(binCount(n)));
}

function shift<D extends DType>(op: string, sign: number, x: Tensor<D>, options?: FftshiftOptions): Tensor<D> {
  checkTensor(op, x);
  const { axes = x.shape.map((_, axis) => axis) } = checkOptions(op, options, ['axes']);
  const list = Array.from(isList(axes) ? axes : [axes], (axis) => checkAxis(op, x, axis));
  const shifts = list.map((axis) => sign * Math.floor(sizeAlong(x, axis) / 2));
  return runAs(op, () => (list.length === 0 ? x.clone() : x.roll(shifts, list)));
}

/** A copy of a spectrum with its frequencies in rising order, so that zero is in the middle. */
export function fftshift<D extends DType>(x: Tensor<D>, options?: FftshiftOptions): Tensor<D> {
  return shift('fftshift', 1, x, options);
}

/** The inverse of {@link fftshift}, from which it differs on an axis of odd length. */
export function ifftshift<D extends DType>(x: Tensor<D>, options?: FftshiftOptions): Tensor<D> {
  return shift('ifftshift', -1, x, options);
}
