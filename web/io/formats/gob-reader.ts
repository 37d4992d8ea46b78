// The numbers, strings and type definitions of a Go gob stream (see Go's encoding/gob).
import { decodeText } from '../../text.js';
import { refuse } from '../format.js';
import { checkLimit } from '../limits.js';
import { refuseCutOff } from './common.js';
import { MAX_KEY } from './nested-names.js';

/** The ids of the types that every stream knows. */
export const [BOOL, INT, UINT, FLOAT, BYTES, STRING, COMPLEX, INTERFACE] = [1, 2, 3, 4, 5, 6, 7, 8];
/** A type's definition is a struct with one of these fields set. Those after them are for marshalers. */
const KINDS = ['array', 'slice', 'struct', 'map'] as const;

interface NameAndId {
  name: string;
  id: number;
}

export interface GobType {
  kind: (typeof KINDS)[number] | 'marshaler';
  name: string;
  fields: NameAndId[];
  key: number;
  element: number;
}

const damaged = (what: string): never => refuse('FORMAT', `the gob stream is damaged: ${what}`);

export class GobReader {
  position = 0;
  #definitions = 0;
  readonly #types = new Map<number, GobType>();

  /** Unless it `readsNames`, every name is ''. */
  constructor(
    readonly file: Uint8Array,
    private readonly readsNames: boolean,
  ) {}

  /** Moves on, and returns where it was. */
  skip(length: number): number {
    const start = this.position;
    this.position += length;
    return this.position > this.file.length ? refuseCutOff(this.position, this.file.length) : start;
  }

  /** One byte under 128, or else a negated count of big-endian bytes. Inexact past 2^53, as no size or id is. */
  unsigned(): number {
    const first = this.file[this.skip(1)] ?? 0;
    if (first < 0x80) return first;
    if (first < 0xf8) damaged('a number has more than 8 bytes');
    let value = 0;
    for (let at = this.skip(0x100 - first); at < this.position; ++at) value = value * 0x100 + (this.file[at] ?? 0);
    return value;
  }

  /** The same number, exactly. */
  bits(): bigint {
    const start = this.position;
    const value = this.unsigned();
    if (Number.isSafeInteger(value)) return BigInt(value);
    return this.file.subarray(start + 1, this.position).reduce((high, byte) => (high << 8n) | BigInt(byte), 0n);
  }

  /** A string, a slice of bytes or a marshaled value. */
  bytes(): Uint8Array {
    return this.file.subarray(this.skip(this.unsigned()), this.position);
  }

  /** Each field comes after its distance from the one before, and a zero ends the struct. */
  struct(fieldCount: number, readField: (index: number) => void): void {
    let index = -1;
    for (let step = this.unsigned(); step !== 0; step = this.unsigned()) {
      index += step;
      if (index >= fieldCount) damaged('a struct has a field that its type lacks');
      readField(index);
    }
  }

  typeOf(id: number): GobType {
    return this.#types.get(id) ?? damaged('a value has a type that was not defined');
  }

  /** Reads up to a value at the root, and gives its type. */
  rootStart(): number {
    this.unsigned();
    return this.#outerStart(this.#typeId());
  }

  /** Reads up to the value in an interface, and gives its type. A nil interface has neither. */
  interfaceStart(): NameAndId | undefined {
    const nameLength = this.unsigned();
    if (nameLength === 0) return undefined;
    const name = this.#name(nameLength);
    const id = this.#typeId();
    this.unsigned();
    return { name, id: this.#outerStart(id) };
  }

  /** At the root and in an interface, a zero comes before any value but a struct. */
  #outerStart(id: number): number {
    if (this.#types.get(id)?.kind !== 'struct' && this.unsigned() !== 0) damaged('a value has no start');
    return id;
  }

  #signed(): number {
    const value = this.unsigned();
    return value % 2 === 1 ? -(value + 1) / 2 : value / 2;
  }

  #name(length: number): string {
    const start = this.skip(length);
    return this.readsNames ? decodeText(this.file.subarray(start, start + Math.min(length, MAX_KEY))) : '';
  }

  /** The two structs in a definition that are a name and a type's id. */
  #nameAndId(): NameAndId {
    checkLimit('Go types and fields', ++this.#definitions);
    const pair = { name: '', id: 0 };
    this.struct(2, (index) => {
      if (index === 0) pair.name = this.#name(this.unsigned());
      else pair.id = this.#signed();
    });
    return pair;
  }

  #define(id: number): void {
    const type: GobType = { kind: 'marshaler', name: '', fields: [], key: 0, element: 0 };
    checkLimit('Go types and fields', ++this.#definitions);
    if (id <= INTERFACE || this.#types.has(id)) damaged('a type is defined twice');
    this.#types.set(id, type);
    this.struct(KINDS.length + 3, (kind) => {
      type.kind = KINDS[kind] ?? 'marshaler';
      this.struct(3, (index) => {
        if (index === 0) type.name = this.#nameAndId().name;
        else if (type.kind === 'struct')
          for (let left = this.unsigned(); left > 0; --left) type.fields.push(this.#nameAndId());
        else if (type.kind === 'map' && index === 1) type.key = this.#signed();
        else if (type.kind === 'array' && index === 2) this.#signed();
        else type.element = this.#signed();
      });
    });
  }

  /**
   * Reads any new types, up to the id of a value's. Each definition ends a message, even in the middle of an
   * interface value, so the next message's length follows it.
   */
  #typeId(): number {
    let id = this.#signed();
    for (; id < 0; id = this.#signed()) {
      this.#define(-id);
      this.unsigned();
    }
    return id;
  }
}
