// One array of a CNTK Dictionary. Its message may come in many parts, and its values in many runs.
import { checkLimit } from '../limits.js';
import { ARRAY, ITEMS, LIST, MEMBER, UNPACKED } from './cntk-schema.js';
import { damagedCntk, type Wire } from './cntk-wire.js';

/** The entry or the item of a vector that has every part of a value. */
export interface Holder {
  readonly start: number;
  readonly end: number;
  /** The tags that lead from there to the parts. */
  readonly route: readonly number[];
}

interface ListKind {
  readonly tag: number;
  /** Bytes are not a repeated field, so they have no unpacked form. */
  readonly unpacked?: number;
  /** The bytes of a value. Varints have no fixed number. */
  readonly width?: number;
}

const LIST_KINDS: readonly ListKind[] = [
  { tag: LIST.floats, unpacked: UNPACKED.float, width: 4 },
  { tag: LIST.doubles, unpacked: UNPACKED.double, width: 8 },
  { tag: LIST.bytes, width: 1 },
  { tag: LIST.varints, unpacked: UNPACKED.varint },
];
const KINDS_BY_TAG = new Map(LIST_KINDS.map((kind) => [kind.tag, kind]));

/** A shorter run is copied faster than a view of it is made. */
const LEAST_VIEWED_BYTES = 64;

/** An unpacked value has the bytes of a packed run of one. */
const isRun = (tag: number, { unpacked }: ListKind): boolean => tag === ITEMS || tag === unpacked;

function countRun({ bytes, start, position: end }: Wire, { width }: ListKind): number {
  const isWhole = width ? (end - start) % width === 0 : start === end || (bytes[end - 1] as number) < 0x80;
  if (!isWhole) damagedCntk('a list of numbers is cut off');
  if (width) return (end - start) / width;
  let count = 0;
  for (let at = start; at < end; ++at) if ((bytes[at] as number) < 0x80) ++count;
  return count;
}

export class StoredArray {
  dataType = 0;
  storage = 0;
  /** The first size varies fastest. */
  readonly sizes: number[] = [];
  #kind: ListKind | undefined;
  #count = 0;
  /** Runs before this position were replaced. The others are found again when needed, so they take no memory. */
  #since = 0;

  constructor(
    private readonly wire: Wire,
    private readonly holder: Holder,
  ) {}

  /** Takes in the part that runs from the wire's position to `end`. */
  merge(end: number): void {
    const { wire } = this;
    while (wire.next(end)) {
      const kind = KINDS_BY_TAG.get(wire.tag);
      if (kind) this.#mergeList(kind, wire.enter());
      else if (wire.tag === ARRAY.shape) this.#mergeShape(wire.enter());
      else if (wire.tag === ARRAY.dataType) this.dataType = wire.uint32 | 0;
      else if (wire.tag === ARRAY.storage) this.storage = wire.uint32 | 0;
    }
  }

  /** How many values it has in the list with this tag. */
  countIn(list: number): number {
    return this.#kind?.tag === list ? this.#count : 0;
  }

  /** For values of a fixed width. */
  copyTo(target: Uint8Array): void {
    const { wire } = this;
    let filled = 0;
    this.#forEachRun((end) => {
      const { bytes, start } = wire;
      if (end - start >= LEAST_VIEWED_BYTES) target.set(bytes.subarray(start, end), filled);
      else for (let at = start; at < end; ++at) target[filled + at - start] = bytes[at] as number;
      filled += end - start;
    });
  }

  /** For zigzag varints. */
  decodeTo(target: Int16Array): void {
    const { wire } = this;
    let filled = 0;
    this.#forEachRun((end) => {
      wire.enter();
      while (wire.position < end) {
        wire.varint(end);
        const zigzag = wire.uint32;
        if (zigzag > 0xffff) damagedCntk('a value of an int16 array is out of range');
        target[filled++] = (zigzag >>> 1) ^ -(zigzag & 1);
      }
    });
  }

  #mergeShape(end: number): void {
    const { wire } = this;
    while (wire.next(end)) {
      if (wire.tag !== ITEMS && wire.tag !== UNPACKED.varint) continue;
      const runEnd = wire.enter();
      while (wire.position < runEnd) checkLimit('axes', this.sizes.push(wire.varint(runEnd)), 'an array');
    }
  }

  #mergeList(kind: ListKind, end: number): void {
    const { wire } = this;
    if (kind !== this.#kind) this.#startList(kind);
    while (wire.next(end)) {
      if (!isRun(wire.tag, kind)) continue;
      if (kind.tag === LIST.bytes) this.#startList(kind);
      this.#count += countRun(wire, kind);
    }
  }

  #startList(kind: ListKind): void {
    this.#kind = kind;
    this.#count = 0;
    this.#since = this.wire.start;
  }

  /** Calls `visit` with the wire at each run of values, and the run's end. */
  #forEachRun(visit: (end: number) => void): void {
    const { wire, holder } = this;
    const kind = this.#kind;
    if (!kind) return;
    const route = [...holder.route, MEMBER.array, kind.tag];
    const descend = (end: number, depth: number): void => {
      while (wire.next(end)) {
        if (wire.position < this.#since) continue;
        if (depth === route.length) {
          if (isRun(wire.tag, kind)) visit(wire.position);
        } else if (wire.tag === route[depth]) descend(wire.enter(), depth + 1);
      }
    };
    wire.position = holder.start;
    descend(holder.end, 0);
  }
}
