// From a tensor to nested JavaScript arrays.
import { dtypeCode, isComplex, isHalf, type DType } from '../dtype.js';
import { fail } from '../errors.js';
import { callAs } from '../runtime/call.js';
import { markAsPlain } from '../runtime/returned.js';
import { showShape } from '../shapes.js';
import { decodeText } from '../text.js';
import type { DataOf } from '../typed-arrays.js';
import { elementsOf } from './elements.js';
import type { Tensor } from './tensor.js';

/** Engines end the whole process when an array outgrows their heap. */
const MAX_ARRAY_ENTRIES = 2 ** 26;
const SHORT_ROW = 16;
/** A smaller result is quick to search, and so may have tensors put into it. */
const LEAST_UNSEARCHED = 4096;

/** Reads the elements in row-major order, 16-bit floats widened. The array is valid during `read` only. */
export function withElements<T>(op: string, tensor: Tensor, read: (elements: DataOf[DType]) => T): T {
  const { dtype } = tensor;
  if (dtype === 'string') fail('DTYPE', op, 'a string tensor has no typed array; use toArray()');
  // On the GPU, that is an error.
  if ((tensor.isContiguous && !isHalf(dtype)) || tensor.device === 'gpu') return read(elementsOf(tensor, op));
  const dense: Tensor = callAs(op, 'dense', tensor, dtypeCode(op, isHalf(dtype) ? 'float32' : dtype));
  try {
    return read(elementsOf(dense));
  } finally {
    dense.dispose();
  }
}

/** Reads a string tensor's elements, joined in row-major order, and where each ends. Both are valid during `read` only. */
export function withStrings<T>(op: string, tensor: Tensor, read: (bytes: Uint8Array, ends: Uint32Array) => T): T {
  const [joined, ends]: [Tensor<'uint8'>, Tensor<'uint32'>] = callAs(op, 'joinStrings', tensor);
  try {
    return read(elementsOf(joined), elementsOf(ends));
  } finally {
    joined.dispose();
    ends.dispose();
  }
}

/** Hands over the bytes of each of those elements, as views of one new buffer. */
export function forEachString(op: string, tensor: Tensor, take: (bytes: Uint8Array) => void): void {
  withStrings(op, tensor, (joined, ends) => {
    const bytes = joined.slice();
    let start = 0;
    for (const end of ends) take(bytes.subarray(start, (start = end)));
  });
}

function nest(shape: readonly number[], elements: ArrayLike<unknown>, dtype: DType): unknown {
  const isBool = dtype === 'bool';
  const isPaired = isComplex(dtype);
  let next = 0;
  const build = (axis: number): unknown => {
    const size = shape[axis];
    if (size === undefined) {
      const value = elements[next++];
      return isBool ? value !== 0 : isPaired ? { re: value, im: elements[next++] } : value;
    }
    // A short array that is pushed to reserves room for 17 entries, and a long one made whole is stored as a dictionary.
    const entries = new Array<unknown>(size <= SHORT_ROW ? size : 0);
    for (let index = 0; index < size; ++index) entries[index] = build(axis + 1);
    return entries;
  };
  const nested = build(0);
  if (shape.reduce((count, size) => count * (size || 1), 1) >= LEAST_UNSEARCHED) markAsPlain(nested as unknown[]);
  return nested;
}

export function toNested(tensor: Tensor, isRaw: boolean): unknown {
  const { shape, dtype } = tensor;
  // A complex element is an object and two boxed numbers.
  let entries = isComplex(dtype) ? 4 : 1;
  for (const size of shape) {
    entries *= size;
    if (entries > MAX_ARRAY_ENTRIES) {
      fail(
        'LIMIT',
        'toArray',
        `shape ${showShape(shape)} needs more than ${String(MAX_ARRAY_ENTRIES)} entries; use toTypedArray()`,
      );
    }
  }
  if (dtype !== 'string') return withElements('toArray', tensor, (elements) => nest(shape, elements, dtype));
  const strings: (string | Uint8Array)[] = [];
  forEachString('toArray', tensor, (bytes) => strings.push(isRaw ? bytes.slice() : decodeText(bytes)));
  return nest(shape, strings, dtype);
}
