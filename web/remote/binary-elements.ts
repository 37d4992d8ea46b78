// A tensor's elements in the binary extension: little-endian, and each string after its length.
import { fail } from '../errors.js';
import { DTYPES } from '../generated/constants.js';
import type { Body } from '../http/body.js';
import { viewOf } from '../io/format.js';
import { Bytes } from '../runtime/frame.js';
import { countOf, showShape } from '../shapes.js';
import { elementBytes } from '../tensor/elements.js';
import { withStrings } from '../tensor/nested.js';
import type { Tensor } from '../tensor/tensor.js';
import { emptyFor, fillWith, type Announced } from './filler.js';

const LENGTH_BYTES = 4;

function readStrings(announced: Announced, bytes: Uint8Array): Tensor {
  const view = viewOf(bytes);
  return fillWith(announced, bytes.length / LENGTH_BYTES, (add) => {
    for (let at = 0; at < bytes.length;) {
      const start = at + LENGTH_BYTES;
      at = start > bytes.length ? Infinity : start + view.getUint32(at, true);
      if (at > bytes.length) fail('FORMAT', announced.label, 'a string runs past the end of its bytes');
      add(new Bytes(bytes.subarray(start, at)));
    }
  });
}

/** Takes `length` bytes of the body. Call it in a `tidy`. */
export function readBinary(announced: Announced, body: Body, length: number): Tensor {
  const { label, dtype, shape } = announced;
  if (length > body.length)
    fail('FORMAT', label, `it is cut off: expected ${String(length)} bytes, got ${String(body.length)}`);
  if (dtype === 'string') return readStrings(announced, body.take(length));
  const needed = countOf(shape) * DTYPES[dtype].bytes;
  if (length !== needed)
    fail('FORMAT', label, `${dtype} ${showShape(shape)} needs ${String(needed)} bytes, got ${String(length)}`);
  // Kernels rely on a bool being 0 or 1, which a conversion ensures.
  const stored = emptyFor(dtype === 'bool' ? { ...announced, dtype: 'uint8' } : announced);
  body.moveTo(elementBytes(stored, length));
  return dtype === 'bool' ? stored.astype(dtype) : stored;
}

function withLengths(strings: Uint8Array, ends: Uint32Array): Uint8Array {
  const bytes = new Uint8Array(strings.length + LENGTH_BYTES * ends.length);
  const view = viewOf(bytes);
  let [start, at] = [0, 0];
  for (const end of ends) {
    view.setUint32(at, end - start, true);
    bytes.set(strings.subarray(start, end), at + LENGTH_BYTES);
    at += LENGTH_BYTES + end - start;
    start = end;
  }
  return bytes;
}

/** The bytes, which are valid until the running `tidy` ends. */
export const binaryOf = (label: string, x: Tensor): Uint8Array =>
  x.dtype === 'string' ? withStrings(label, x, withLengths) : elementBytes(x.contiguous());
