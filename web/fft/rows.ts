// The transform along the last axis, which ONNX's operators share.
import type { DType } from '../dtype.js';
import { call } from '../runtime/call.js';
import { cast, sizeAlong } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';

const SINGLE: readonly DType[] = ['complex64', 'float32', 'float16', 'bfloat16'];

export const spectrumDType = (dtype: DType): DType => (SINGLE.includes(dtype) ? 'complex64' : 'complex128');
export const signalDType = (dtype: DType): DType => (SINGLE.includes(dtype) ? 'float32' : 'float64');

/** How many bins the spectrum of a real signal needs. */
export const binCount = (length: number): number => Math.floor(length / 2) + 1;

/** The widths that pad only the last axis. */
export const atLastAxis = (x: Tensor, before: number, after: number): number[][] =>
  x.shape.map((_, axis) => (axis === x.ndim - 1 ? [before, after] : [0, 0]));

/** With the last axis cut, or padded with zeros. It is this very tensor if it has that size. */
export function resized(x: Tensor, size: number): Tensor {
  const missing = size - sizeAlong(x, -1);
  return missing === 0 ? x : missing < 0 ? x.slice('...', [0, size]) : x.pad(atLastAxis(x, 0, missing));
}

/** `length` is the signal's. If that is real, its spectrum has only `binCount` bins. */
export function transformRows(x: Tensor, length: number, isReal: boolean, isInverse: boolean, scale: number): Tensor {
  const dtype = isReal && !isInverse ? signalDType(x.dtype) : spectrumDType(x.dtype);
  const rows = cast(resized(x, isReal && isInverse ? binCount(length) : length), dtype);
  return call('fourier', rows, length, isReal, isInverse, scale);
}
