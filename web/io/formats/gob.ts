// Walks a Go gob stream (see Go's encoding/gob) to find the values that marshal themselves.
import { decodeText } from '../../text.js';
import { refuse } from '../format.js';
import { checkLimit, LIMITS } from '../limits.js';
import { Path, refuseCutOff } from './common.js';

/** The ids of the types that every stream knows. */
const [BOOL, INT, UINT, FLOAT, BYTES, STRING, COMPLEX, INTERFACE] = [1, 2, 3, 4, 5, 6, 7, 8];
/** A type's definition is a struct with one of these fields set. Those after them are for marshalers. */
const KINDS = ['array', 'slice', 'struct', 'map'] as const;

export interface GobType {
  kind: (typeof KINDS)[number] | 'marshaler';
  name: string;
  fields: { name: string; id: number }[];
  key: number;
  element: number;
}

/** `typeName` is '' where the stream does not give it. `path` is valid during the call. */
type Visitor = (path: Path, typeName: string, bytes: Uint8Array) => void;
type IsEmbedded = (type: GobType, field: string) => boolean;

/** A length, and then the definition of a type or the start of an interface value. */
const START = /^(?:[0-7].|ff..|fe.{4}|fd.{6}|fc.{8})(?:(?:7f|ff..|fe.{4})0[1-7]010[12]|1000(?!00))/;

export function isGob(start: Uint8Array): boolean {
  return START.test(Array.from(start.subarray(0, 16), (byte) => byte.toString(16).padStart(2, '0')).join(''));
}

const damaged = (what: string): never => refuse('FORMAT', `the gob stream is damaged: ${what}`);

class Walker {
  #position = 0;
  #definitions = 0;
  #marshaled = 0;
  readonly #types = new Map<number, GobType>();
  readonly #path = new Path('.');

  constructor(
    private readonly file: Uint8Array,
    private readonly isEmbedded: IsEmbedded,
    /** Without it, the walk only counts: it decodes no text, and allocates nothing for a value. */
    private readonly visit?: Visitor,
  ) {}

  run(): void {
    // The stream is a series of messages, each after its length. Skipping over them first finds a cut.
    while (this.#position < this.file.length) this.#skip(this.#unsigned());
    this.#position = 0;
    this.#unsigned();
    this.#outerValue(this.#typeId(), '');
    if (this.#position < this.file.length) refuse('FORMAT', 'the gob stream goes on after its first value');
  }

  /** Moves on, and returns where it was. */
  #skip(length: number): number {
    const start = this.#position;
    this.#position += length;
    return this.#position > this.file.length ? refuseCutOff(this.#position, this.file.length) : start;
  }

  /** One byte under 128, or else a negated count of big-endian bytes. Inexact past 2^53, as no size or id is. */
  #unsigned(): number {
    const first = this.file[this.#skip(1)] ?? 0;
    if (first < 0x80) return first;
    if (first < 0xf8) damaged('a number has more than 8 bytes');
    let value = 0;
    for (let at = this.#skip(0x100 - first); at < this.#position; ++at) value = value * 0x100 + (this.file[at] ?? 0);
    return value;
  }

  #signed(): number {
    const value = this.#unsigned();
    return value % 2 === 1 ? -(value + 1) / 2 : value / 2;
  }

  #text(): string {
    return this.#textOf(this.#unsigned());
  }

  #textOf(length: number): string {
    const start = this.#skip(length);
    if (!this.visit) return '';
    checkLimit('header bytes', length, 'a name');
    return decodeText(this.file.subarray(start, this.#position));
  }

  /** Each field comes after its distance from the one before, and a zero ends the struct. */
  #struct(fieldCount: number, readField: (index: number) => void): void {
    let index = -1;
    for (let step = this.#unsigned(); step !== 0; step = this.#unsigned()) {
      index += step;
      if (index >= fieldCount) damaged('a struct has a field that its type lacks');
      readField(index);
    }
  }

  /** The two structs in a definition that are a name and a type's id. */
  #nameAndId(): { name: string; id: number } {
    checkLimit('Go types and fields', ++this.#definitions);
    const pair = { name: '', id: 0 };
    this.#struct(2, (index) => {
      if (index === 0) pair.name = this.#text();
      else pair.id = this.#signed();
    });
    return pair;
  }

  #define(id: number): void {
    const type: GobType = { kind: 'marshaler', name: '', fields: [], key: 0, element: 0 };
    checkLimit('Go types and fields', ++this.#definitions);
    if (id <= INTERFACE || this.#types.has(id)) damaged('a type is defined twice');
    this.#types.set(id, type);
    this.#struct(KINDS.length + 3, (kind) => {
      type.kind = KINDS[kind] ?? 'marshaler';
      this.#struct(3, (index) => {
        if (index === 0) type.name = this.#nameAndId().name;
        else if (type.kind === 'struct')
          for (let left = this.#unsigned(); left > 0; --left) type.fields.push(this.#nameAndId());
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
      this.#unsigned();
    }
    return id;
  }

  /** At the root and in an interface, a zero comes before any value but a struct. */
  #outerValue(id: number, typeName: string): void {
    if (this.#types.get(id)?.kind !== 'struct' && this.#unsigned() !== 0) damaged('a value has no start');
    this.#value(id, typeName);
  }

  #interface(): void {
    const nameLength = this.#unsigned();
    if (nameLength === 0) return;
    const typeName = this.#textOf(nameLength);
    const id = this.#typeId();
    this.#unsigned();
    // This adds nothing to the name, but counts as a level.
    this.#path.enter('');
    this.#outerValue(id, typeName);
    this.#path.leave();
  }

  #valueAt(part: string | number, id: number): void {
    this.#path.enter(part);
    this.#value(id, '');
    this.#path.leave();
  }

  /** A map's key, as part of a path. Keys that are neither text nor integers go by position. */
  #key(id: number, position: number): string | number {
    if (id === STRING) return this.#text();
    if (id === INT) return this.#signed();
    if (id === UINT) return this.#unsigned();
    this.#valueAt(position, id);
    return position;
  }

  /** Every value takes at least a byte, so no count that the stream claims can make this loop for long. */
  #value(id: number, typeName: string): void {
    if (id === BOOL || id === INT || id === UINT || id === FLOAT) this.#unsigned();
    else if (id === BYTES || id === STRING) this.#skip(this.#unsigned());
    else if (id === COMPLEX) for (let part = 0; part < 2; ++part) this.#unsigned();
    else if (id === INTERFACE) this.#interface();
    else this.#composite(this.#types.get(id) ?? damaged('a value has a type that was not defined'), typeName);
  }

  #composite(type: GobType, typeName: string): void {
    if (type.kind === 'marshaler') {
      const start = this.#skip(this.#unsigned());
      if (++this.#marshaled > LIMITS.tensors) checkLimit('tensors', this.#marshaled, 'the start of the file');
      this.visit?.(this.#path, typeName || type.name, this.file.subarray(start, this.#position));
    } else if (type.kind === 'struct') {
      this.#struct(type.fields.length, (index) => {
        const { name = '', id = 0 } = type.fields[index] ?? {};
        this.#valueAt(id === INTERFACE && this.isEmbedded(type, name) ? '' : name, id);
      });
    } else {
      for (let index = 0, count = this.#unsigned(); index < count; ++index) {
        this.#valueAt(type.kind === 'map' ? this.#key(type.key, index) : index, type.element);
      }
    }
  }
}

/** Calls `visit` with each marshaled value of the stream. Fields for which `isEmbedded` holds stay out of its path. */
export function walkGob(file: Uint8Array, isEmbedded: IsEmbedded, visit: Visitor): void {
  // The stream states no count, so a cheap walk first holds it to the limits.
  new Walker(file, isEmbedded).run();
  new Walker(file, isEmbedded, visit).run();
}
