// The Array API's transforms. Each gives a new, contiguous tensor.
import type { DType } from '../dtype.js';
import type { Tensor } from '../tensor/tensor.js';
import { alongAxes, alongOneAxis, type Kind } from './axes.js';
import type { FftnOptions, FftOptions, SignalOf, SpectrumOf } from './types.js';

const FORWARD: Kind = { isReal: false, isInverse: false };
const INVERSE: Kind = { isReal: false, isInverse: true };
const FROM_REAL: Kind = { isReal: true, isInverse: false };
const TO_REAL: Kind = { isReal: true, isInverse: true };

/** The discrete Fourier transform along one axis. */
export function fft<D extends DType>(x: Tensor<D>, options?: FftOptions): Tensor<SpectrumOf[D]> {
  return alongOneAxis('fft', FORWARD, x, options);
}

/** The inverse of {@link fft}. */
export function ifft<D extends DType>(x: Tensor<D>, options?: FftOptions): Tensor<SpectrumOf[D]> {
  return alongOneAxis('ifft', INVERSE, x, options);
}

/** The transform of a real signal: its first `n / 2 + 1` bins, of which the others are conjugates. */
export function rfft<D extends DType>(x: Tensor<D>, options?: FftOptions): Tensor<SpectrumOf[D]> {
  return alongOneAxis('rfft', FROM_REAL, x, options);
}

/**
 * The inverse of {@link rfft}. By default `n` is `2 * (bins - 1)`, so give it for a signal of odd length.
 * It ignores the imaginary parts that a real signal cannot have: the first bin's, and for an even `n` the last's.
 */
export function irfft<D extends DType>(x: Tensor<D>, options?: FftOptions): Tensor<SignalOf[D]> {
  return alongOneAxis('irfft', TO_REAL, x, options);
}

/** The real spectrum of a signal with Hermitian symmetry, from its first half. `n` is as for {@link irfft}. */
export function hfft<D extends DType>(x: Tensor<D>, options?: FftOptions): Tensor<SignalOf[D]> {
  return alongOneAxis('hfft', { ...TO_REAL, isHermitian: true }, x, options);
}

/** The inverse of {@link hfft}. */
export function ihfft<D extends DType>(x: Tensor<D>, options?: FftOptions): Tensor<SpectrumOf[D]> {
  return alongOneAxis('ihfft', { ...FROM_REAL, isHermitian: true }, x, options);
}

/** The discrete Fourier transform along several axes, by default all. */
export function fftn<D extends DType>(x: Tensor<D>, options?: FftnOptions): Tensor<SpectrumOf[D]> {
  return alongAxes('fftn', FORWARD, x, options);
}

/** The inverse of {@link fftn}. */
export function ifftn<D extends DType>(x: Tensor<D>, options?: FftnOptions): Tensor<SpectrumOf[D]> {
  return alongAxes('ifftn', INVERSE, x, options);
}

/** {@link fftn} of a real signal. The last of the axes is halved, as by {@link rfft}. */
export function rfftn<D extends DType>(x: Tensor<D>, options?: FftnOptions): Tensor<SpectrumOf[D]> {
  return alongAxes('rfftn', FROM_REAL, x, options);
}

/** The inverse of {@link rfftn}. Give `s` if the last of the axes had an odd length. */
export function irfftn<D extends DType>(x: Tensor<D>, options?: FftnOptions): Tensor<SignalOf[D]> {
  return alongAxes('irfftn', TO_REAL, x, options);
}

/** {@link fftn}, by default along the last two axes. */
export function fft2<D extends DType>(x: Tensor<D>, options?: FftnOptions): Tensor<SpectrumOf[D]> {
  return alongAxes('fft2', FORWARD, x, options, 2);
}

/** {@link ifftn}, by default along the last two axes. */
export function ifft2<D extends DType>(x: Tensor<D>, options?: FftnOptions): Tensor<SpectrumOf[D]> {
  return alongAxes('ifft2', INVERSE, x, options, 2);
}

/** {@link rfftn}, by default along the last two axes. */
export function rfft2<D extends DType>(x: Tensor<D>, options?: FftnOptions): Tensor<SpectrumOf[D]> {
  return alongAxes('rfft2', FROM_REAL, x, options, 2);
}

/** {@link irfftn}, by default along the last two axes. */
export function irfft2<D extends DType>(x: Tensor<D>, options?: FftnOptions): Tensor<SignalOf[D]> {
  return alongAxes('irfft2', TO_REAL, x, options, 2);
}
