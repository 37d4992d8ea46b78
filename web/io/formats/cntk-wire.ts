// Steps through the fields of protobuf messages that are held whole, and allocates nothing for them.
import { refuse } from '../format.js';
import { checkLimit } from '../limits.js';
import { refuseCutOff } from './common.js';

export const [VARINT, FIXED_64, DELIMITED, GROUP_START, GROUP_END, FIXED_32] = [0, 1, 2, 3, 4, 5];

const MAX_VARINT_BITS = 70;

/** Readers compare whole tags, since a known field with another wire type is an unknown one. */
export const tagOf = (field: number, type: number): number => field * 8 + type;

export const damagedCntk = (what: string): never => refuse('FORMAT', `the CNTK dictionary is damaged: ${what}`);

export class Wire {
  /** Where the next read starts. After `next`, that is the end of the current field. */
  position = 0;
  tag = 0;
  /** Where the current field's value starts. */
  start = 0;
  /** The last varint, which is inexact only far past every limit. */
  uint64 = 0;
  /** Its low bits, which are all that a field of 32 bits keeps. */
  uint32 = 0;

  /** `size` is that of the whole message, of which `bytes` may be only the start. */
  constructor(
    readonly bytes: Uint8Array,
    private readonly size = bytes.length,
  ) {}

  /** Moves to the next field of the message that ends at `end`, if it has one. */
  next(end: number): boolean {
    if (this.position >= end) return false;
    this.#field(end, 0);
    if (this.tag % 8 === GROUP_END) damagedCntk('a group has no start');
    return true;
  }

  /** Goes into the current field, and gives its end. Reading up to there leads on to the field after it. */
  enter(): number {
    const end = this.position;
    this.position = this.start;
    return end;
  }

  /** Reads a varint that must end by `end`. pbf's reader checks no bounds, and rounds a long one's low bits away. */
  varint(end: number): number {
    let low = 0;
    let high = 0;
    for (let shift = 0; shift < MAX_VARINT_BITS && this.position < end; shift += 7) {
      const byte = this.bytes[this.position++] ?? 0x80;
      const bits = byte & 0x7f;
      if (shift < 32) low |= bits << shift;
      if (shift >= 28) high |= shift < 32 ? bits >> 4 : bits << (shift - 32);
      if (byte < 0x80) {
        this.uint32 = low >>> 0;
        return (this.uint64 = high === 0 ? this.uint32 : (high >>> 0) * 2 ** 32 + this.uint32);
      }
    }
    return damagedCntk('a number is cut off or too long');
  }

  #field(end: number, openGroups: number): void {
    const tag = this.varint(end);
    if (tag < 8 || tag >= 2 ** 32) damagedCntk('a field has no valid number');
    const type = tag & 7;
    const length = type === DELIMITED ? this.varint(end) : type === FIXED_32 ? 4 : type === FIXED_64 ? 8 : 0;
    this.start = this.position;
    this.position += length;
    if (this.position > this.size) refuseCutOff(this.position, this.size);
    if (this.position > end) damagedCntk('a field runs past its message');
    if (type === VARINT) this.varint(end);
    else if (type === GROUP_START) this.#skipGroup(tag >>> 3, end, openGroups + 1);
    else if (type > FIXED_32) damagedCntk('a field has no valid wire type');
    this.tag = tag;
  }

  #skipGroup(field: number, end: number, openGroups: number): void {
    checkLimit('levels of nesting', openGroups);
    do {
      if (this.position >= end) damagedCntk('a group has no end');
      this.#field(end, openGroups);
    } while (this.tag % 8 !== GROUP_END);
    if (this.tag !== tagOf(field, GROUP_END)) damagedCntk('a group has the end of another');
  }
}
