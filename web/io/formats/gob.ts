// Walks a gob stream to find its runs of bytes: values that marshal themselves, byte slices and strings.
import { refuse } from '../format.js';
import { checkLimit, LIMITS } from '../limits.js';
import { hexOf, readKey } from './gob-key.js';
import { BOOL, BYTES, COMPLEX, FLOAT, GobReader, INT, INTERFACE, STRING, UINT, type GobType } from './gob-reader.js';
import type { Path, Step } from './nested-names.js';

export interface GobVisitor {
  /** Whether this interface field stays out of paths. */
  isEmbedded(type: GobType, field: string): boolean;
  /** Called while the path leads to the bytes. `typeName` is '' where the stream does not give it. */
  visit(bytes: Uint8Array, typeName: string): void;
  /** Given a map's key as it is encoded, says whether to walk the value under it. */
  acceptsKey(encoded: Uint8Array): boolean;
}

/** A length, and then the definition of a type or the start of an interface value. */
const START = /^(?:[0-7].|ff..|fe.{4}|fd.{6}|fc.{8})(?:(?:7f|ff..|fe.{4})0[1-7]010[12]|1000(?!00))/;

/** Shorter strings and byte slices, of which a vocabulary has millions, are not visited. */
const LONG_STRING_BYTES = 32;

export const isGob = (start: Uint8Array): boolean => START.test(hexOf(start.subarray(0, 16)));

class Walker {
  #marshaled = 0;
  readonly #reader: GobReader;

  constructor(
    file: Uint8Array,
    private readonly path: Path,
    /** Without it, the walk only counts: it decodes no text, and keeps nothing of a value. */
    private visitor?: GobVisitor,
  ) {
    this.#reader = new GobReader(file, visitor !== undefined);
  }

  /** Returns the number of values at the root. Only a stream inside another may have several. */
  run(isNumbered: boolean): number {
    const reader = this.#reader;
    // The stream is a series of messages, each after its length. Skipping over them first finds a cut.
    while (reader.position < reader.file.length) reader.skip(reader.unsigned());
    let count = 0;
    for (reader.position = 0; reader.position < reader.file.length; ++count) {
      if (count > 0 && this.path.steps.length === 0) refuse('FORMAT', 'the gob stream goes on after its first value');
      if (isNumbered) this.#valueAt(count, reader.rootStart());
      else this.#value(reader.rootStart(), '');
    }
    return count;
  }

  #valueAt(step: Step, id: number, typeName = ''): void {
    this.path.enter(step);
    this.#value(id, typeName);
    this.path.leave();
  }

  /** This adds nothing to the name, but counts as a level. An embedded struct's fields could be taken for the outer's. */
  #interface(embeddedAs?: string): void {
    const held = this.#reader.interfaceStart();
    if (!held) return;
    const isStruct = embeddedAs && held.id > INTERFACE && this.#reader.typeOf(held.id).kind === 'struct';
    this.#valueAt(isStruct ? { plain: '', exact: embeddedAs } : '', held.id, held.name);
  }

  #mapEntry({ key, element }: GobType): void {
    const { visitor } = this;
    const reader = this.#reader;
    const start = reader.position;
    let step: Step = '';
    if (visitor) step = readKey(reader, key);
    else this.#valueAt('', key);
    if (key > COMPLEX && !visitor?.acceptsKey(reader.file.subarray(start, reader.position))) this.visitor = undefined;
    this.#valueAt(step, element);
    this.visitor = visitor;
  }

  #bytes(typeName: string, leastVisited: number): void {
    const reader = this.#reader;
    const length = reader.unsigned();
    const start = reader.skip(length);
    if (length >= leastVisited) this.visitor?.visit(reader.file.subarray(start, reader.position), typeName);
  }

  /** Every value takes at least a byte, so no count that the stream claims can make this loop for long. */
  #value(id: number, typeName: string): void {
    const reader = this.#reader;
    if (id === BOOL || id === INT || id === UINT || id === FLOAT) reader.unsigned();
    else if (id === BYTES || id === STRING) this.#bytes(typeName, LONG_STRING_BYTES);
    else if (id === COMPLEX) for (let part = 0; part < 2; ++part) reader.unsigned();
    else if (id === INTERFACE) this.#interface();
    else this.#composite(reader.typeOf(id), typeName);
  }

  #composite(type: GobType, typeName: string): void {
    if (type.kind === 'marshaler') {
      if (++this.#marshaled > LIMITS.tensors) checkLimit('tensors', this.#marshaled, 'the start of the file');
      this.#bytes(typeName || type.name, 0);
    } else if (type.kind === 'struct') {
      this.#reader.struct(type.fields.length, (index) => {
        const { name = '', id = 0 } = type.fields[index] ?? {};
        if (id === INTERFACE && this.visitor?.isEmbedded(type, name)) this.#interface(name);
        else this.#valueAt(name, id);
      });
    } else {
      for (let index = 0, count = this.#reader.unsigned(); index < count; ++index) {
        if (type.kind === 'map') this.#mapEntry(type);
        else this.#valueAt(index, type.element);
      }
    }
  }
}

/** The number of values at the root. A stream states no sizes, so this cheap walk also holds it to the limits. */
export const checkGob = (file: Uint8Array, path: Path): number => new Walker(file, path).run(false);

/** Walks a stream that {@link checkGob} found to have `count` values. Several go by their position. */
export function walkGob(file: Uint8Array, path: Path, count: number, visitor: GobVisitor): void {
  new Walker(file, path, visitor).run(count > 1);
}
