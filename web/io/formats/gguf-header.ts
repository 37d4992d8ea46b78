// The header of a GGUF file: typed metadata, and a record for each tensor. Its length shows only as it is parsed.
import { quote } from '../../errors.js';
import { decodeText } from '../../text.js';
import { titleOf } from '../entries.js';
import { joinBytes, refuse, viewOf, type ByteSource, type Metadata } from '../format.js';
import { checkLimit } from '../limits.js';
import { refuseCutOff } from './common.js';

const MAGIC = 0x46554747;
const LEAST_READ_BYTES = 2 ** 16;
const LENGTH_BYTES = 8;
const [STRING, ARRAY] = [8, 9];

/** JSON has no infinity, but reads a number past its range as one. */
const floatText = (value: number): string =>
  Math.abs(value) === Infinity ? `${value < 0 ? '-' : ''}1e999` : JSON.stringify(value);

type Scalar = readonly [bytes: number, read: (view: DataView, at: number) => number | bigint | boolean | string];

/** By type code. Each value's own text is its JSON. */
const SCALARS: Partial<Record<number, Scalar>> = {
  0: [1, (view, at) => view.getUint8(at)],
  1: [1, (view, at) => view.getInt8(at)],
  2: [2, (view, at) => view.getUint16(at, true)],
  3: [2, (view, at) => view.getInt16(at, true)],
  4: [4, (view, at) => view.getUint32(at, true)],
  5: [4, (view, at) => view.getInt32(at, true)],
  6: [4, (view, at) => floatText(view.getFloat32(at, true))],
  7: [1, (view, at) => view.getUint8(at) !== 0],
  10: [8, (view, at) => view.getBigUint64(at, true)],
  11: [8, (view, at) => view.getBigInt64(at, true)],
  12: [8, (view, at) => floatText(view.getFloat64(at, true))],
};

export interface TensorRecord {
  readonly name: string;
  /** Row-major, which is the reverse of the file's order. */
  readonly shape: number[];
  readonly type: number;
  /** From the start of the data. */
  readonly offset: number;
}

export interface Header {
  readonly metadata: Metadata;
  readonly records: TensorRecord[];
  readonly length: number;
}

/** Takes values from the bytes at hand without waiting, since a vocabulary has hundreds of thousands. */
class Cursor {
  #bytes: Uint8Array = new Uint8Array();
  #view = viewOf(this.#bytes);
  /** The offset of #bytes in the file, and the next place within them. */
  #start = 0;
  #at = 0;

  constructor(private readonly source: ByteSource) {}

  get offset(): number {
    return this.#start + this.#at;
  }

  has(length: number): boolean {
    return this.#at + length <= this.#bytes.length;
  }

  /** Waits until the next `length` bytes are at hand. */
  async need(length: number): Promise<this> {
    const { offset, source } = this;
    checkLimit('bytes in a GGUF header', offset + length);
    if (this.has(length)) return this;
    if (offset + length > (source.size ?? Infinity)) refuseCutOff(offset + length, source.size ?? 0);
    const chunks = [this.#bytes.subarray(this.#at)];
    let end = this.#start + this.#bytes.length;
    while (end < offset + length) {
      // Ever longer reads keep the requests for a long header few.
      const wanted = Math.max(offset + length - end, LEAST_READ_BYTES, end >>> 1);
      const chunk = (await source.readSome(end, wanted)) ?? refuseCutOff(offset + length, end);
      chunks.push(chunk);
      end += chunk.length;
    }
    this.#bytes = joinBytes(chunks);
    [this.#view, this.#start, this.#at] = [viewOf(this.#bytes), offset, 0];
    return this;
  }

  scalar([bytes, read]: Scalar): ReturnType<typeof read> {
    return read(this.#view, (this.#at += bytes) - bytes);
  }

  uint32(): number {
    return this.#view.getUint32((this.#at += 4) - 4, true);
  }

  /** Inexact only past every limit. */
  uint64(): number {
    return this.uint32() + 2 ** 32 * this.uint32();
  }

  async strings(count: number): Promise<string[]> {
    const strings: string[] = [];
    while (strings.length < count) {
      if (!this.has(LENGTH_BYTES)) await this.need(LENGTH_BYTES);
      const length = this.uint64();
      if (!this.has(length)) await this.need(length);
      strings.push(decodeText(this.#bytes.subarray(this.#at, (this.#at += length))));
    }
    return strings;
  }

  async string(): Promise<string> {
    return (await this.strings(1)).join();
  }
}

async function readMetadata(cursor: Cursor, count: number): Promise<Metadata> {
  const metadata = Object.create(null) as Metadata;
  let [key, listed] = ['', 0];

  /** So many values of one type, as JSON with commas between them. */
  async function readValues(type: number, length: number, depth: number): Promise<string> {
    if (type === STRING) return JSON.stringify(await cursor.strings(length)).slice(1, -1);
    if (type === ARRAY) {
      checkLimit('levels of nesting', depth + 1, `the metadata ${quote(key)}`);
      const arrays: string[] = [];
      while (arrays.length < length) {
        await cursor.need(4 + LENGTH_BYTES);
        const [itemType, items] = [cursor.uint32(), cursor.uint64()];
        checkLimit('strings and listed numbers', (listed += items));
        arrays.push(`[${await readValues(itemType, items, depth + 1)}]`);
      }
      return arrays.join();
    }
    const scalar = SCALARS[type] ?? refuse('FORMAT', `the metadata ${quote(key)} has the unknown type ${String(type)}`);
    await cursor.need(length * scalar[0]);
    return Array.from({ length }, () => cursor.scalar(scalar)).join();
  }

  for (let left = count; left > 0; --left) {
    key = await cursor.string();
    if (key in metadata) refuse('FORMAT', `the metadata key ${quote(key)} appears twice`);
    const type = (await cursor.need(4)).uint32();
    metadata[key] = await (type === STRING ? cursor.string() : readValues(type, 1, 0));
  }
  return metadata;
}

async function readRecord(cursor: Cursor): Promise<TensorRecord> {
  const name = await cursor.string();
  const rank = (await cursor.need(4)).uint32();
  checkLimit('axes', rank, titleOf({ name }));
  await cursor.need(8 * rank + 4 + 8);
  const shape = Array.from({ length: rank }, () => cursor.uint64()).reverse();
  return { name, shape, type: cursor.uint32(), offset: cursor.uint64() };
}

function checkVersion(version: number): void {
  if (version === 2 || version === 3) return;
  if (version === 0) refuse('FORMAT', 'the file is damaged: its GGUF version is 0');
  const found = version % 2 ** 24 === 0 ? 'a big-endian GGUF file' : `GGUF version ${String(version)}`;
  refuse('UNSUPPORTED', `it is ${found}; only little-endian files of versions 2 and 3 can be read`);
}

export async function readHeader(source: ByteSource): Promise<Header> {
  const cursor = await new Cursor(source).need(8);
  if (cursor.uint32() !== MAGIC) refuse('FORMAT', 'it is not a GGUF file: it lacks the identifier GGUF');
  checkVersion(cursor.uint32());
  await cursor.need(2 * LENGTH_BYTES);
  const [tensors, keys] = [cursor.uint64(), cursor.uint64()];
  checkLimit('tensors', tensors);
  checkLimit('metadata entries', keys);
  const metadata = await readMetadata(cursor, keys);
  const records: TensorRecord[] = [];
  while (records.length < tensors) records.push(await readRecord(cursor));
  return { metadata, records, length: cursor.offset };
}
