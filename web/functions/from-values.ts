// Tensors from JavaScript values and from bytes.
import { isComplexNumber, type Complex } from '../complex.js';
import { dtypeCode, isComplex, type ComplexDType, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { MAX_RANK } from '../generated/constants.js';
import { checkOptions } from '../options.js';
import { callAs } from '../runtime/call.js';
import { placed, type Device } from '../runtime/devices.js';
import { Bytes } from '../runtime/frame.js';
import { isHandle, tidy } from '../runtime/handle.js';
import type { Element } from '../runtime/op-values.js';
import { asElement } from '../tensor/access.js';
import { elementBytes, elementsOf } from '../tensor/elements.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Scalar, Shape } from '../tensor/types.js';
import { bytesOf, dtypeOfArray, isTypedArray, type DataOf, type TypedArray } from '../typed-arrays.js';
import { CREATE_OPTIONS, withFlag, type CreateOptions } from './create.js';

/** A scalar, a typed array, or arrays of these nested to any depth. */
export type Values = Scalar | TypedArray | readonly Values[];

/** A value, or arrays of such values nested to any depth. */
export type Depths<T> = T | readonly Depths<T>[];
type OwnDType = Exclude<DType, 'bool' | 'float16' | 'bfloat16' | 'string' | ComplexDType>;

/** The dtype that {@link tensor} infers for values of type `V`. */
export type InferredDType<V> = [V] extends [Depths<number>]
  ? 'float32'
  : [V] extends [Depths<bigint>]
    ? 'int64'
    : [V] extends [Depths<boolean>]
      ? 'bool'
      : [V] extends [Depths<string>]
        ? 'string'
        : [V] extends [Depths<Complex>]
          ? 'complex64'
          : [V] extends [Depths<Uint8ClampedArray>]
            ? 'uint8'
            : [V] extends [TypedArray]
              ? { [D in OwnDType]: V extends DataOf[D] ? D : never }[OwnDType]
              : DType;

/** Options of {@link tensor}. */
export interface TensorOptions<D extends DType> extends CreateOptions<D> {
  /** The shape to give the values, in place of their own. One size may be -1. */
  shape?: Shape;
}

const SCALAR_DTYPES: Partial<Record<string, DType>> = {
  number: 'float32',
  bigint: 'int64',
  boolean: 'bool',
  string: 'string',
};
const dtypeOfScalar = (value: unknown): DType | undefined =>
  isComplexNumber(value) ? 'complex64' : SCALAR_DTYPES[typeof value];
/** @internal Values cross into C++ in batches of this many, which fit the usual frame. */
export const BATCH = 1000;

type Row = readonly unknown[] | TypedArray;

function isRow(value: unknown, dtype: DType | undefined): value is Row {
  return Array.isArray(value) || (isTypedArray(value) && !(asElement(value, dtype) instanceof Bytes));
}

/** The shape, and the dtype, that the first entry at each depth suggests. */
function survey(values: unknown, given: DType | undefined): { shape: number[]; dtype: DType } {
  const shape: number[] = [];
  let first = values;
  for (; isRow(first, given); first = first[0]) {
    if (shape.push(first.length) > MAX_RANK)
      fail('LIMIT', 'tensor', `arrays are nested more than ${String(MAX_RANK)} deep`);
    if (isTypedArray(first)) return { shape, dtype: given ?? dtypeOfArray(first) };
  }
  return { shape, dtype: given ?? dtypeOfScalar(first) ?? 'float32' };
}

/** Fills a new tensor row by row, checking the nesting and the type of each value. */
class Filler {
  #written = 0;
  #batch: Element[] = [];
  readonly #path: number[] = [];
  /** Where numbers can be stored with no conversion but the engine's own. */
  readonly #floats: Float32Array | Float64Array | undefined;

  constructor(
    readonly target: Tensor,
    readonly shape: readonly number[],
    readonly dtype: DType,
    readonly isInferred: boolean,
  ) {
    if (dtype === 'float32' || dtype === 'float64') this.#floats = elementsOf(target) as Float32Array;
  }

  fill(values: unknown): void {
    if (this.shape.length === 0) this.#addValue(values);
    else this.#addRow(values, 0);
    this.#flush();
  }

  #addRow(row: unknown, axis: number): void {
    const size = this.shape[axis] ?? 0;
    const isLast = axis === this.shape.length - 1;
    if (!isRow(row, this.dtype) || row.length !== size) this.#failRagged(row, `an array of ${String(size)}`, axis);
    if (isLast && isTypedArray(row)) {
      this.#addTypedArray(row);
      return;
    }
    const floats = isLast ? this.#floats : undefined;
    for (let index = 0; index < size; ++index) {
      const entry = row[index];
      if (floats && typeof entry === 'number' && this.#batch.length === 0) {
        floats[this.#written++] = entry;
        continue;
      }
      this.#path[axis] = index;
      if (isLast) this.#addValue(entry);
      else this.#addRow(entry, axis + 1);
    }
  }

  #addTypedArray(row: TypedArray): void {
    const own = dtypeOfArray(row);
    this.#checkInferred(own, row);
    this.#flush();
    const start = this.#written;
    this.#written += row.length;
    if (own === this.dtype) {
      elementBytes(this.target).set(bytesOf(row), start * row.BYTES_PER_ELEMENT);
      return;
    }
    tidy(() => {
      const source = fromBytes(row, { shape: row.length, dtype: own, device: 'cpu' });
      callAs('tensor', 'copyFrom', this.target.flatten().slice([start, this.#written]), source);
    });
  }

  #addValue(value: unknown): void {
    const element = asElement(value, this.dtype);
    const own = element instanceof Bytes ? 'string' : dtypeOfScalar(element);
    if (own === undefined) {
      if (isRow(value, this.dtype)) this.#failRagged(value, 'a single value', this.shape.length);
      const hint = isHandle(value) ? '; use clone() to copy a tensor, or stack() to join several' : '';
      fail(
        'ARGUMENT',
        'tensor',
        `values must be numbers, bigints, booleans, strings or { re, im }, got ${describe(value)}${hint}`,
      );
    }
    this.#checkInferred(own, value);
    if (this.#batch.push(element as Element) === BATCH) this.#flush();
  }

  #checkInferred(own: DType, value: unknown): void {
    // Real numbers may follow complex ones.
    if (this.isInferred && own !== this.dtype && !(own === 'float32' && isComplex(this.dtype))) {
      fail(
        'DTYPE',
        'tensor',
        `the values start as ${this.dtype} but include ${describe(value)}; pass a dtype to convert them`,
      );
    }
  }

  #flush(): void {
    if (this.#batch.length === 0) return;
    callAs('tensor', 'storeValues', this.target, this.#written, this.#batch);
    this.#written += this.#batch.length;
    this.#batch = [];
  }

  #failRagged(found: unknown, wanted: string, depth: number): never {
    const got = isRow(found, this.dtype) ? `an array of ${String(found.length)}` : describe(found);
    fail(
      'SHAPE',
      'tensor',
      `the nesting is ragged: at [${this.#path.slice(0, depth).join(', ')}] there is ${got}, not ${wanted}`,
    );
  }
}

/** Makes a tensor of a given dtype from a copy of the values. */
export function tensor<D extends DType>(values: Values, options: TensorOptions<D> & { dtype: D }): Tensor<D>;
/** Makes a tensor from a copy of the values. Numbers give float32, bigints int64, and a typed array its own type. */
export function tensor<V extends Values>(values: V, options?: TensorOptions<never>): Tensor<InferredDType<V>>;
/** Makes a tensor from a copy of the values, converted if a dtype is given. */
export function tensor(values: Values, options?: TensorOptions<DType>): Tensor;
export function tensor(values: Values, options?: TensorOptions<DType>): Tensor {
  const checked = checkOptions('tensor', options, ['shape', ...CREATE_OPTIONS]);
  const { shape, dtype } = survey(values, checked.dtype);
  const filled = callAs('tensor', 'emptyOnHost', shape, dtypeCode('tensor', dtype));
  let result: Tensor | undefined;
  try {
    new Filler(filled, shape, dtype, checked.dtype === undefined).fill(values);
    result = checked.shape === undefined ? filled : callAs('tensor', 'reshape', filled, checked.shape);
  } finally {
    if (result !== filled) filled.dispose();
  }
  return withFlag('tensor', placed('tensor', checked.device, result), checked.requiresGrad);
}

/** Makes a tensor from a copy of its elements' little-endian bytes, which may start at any offset. */
export function fromBytes<D extends DType>(
  bytes: ArrayBufferLike | ArrayBufferView,
  options: { shape: Shape; dtype: D; requiresGrad?: boolean; device?: Device },
): Tensor<D> {
  const { shape, dtype, requiresGrad, device } = checkOptions('fromBytes', options, ['shape', ...CREATE_OPTIONS]);
  const given: unknown = bytes;
  const source =
    bytesOf(given) ?? fail('ARGUMENT', 'fromBytes', `needs an ArrayBuffer or a view of one, got ${describe(bytes)}`);
  if (shape === undefined || dtype === undefined) fail('ARGUMENT', 'fromBytes', 'needs both a shape and a dtype');
  const code = dtypeCode('fromBytes', dtype);
  if (dtype === 'string') fail('DTYPE', 'fromBytes', 'strings have no fixed size; use tensor() with an array of them');
  return tidy(() => {
    // Kernels rely on a bool being 0 or 1, which a conversion ensures.
    const stored = dtype === 'bool' ? dtypeCode('fromBytes', 'uint8') : code;
    const filled: Tensor<D> = callAs('fromBytes', 'emptyForBytes', shape, stored, source.length);
    elementBytes(filled, source.length).set(source);
    const result: Tensor<D> = stored === code ? filled : callAs('fromBytes', 'astype', filled, code);
    return withFlag('fromBytes', placed('fromBytes', device, result), requiresGrad);
  });
}
