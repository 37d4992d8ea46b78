// Reading and writing elements.
import type { DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { copyOfView, lend } from '../runtime/arrays.js';
import { call, callAs } from '../runtime/call.js';
import { Bytes } from '../runtime/frame.js';
import { isFusing } from '../runtime/fusion.js';
import { addressOf } from '../runtime/handle.js';
import type { Element } from '../runtime/op-values.js';
import { showShape } from '../shapes.js';
import { dtypeOfArray, isTypedArray, type DataOf } from '../typed-arrays.js';
import { elementsOf } from './elements.js';
import { toNested, withElements } from './nested.js';
import type { Tensor } from './tensor.js';
import type { Operand, Scalar } from './types.js';

/** The type of `toTypedArray()` for each dtype. */
export type CopyOf = {
  [D in DType]: D extends 'string'
    ? never
    : ReturnType<DataOf[D extends 'float16' | 'bfloat16' ? 'float32' : D]['slice']>;
};

/** `ImageData`, for a program compiled with the DOM library, and else its three main fields. */
export type PlatformImage = typeof globalThis extends { ImageData: { prototype: infer Image } }
  ? Image
  : { data: Uint8ClampedArray; width: number; height: number };

/** @internal For a string tensor, a Uint8Array is one element. For any other, it is a list. */
export function asElement(value: Scalar | Uint8Array, dtype: DType | undefined): Element;
/** @internal */
export function asElement(value: Operand, dtype: DType): Operand | Element;
/** @internal */
export function asElement(value: unknown, dtype: DType | undefined): unknown;
export function asElement(value: unknown, dtype: DType | undefined): unknown {
  return dtype === 'string' && isTypedArray(value) && dtypeOfArray(value) === 'uint8'
    ? new Bytes(value as Uint8Array)
    : value;
}

/** @internal A value to write into `x`. A scalar is spared the reading of the dtype. */
export const valueFor = (x: Tensor, value: Operand): Operand | Element =>
  typeof value === 'object' ? asElement(value, x.dtype) : value;

export function assertDtype<D extends DType>(x: Tensor, dtype: D): Tensor<D> {
  const op = 'assertDtype';
  addressOf(op, x);
  if (x.dtype !== dtype) fail('DTYPE', op, `needs ${describe(dtype)}, got "${x.dtype}"; astype() converts`);
  return x as Tensor<D>;
}

/** @internal Read-only results that share storage with one another, until one's `data` is taken. */
export const sharedViews = new WeakSet<Tensor>();

/** The elements themselves, for a user to hold. */
export function lendElements(x: Tensor): DataOf[DType] {
  if (x.dtype === 'string') fail('DTYPE', 'data', 'a string tensor has no typed array; use toArray()');
  // Only for its error, which must come before the others' advice.
  callAs('data', 'dataAddress', x);
  if (sharedViews.delete(x)) callAs('data', 'moveToCopy', x);
  if (!x.isContiguous) {
    const layout = `shape ${showShape(x.shape)} with strides ${showShape(x.strides)}`;
    fail('ARGUMENT', 'data', `${layout} is not contiguous; use contiguous().data or toTypedArray()`);
  }
  callAs('data', 'expose', x);
  return lend(elementsOf(x), x);
}

/** Deferred ops must read the elements before the user can write them. */
export function lendAgain(x: Tensor): void {
  if (isFusing()) callAs('data', 'expose', x);
}

export function toTypedArray<D extends DType>(x: Tensor<D>): CopyOf[D] {
  return withElements('toTypedArray', x, (elements) => copyOfView('toTypedArray', elements) as CopyOf[D]);
}

export function toArray(x: Tensor, options?: { raw?: boolean; ndim?: number }): unknown {
  const { raw, ndim } = checkOptions('toArray', options, ['raw', 'ndim']);
  if (ndim !== undefined && ndim !== x.ndim) {
    if (!Number.isInteger(ndim)) fail('ARGUMENT', 'toArray', `ndim must be an integer, got ${describe(ndim)}`);
    fail('SHAPE', 'toArray', `needs ndim ${String(ndim)}, got shape ${showShape(x.shape)}`);
  }
  return toNested(x, raw ?? false);
}

export function toImageData(x: Tensor): PlatformImage {
  const pixels: Tensor<'uint8'> = call('toImageData', x);
  try {
    const [height = 0, width = 0] = pixels.shape;
    const data = new Uint8ClampedArray(pixels.toTypedArray().buffer);
    return typeof ImageData === 'function'
      ? new ImageData(data, width, height)
      : ({ data, width, height } as ImageData);
  } finally {
    pixels.dispose();
  }
}
