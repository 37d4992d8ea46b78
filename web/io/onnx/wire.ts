// Walks nested protobuf messages as their bytes arrive. It waits only when the bytes at hand run out.
import { PbfReader } from 'pbf';

import { decodeText } from '../../text.js';
import { joinBytes, PIECE_BYTES, refuse, type ByteSource } from '../format.js';
import { refuseCutOff } from '../formats/common.js';
import { checkLimit, LIMITS } from '../limits.js';
import { copyToShared } from '../sources/copy.js';

export const [VARINT, FIXED_64, DELIMITED, GROUP_START, GROUP_END, FIXED_32] = [0, 1, 2, 3, 4, 5];

/** A tag and a varint. */
const MAX_HEADER_BYTES = 20;
const LEAST_READ_BYTES = 2 ** 14;
/** A subgraph takes three, and has its own check. This one bounds types and groups. */
const MESSAGES_PER_LEVEL = 4;
/** Looking these up for each field would show in the time of a load. */
const { 'header bytes': MAX_KEPT_BYTES, 'strings and listed numbers': MAX_KEPT_ITEMS } = LIMITS;

export interface Message {
  /**
   * Reads a field from the wire, or gives the message that will read its parts, or ignores it. If the field has yet
   * to arrive, reading it interrupts this call, which is made again; so change nothing before reading.
   */
  take(field: number): Message | Promise<void> | undefined;
  end?(): void;
}

const UNKNOWN_GROUP: Message = { take: () => undefined };
const NOT_YET_HERE = new Error();

export const damaged = (what: string): never => refuse('FORMAT', `the ONNX model is damaged: ${what}`);

/** A signed varint that must end by `end`, since pbf checks no bounds. It is a bigint only if no number holds it. */
export function readInteger(reader: PbfReader, end: number): number | bigint {
  const start = reader.pos;
  let value = 0;
  try {
    value = reader.readVarint(true);
  } catch {
    reader.pos = Infinity;
  }
  if (reader.pos > end) damaged('a number is cut off or too long');
  if (Number.isSafeInteger(value)) return value;
  const bytes = reader.buf.subarray(start, reader.pos);
  return BigInt.asIntN(
    64,
    bytes.reduceRight((high, byte) => (high << 7n) | BigInt(byte & 0x7f), 0n),
  );
}

export class Wire {
  /** The length of the current field's value, which starts at the reader's position. */
  length = 0;
  #type = VARINT;
  /** The bytes at hand, which start at #base in the file. */
  #reader = new PbfReader(new Uint8Array());
  #base = 0;
  /** Where the last jump landed. Reads grow from there, so a long run of small fields takes few requests. */
  #runStart = 0;
  #isAtEnd = false;
  #keptBytes = 0;
  #keptItems = 0;

  constructor(private readonly source: ByteSource) {}

  async walk(root: Message): Promise<void> {
    const outer: [Message, number][] = [];
    let [message, end, position, count] = [root, Infinity, 0, 0];
    for (;;) {
      if (position === end) {
        if (message === UNKNOWN_GROUP) damaged('a group has no end');
        message.end?.();
        [message, end] = outer.pop() as [Message, number];
        continue;
      }
      if (this.#lacks(position, MAX_HEADER_BYTES) && !this.#isAtEnd) await this.#fill(position, MAX_HEADER_BYTES);
      if (this.#lacks(position, 1)) break;
      const field = this.#readHeader(position);
      const start = this.#base + this.#reader.pos;
      position = start + this.length;
      if (position > end) damaged('a field runs past its message');
      if (position > (this.source.size ?? Infinity)) refuseCutOff(position, this.source.size ?? 0);

      if (this.#type === GROUP_END) {
        if (message !== UNKNOWN_GROUP) damaged('a group has no start');
        [message, end] = outer.pop() as [Message, number];
        continue;
      }
      let inner;
      try {
        inner = this.#type === GROUP_START ? UNKNOWN_GROUP : message.take(field);
      } catch (error) {
        if (error !== NOT_YET_HERE) throw error;
        await this.#fill(start, this.length);
        if (this.#lacks(start, this.length)) refuseCutOff(position, this.source.size ?? 0);
        inner = message.take(field);
      }
      if (!inner) continue;
      if ('then' in inner) {
        await inner;
        continue;
      }
      checkLimit('protobuf messages', ++count);
      checkLimit('levels of nesting', Math.ceil(outer.push([message, end]) / MESSAGES_PER_LEVEL));
      if (inner !== UNKNOWN_GROUP) {
        this.checkType(DELIMITED);
        [end, position] = [position, start];
      }
      message = inner;
    }
    const size = this.source.size ?? position;
    if (position > size || outer.length > 0) refuseCutOff(end < Infinity ? end : Math.max(position, size + 1), size);
  }

  /** A repeated number may come packed, whatever its own type. */
  checkType(type: number, mayBePacked = false): void {
    if (this.#type !== type && !(mayBePacked && this.#type === DELIMITED)) damaged('a field has the wrong type');
  }

  integer(): number | bigint {
    this.checkType(VARINT);
    return readInteger(this.#reader, Infinity);
  }

  /** An integer that is inexact only far past every limit. */
  number(): number {
    return Number(this.integer());
  }

  integers(list: (number | bigint)[]): void {
    this.checkType(VARINT, true);
    const end = this.#keep();
    while (this.#reader.pos < end) list.push(this.#counted(readInteger(this.#reader, end)));
  }

  float(): number {
    this.checkType(FIXED_32);
    this.#keep();
    return this.#reader.readFloat();
  }

  floats(list: number[]): void {
    this.checkType(FIXED_32, true);
    if (this.length % 4 !== 0) damaged('a list of floats is cut off');
    const end = this.#keep();
    while (this.#reader.pos < end) list.push(this.#counted(this.#reader.readFloat()));
  }

  bytes(): Uint8Array {
    this.checkType(DELIMITED);
    const end = this.#keep();
    return this.#counted(this.#reader.buf.subarray(this.#reader.pos, end));
  }

  text(): string {
    return decodeText(this.bytes());
  }

  /** Copies the value to the memory that `allocate` gives, once the file evidently has it. It waits only if it must. */
  copyTo(allocate: () => Uint8Array): Promise<void> | undefined {
    const { buf, pos } = this.#reader;
    const here = buf.subarray(pos, pos + this.length);
    const copyStart = (): Uint8Array => {
      const target = allocate();
      copyToShared(target, 0, here);
      return target.subarray(here.length);
    };
    if (here.length === this.length) return void copyStart();
    const offset = this.#base + buf.length;
    return this.source.expect(offset, this.length - here.length).then(() => this.source.readInto(offset, copyStart()));
  }

  #counted<T>(item: T): T {
    if (++this.#keptItems > MAX_KEPT_ITEMS) checkLimit('strings and listed numbers', this.#keptItems);
    return item;
  }

  /** Accounts for a value that stays in JavaScript's memory, and gives its end among the bytes at hand. */
  #keep(): number {
    const kept = this.#keptBytes + this.length;
    if (kept > MAX_KEPT_BYTES) checkLimit('header bytes', kept);
    const end = this.#reader.pos + this.length;
    if (end > this.#reader.length) throw NOT_YET_HERE;
    this.#keptBytes = kept;
    return end;
  }

  /** Gives the field's number, and leaves the reader at its value. */
  #readHeader(position: number): number {
    const reader = this.#reader;
    reader.pos = position - this.#base;
    const tag = Number(readInteger(reader, reader.length));
    const type = (this.#type = tag & 7);
    if (tag < 8 || tag >= 2 ** 32 || type > FIXED_32) damaged('a field has no valid tag');
    if (type === VARINT) {
      const start = reader.pos;
      readInteger(reader, reader.length);
      this.length = reader.pos - start;
      reader.pos = start;
    } else if (type === DELIMITED) {
      this.length = Number(readInteger(reader, reader.length));
      if (this.length < 0 || this.length > Number.MAX_SAFE_INTEGER) damaged('a field has no valid length');
    } else {
      this.length = type === FIXED_32 ? 4 : type === FIXED_64 ? 8 : 0;
    }
    return tag >>> 3;
  }

  #lacks(position: number, length: number): boolean {
    return position + length > this.#base + this.#reader.length;
  }

  /** Brings these bytes to hand, or those of them that the file has. */
  async #fill(position: number, length: number): Promise<void> {
    if (this.#lacks(position, -LEAST_READ_BYTES)) this.#runStart = position;
    const rest = this.#reader.buf.subarray(position - this.#base);
    const parts = rest.length > 0 ? [rest] : [];
    const wanted = Math.max(LEAST_READ_BYTES, Math.min(position - this.#runStart, PIECE_BYTES / 4));
    let count = rest.length;
    while (count < length && !this.#isAtEnd) {
      const part = await this.source.readSome(position + count, Math.max(wanted, length - count));
      if (part) parts.push(part);
      else this.#isAtEnd = true;
      count += part?.length ?? 0;
    }
    this.#reader = new PbfReader(parts.length === 1 ? (parts[0] as Uint8Array) : joinBytes(parts));
    this.#base = position;
  }
}
