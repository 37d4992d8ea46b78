import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { copyOfView } from '../runtime/arrays.js';
import { call } from '../runtime/call.js';
import { Bytes } from '../runtime/frame.js';
import { dtypeOfArray, isTypedArray, type DataOf } from '../typed-arrays.js';
import { TensorBase } from './base.js';
import { toNested, withElements } from './nested.js';
import { formatTensor } from './print.js';
import type { ElementOf, Nested, Operand } from './types.js';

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

/** @internal For a string tensor, a Uint8Array is one element. */
export function asElement(value: unknown, dtype: DType | undefined): unknown {
  return dtype === 'string' && isTypedArray(value) && dtypeOfArray(value) === 'uint8'
    ? new Bytes(value as Uint8Array)
    : value;
}

/** Reading and writing elements. */
export abstract class AccessMethods<out D extends DType> extends TensorBase<D> {
  /** A copy of the elements in row-major order, with its own `ArrayBuffer`. 16-bit floats are widened to float32. */
  toTypedArray(): CopyOf[D] {
    return withElements('toTypedArray', this, (elements) => copyOfView('toTypedArray', elements) as CopyOf[D]);
  }

  /** The elements as nested arrays; at rank 0, the element itself. */
  toArray(options?: { raw?: false }): Nested<ElementOf[D]>;
  /** With `raw`, string elements are given as their bytes. */
  toArray(options: { raw: boolean }): Nested<ElementOf[D] | Uint8Array>;
  toArray(options?: { raw?: boolean }): unknown {
    return toNested(this, checkOptions('toArray', options, ['raw']).raw ?? false);
  }

  /**
   * The pixels of an image of shape `[height, width]` or `[height, width, channels]`, with 1, 3 or 4 channels. Floats
   * run from 0 to 1 and integers from 0 to 255; values beyond are clipped. Where the platform has no `ImageData`,
   * the result is a plain object.
   */
  toImageData(): PlatformImage {
    const pixels = call<AccessMethods<'uint8'>>('toImageData', this);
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

  /** The element of a tensor that has only one. */
  item(): ElementOf[D] {
    return call('item', this);
  }

  /** The element at an index, which has a number for each axis. */
  get(...index: number[]): ElementOf[D] {
    return call('get', this, index);
  }

  /** Writes an element, or with a shorter index all the elements under it. Returns this tensor. */
  set(index: number | readonly number[], value: Operand | Uint8Array): this {
    call('set', this, index, typeof value === 'object' ? asElement(value, this.dtype) : value);
    return this;
  }

  /** Writes one value everywhere. Returns this tensor. */
  fill(value: Operand | Uint8Array): this {
    call('fill', this, typeof value === 'object' ? asElement(value, this.dtype) : value);
    return this;
  }

  /** Overwrites this tensor with `source`, broadcast and converted. The two may overlap. Returns this tensor. */
  copyFrom(source: Operand): this {
    call('copyFrom', this, source);
    return this;
  }

  /** The values, shape and dtype. Past 1,000 elements, only the edges are shown. */
  override toString(): string {
    return this.isDisposed ? 'Tensor(disposed)' : formatTensor(this);
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }
}
