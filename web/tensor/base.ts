import { DTYPE_NAMES, dtypeCode, type DType } from '../dtype.js';
import { fail } from '../errors.js';
import { DTYPES } from '../generated/constants.js';
import { lend } from '../runtime/arrays.js';
import { call, callAs } from '../runtime/call.js';
import { addressOf, Handle } from '../runtime/handle.js';
import { runtime, type NativeTensor } from '../runtime/native.js';
import type { DataOf } from '../typed-arrays.js';
import { contentsOf } from './contents.js';
import { elementsOf } from './elements.js';
import type { Tensor } from './tensor.js';

/** What never changes about a tensor. Each part is read from C++ when it is first wanted. */
interface Description {
  native: NativeTensor;
  dtype?: DType;
  shape?: readonly number[];
  strides?: readonly number[];
  data?: DataOf[DType];
}

function perAxis(native: NativeTensor, field: 'dim' | 'stride'): readonly number[] {
  const values: number[] = [];
  for (let axis = 0, rank = native.rank(); axis < rank; ++axis) values.push(native[field](axis));
  return Object.freeze(values);
}

/** What a tensor says about itself, and its copies. */
export abstract class TensorBase<out D extends DType> extends Handle {
  /** @internal Deep comparisons see only own, enumerable properties. */
  readonly contents: object = contentsOf(this);
  #description: Description | undefined;

  #describe(op: string): Description {
    const address = addressOf(op, this);
    return (this.#description ??= { native: runtime(op).module.Tensor.at(address) });
  }

  /** The type of the elements. */
  get dtype(): D {
    const known = this.#describe('dtype');
    return (known.dtype ??= DTYPE_NAMES[known.native.dtype()]) as D;
  }

  /** The size of each axis. */
  get shape(): readonly number[] {
    const known = this.#describe('shape');
    return (known.shape ??= perAxis(known.native, 'dim'));
  }

  /** The distance between neighbours along each axis, in elements. */
  get strides(): readonly number[] {
    const known = this.#describe('strides');
    return (known.strides ??= perAxis(known.native, 'stride'));
  }

  /** The number of axes. */
  get ndim(): number {
    return this.shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return this.shape.reduce((product, size) => product * size, 1);
  }

  /** The bytes that the elements take when laid end to end. */
  get byteLength(): number {
    const dtype: DType = this.dtype;
    return dtype === 'string' ? call<number>('stringBytes', this) : this.size * DTYPES[dtype].bytes;
  }

  /** Whether the elements lie in row-major order with no gaps. */
  get isContiguous(): boolean {
    return this.#describe('isContiguous').native.isContiguous();
  }

  /** Whether `set`, `fill`, `copyFrom` and `{ out }` refuse this tensor. */
  get isReadOnly(): boolean {
    return this.#describe('isReadOnly').native.isReadOnly();
  }

  /** Whether ops on this tensor are recorded for `backward`. Only a float tensor can have it set. */
  get requiresGrad(): boolean {
    return this.#describe('requiresGrad').native.requiresGrad();
  }

  /** Turns the recording of this tensor's gradient on or off. */
  set requiresGrad(value: boolean) {
    callAs('requiresGrad', 'setRequiresGrad', this, value);
  }

  /**
   * A typed array over exactly this tensor's elements, in WASM memory. It is no copy: writes go through,
   * even on a read-only view. It stays valid when memory grows, and shows poison, such as NaN, once the storage is freed.
   *
   * Its buffer is shared memory, which `ImageData`, `Blob`, `TextDecoder` and `Response` refuse: give them
   * `toTypedArray()`. float16 and bfloat16 show their bits. The tensor must be contiguous.
   */
  get data(): DataOf[D] {
    const known = this.#describe('data');
    if (known.data === undefined) {
      const dtype: DType = this.dtype;
      if (dtype === 'string') fail('DTYPE', 'data', 'a string tensor has no typed array; use toArray()');
      if (!known.native.isContiguous()) {
        const layout = `shape [${this.shape.join(', ')}] with strides [${this.strides.join(', ')}]`;
        fail('ARGUMENT', 'data', `${layout} is not contiguous; use contiguous().data or toTypedArray()`);
      }
      callAs('data', 'expose', this);
      known.data = lend(elementsOf<DType>(this), this);
    }
    return known.data as DataOf[D];
  }

  /** A copy with its own storage. */
  clone(): Tensor<D> {
    return call('clone', this);
  }

  /** A contiguous, writable tensor with these values. It shares this one's storage if that is both already. */
  contiguous(): Tensor<D> {
    return call('contiguous', this);
  }

  /** A copy in another dtype. Integers wrap; float to integer truncates and saturates, and NaN gives 0. */
  astype<To extends DType>(dtype: To): Tensor<To> {
    return call('astype', this, dtypeCode('astype', dtype));
  }
}
