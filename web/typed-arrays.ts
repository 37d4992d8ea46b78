import type { DType } from './dtype.js';

/** The type of `.data` for each dtype. */
export interface DataOf {
  bool: Uint8Array;
  int8: Int8Array;
  uint8: Uint8Array;
  int16: Int16Array;
  uint16: Uint16Array;
  int32: Int32Array;
  uint32: Uint32Array;
  int64: BigInt64Array;
  uint64: BigUint64Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float32: Float32Array;
  float64: Float64Array;
  /** Each real part, and then its imaginary part. */
  complex64: Float32Array;
  complex128: Float64Array;
  string: never;
}

/** A typed array that a tensor can be made from. */
export type TypedArray = DataOf[DType] | Uint8ClampedArray;

type ArrayType = new (buffer: ArrayBufferLike, byteOffset: number, length: number) => DataOf[DType];

/** @internal */
export const ARRAY_TYPES: Readonly<Record<Exclude<DType, 'string'>, ArrayType>> = {
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
};

/** @internal Unlike `instanceof`, this knows arrays from other realms. */
export function isTypedArray(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && 'length' in value;
}

/** @internal Each typed array's name spells its dtype. */
export function dtypeOfArray(array: TypedArray): DType {
  return array[Symbol.toStringTag].replaceAll(/Big|Clamped|Array/g, '').toLowerCase() as DType;
}

/** @internal The bytes of a buffer or a view of one, from any realm and with no copy; undefined for anything else. */
export function bytesOf(value: ArrayBufferView | ArrayBufferLike): Uint8Array;
/** @internal */
export function bytesOf(value: unknown): Uint8Array | undefined;
export function bytesOf(value: unknown): Uint8Array | undefined {
  const isBuffer = !ArrayBuffer.isView(value) && Object.prototype.toString.call(value).endsWith('ArrayBuffer]');
  if (!isBuffer && !ArrayBuffer.isView(value)) return undefined;
  // A detached buffer has no bytes, and refuses new views.
  if ((value as ArrayBuffer).byteLength === 0) return new Uint8Array(0);
  return ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value as ArrayBuffer);
}
