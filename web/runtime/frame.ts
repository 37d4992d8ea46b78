// Writes an op's arguments into WASM memory and reads its result. bindings/frame.h has the layout.
import { isComplexNumber } from '../complex.js';
import { dtypeCode } from '../dtype.js';
import { describe, fail } from '../errors.js';
import {
  ACTIVATIONS,
  ERROR_CODES,
  MAX_RANK,
  TAG_BOOLEAN,
  TAG_BYTES,
  TAG_COMPLEX,
  TAG_FAILURE,
  TAG_INT64,
  TAG_LIST,
  TAG_NONE,
  TAG_NUMBER,
  TAG_SIZES,
  TAG_TENSOR,
  TAG_UINT64,
  TAG_WEIGHT,
} from '../generated/constants.js';
import { decodeText, encodeText } from '../text.js';
import { bytesOf, dtypeOfArray, isTypedArray } from '../typed-arrays.js';
import { addressOf, isHandle, tagOf, type HandleTag } from './handle.js';
import type { Runtime } from './native.js';

const SLOT_BYTES = 16;
const USUAL_SLOTS = 2048;
const MAX_SLOTS = 2 ** 26;
/** A list of operands, each of which is a list of the greatest rank. */
const MAX_LIST_DEPTH = 1 + MAX_RANK;
/** `is_typed` of an `ArrayKind`. */
const IS_TYPED = 0x100;

/** Encoding a name takes as long as a small layer. */
const ENCODED = new Map<string, Uint8Array>(ACTIVATIONS.map((name) => [name, encodeText(name)]));

/** Marks bytes that are one string argument. A bare Uint8Array is a list of numbers. */
export class Bytes {
  constructor(readonly bytes: Uint8Array) {}
}

/** @internal */
export class Frame {
  /** The slots written so far. */
  used = 0;
  #capacity = 0;
  // Views of shared memory stay valid when it grows.
  #words: Uint32Array = new Uint32Array();
  #numbers: Float64Array = new Float64Array();
  #integers: BigInt64Array = new BigInt64Array();
  readonly #runtime: Runtime;
  readonly #wrap: (tag: HandleTag, address: number) => unknown;

  constructor(runtime: Runtime, wrap: (tag: HandleTag, address: number) => unknown) {
    this.#runtime = runtime;
    this.#wrap = wrap;
    this.#resize('init', USUAL_SLOTS);
  }

  /** Gives back the memory that a long argument took. */
  shrink(op: string): void {
    if (this.#capacity > USUAL_SLOTS) this.#resize(op, USUAL_SLOTS);
  }

  write(op: string, value: unknown, depth: number): void {
    if (this.used === this.#capacity) this.#resize(op, 2 * this.used);
    const slot = this.used++;
    if (isHandle(value)) {
      this.#words[4 * slot] = tagOf(value);
      this.#words[4 * slot + 2] = addressOf(op, value);
    } else if (typeof value === 'number') {
      this.#words[4 * slot] = TAG_NUMBER;
      this.#numbers[2 * slot + 1] = value;
    } else if (value === undefined || value === null) {
      this.#words[4 * slot] = TAG_NONE;
    } else {
      this.#writeRare(op, slot, value, depth);
    }
  }

  read(op: string): unknown {
    const tag = (this.#words[0] ?? 0) & 0xff;
    const count = this.#words[1] ?? 0;
    const address = this.#words[2] ?? 0;
    switch (tag) {
      case TAG_TENSOR:
      case TAG_WEIGHT:
        return this.#wrap(tag, address);
      case TAG_NONE:
        return undefined;
      case TAG_NUMBER:
        return this.#numbers[1];
      case TAG_BOOLEAN:
        return count !== 0;
      case TAG_INT64:
        return this.#integers[1];
      case TAG_UINT64:
        return BigInt.asUintN(64, this.#integers[1] ?? 0n);
      default:
        return this.#readPointedTo(op, tag, address, count);
    }
  }

  #readPointedTo(op: string, tag: number, address: number, count: number): unknown {
    const { buffer } = this.#runtime.memory;
    if (tag === TAG_LIST)
      return Array.from(new Uint32Array(buffer, address, count), (each) =>
        each === 0 ? undefined : this.#wrap(TAG_TENSOR, each),
      );
    if (tag === TAG_COMPLEX) {
      const [re, im] = new Float64Array(buffer, address, count);
      return { re, im };
    }
    if (tag === TAG_SIZES) return Array.from(new BigInt64Array(buffer, address, count), Number);
    if (tag !== TAG_FAILURE) return decodeText(new Uint8Array(buffer, address, count).slice());
    const error = new Uint8Array(buffer, address, 1 + count);
    return fail(ERROR_CODES[error[0] ?? 0] ?? 'ARGUMENT', op, decodeText(error.slice(1)));
  }

  #writeRare(op: string, slot: number, value: unknown, depth: number): void {
    if (typeof value === 'boolean') {
      this.#head(slot, TAG_BOOLEAN, Number(value));
    } else if (typeof value === 'bigint') {
      const isSigned = BigInt.asIntN(64, value) === value;
      if (!isSigned && BigInt.asUintN(64, value) !== value)
        fail('DTYPE', op, `${describe(value)} does not fit in 64 bits`);
      this.#head(slot, isSigned ? TAG_INT64 : TAG_UINT64, 0);
      this.#integers[2 * slot + 1] = value;
    } else if (typeof value === 'string' || value instanceof Bytes) {
      const bytes = typeof value === 'string' ? (ENCODED.get(value) ?? encodeText(value)) : value.bytes;
      this.#head(slot, TAG_BYTES, bytes.length);
      this.#append(op, bytes);
    } else if (isTypedArray(value)) {
      this.#head(slot, TAG_LIST, value.length);
      this.#words[4 * slot + 2] = IS_TYPED | dtypeCode(op, dtypeOfArray(value));
      this.#append(op, bytesOf(value));
    } else if (Array.isArray(value) && depth < MAX_LIST_DEPTH) {
      const { length } = value;
      if (this.used + length > this.#capacity) this.#resize(op, 2 * this.used + length);
      this.#head(slot, TAG_LIST, length);
      this.#words[4 * slot + 2] = 0;
      for (let index = 0; index < length; ++index) this.write(op, value[index], depth + 1);
    } else if (isComplexNumber(value)) {
      if (this.used === this.#capacity) this.#resize(op, 2 * this.used);
      this.#head(slot, TAG_COMPLEX, 0);
      this.#numbers.set([value.re, value.im], 2 * this.used++);
    } else {
      fail(
        'ARGUMENT',
        op,
        `cannot take ${depth < MAX_LIST_DEPTH ? describe(value) : 'deeply nested arrays'} as an argument`,
      );
    }
  }

  #append(op: string, bytes: Uint8Array): void {
    const end = this.used + Math.ceil(bytes.length / SLOT_BYTES);
    if (end > this.#capacity) this.#resize(op, end + this.used);
    new Uint8Array(this.#words.buffer, this.#words.byteOffset + this.used * SLOT_BYTES, bytes.length).set(bytes);
    this.used = end;
  }

  #head(slot: number, tag: number, count: number): void {
    this.#words[4 * slot] = tag;
    this.#words[4 * slot + 1] = count;
  }

  #resize(op: string, slots: number): void {
    const { module, memory } = this.#runtime;
    if (slots > MAX_SLOTS) fail('LIMIT', op, `the arguments take more than ${String(MAX_SLOTS * SLOT_BYTES)} bytes`);
    const address = module.resizeFrame(slots);
    if (address === 0) {
      fail(
        'OUT_OF_MEMORY',
        op,
        `out of memory: asked for ${String(slots * SLOT_BYTES)} bytes with ${String(module.bytesInUse())} bytes in use`,
      );
    }
    this.#capacity = slots;
    this.#words = new Uint32Array(memory.buffer, address, 4 * slots);
    this.#numbers = new Float64Array(memory.buffer, address, 2 * slots);
    this.#integers = new BigInt64Array(memory.buffer, address, 2 * slots);
  }
}
