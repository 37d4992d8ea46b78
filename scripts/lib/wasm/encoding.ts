// As much of WebAssembly's binary format as it takes to renumber functions and locals.
import { stop } from '../shell.js';

export class Reader {
  position = 0;

  constructor(readonly bytes: Uint8Array) {}

  get hasMore(): boolean {
    return this.position < this.bytes.length;
  }

  byte(): number {
    return this.bytes[this.position++] ?? stop('The wasm binary ends too soon.');
  }

  /** An unsigned LEB128. It also moves past a signed one. */
  number(): number {
    const byte = this.byte();
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  /** Bytes that follow their count. */
  sized(): Uint8Array {
    const count = this.number();
    return this.bytes.subarray(this.position, (this.position += count));
  }

  /** Items that follow their count. */
  list<T>(readItem: () => T): T[] {
    return Array.from({ length: this.number() }, readItem);
  }
}

export const encodeNumber = (value: number): Uint8Array =>
  value < 128 ? Uint8Array.of(value) : Uint8Array.of(128 + (value % 128), ...encodeNumber(Math.floor(value / 128)));

export const encodeSized = (bytes: Uint8Array): Uint8Array => Buffer.concat([encodeNumber(bytes.length), bytes]);

export const encodeList = (items: Uint8Array[]): Uint8Array => Buffer.concat([encodeNumber(items.length), ...items]);

/** Where some bytes hold the index of a function or a local, or the alignment that a load or store expects. */
export interface Mention {
  kind: 'function' | 'local' | 'alignment';
  index: number;
  start: number;
  end: number;
}

export function readMention(reader: Reader, kind: Mention['kind']): Mention {
  return { kind, start: reader.position, index: reader.number(), end: reader.position };
}

export function renumber(bytes: Uint8Array, mentions: Mention[], indexOf: (mention: Mention) => number): Uint8Array {
  const parts = mentions.flatMap((mention, at) => [
    bytes.subarray(mentions[at - 1]?.end, mention.start),
    encodeNumber(indexOf(mention)),
  ]);
  return Buffer.concat([...parts, bytes.subarray(mentions.at(-1)?.end)]);
}

/** A range of opcodes, and what follows each: so many LEB128 numbers, and then so many bytes. */
type Immediates = [first: number, last: number, numbers: number, bytes: number];

const PLAIN: Immediates[] = [
  [0x00, 0x01, 0, 0], // unreachable, nop
  [0x02, 0x04, 1, 0], // block, loop, if
  [0x05, 0x05, 0, 0], // else
  [0x06, 0x09, 1, 0], // try, catch, throw, rethrow
  [0x0b, 0x0b, 0, 0], // end
  [0x0c, 0x0d, 1, 0], // br, br_if
  [0x0f, 0x0f, 0, 0], // return
  [0x11, 0x11, 2, 0], // call_indirect
  [0x18, 0x18, 1, 0], // delegate
  [0x19, 0x1b, 0, 0], // catch_all, drop, select
  [0x23, 0x24, 1, 0], // globals
  [0x28, 0x3e, 2, 0], // loads and stores
  [0x3f, 0x42, 1, 0], // the memory's size, integer constants
  [0x43, 0x43, 0, 4], // f32.const
  [0x44, 0x44, 0, 8], // f64.const
  [0x45, 0xc4, 0, 0], // arithmetic
];

const PREFIXED: Partial<Record<number, Immediates[]>> = {
  0xfc: [
    [0x00, 0x07, 0, 0], // saturating conversions
    [0x08, 0x08, 2, 0], // memory.init
    [0x09, 0x09, 1, 0], // data.drop
    [0x0a, 0x0a, 2, 0], // memory.copy
    [0x0b, 0x0b, 1, 0], // memory.fill
  ],
  0xfd: [
    [0x00, 0x0b, 2, 0], // loads and stores of vectors
    [0x0c, 0x0d, 0, 16], // v128.const, shuffle
    [0x0e, 0x14, 0, 0], // swizzle, splats
    [0x15, 0x22, 0, 1], // one lane
    [0x23, 0x53, 0, 0], // comparisons, logic
    [0x54, 0x5b, 2, 1], // loads and stores of one lane
    [0x5c, 0x5d, 2, 0], // loads that clear the other lanes
    [0x5e, 0x113, 0, 0], // arithmetic
  ],
  0xfe: [
    [0x00, 0x02, 2, 0], // notify, wait
    [0x03, 0x03, 0, 1], // atomic.fence
    [0x10, 0x4e, 2, 0], // atomic accesses
  ],
};

const CALL = 0x10;
const CALL_INDIRECT = 0x11;
const VECTOR_PREFIX = 0xfd;
const BRANCH_TABLE = 0x0e;
const LOCAL_ACCESSES = [0x20, 0x21, 0x22];

/** Every mention in some instructions. An instruction that is not known stops the build. */
export function mentionsIn(instructions: Uint8Array): Mention[] {
  const reader = new Reader(instructions);
  const mentions: Mention[] = [];
  while (reader.hasMore) {
    const lead = reader.byte();
    if (lead === CALL || LOCAL_ACCESSES.includes(lead)) {
      mentions.push(readMention(reader, lead === CALL ? 'function' : 'local'));
    } else if (lead === BRANCH_TABLE) {
      for (let labels = reader.number() + 1; labels > 0; labels--) reader.number();
    } else {
      const table = PREFIXED[lead];
      const opcode = table ? reader.number() : lead;
      const [, , numbers, bytes] =
        (table ?? PLAIN).find(([first, last]) => first <= opcode && opcode <= last) ??
        stop(`The wasm binary has an unknown instruction: 0x${lead.toString(16)}, 0x${opcode.toString(16)}.`);
      const isAccess = numbers === 2 && lead !== CALL_INDIRECT && (!table || lead === VECTOR_PREFIX);
      if (isAccess) mentions.push(readMention(reader, 'alignment'));
      for (let left = numbers - Number(isAccess); left > 0; left--) reader.number();
      reader.position += bytes;
    }
  }
  return mentions;
}
