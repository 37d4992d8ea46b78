// Finds the arrays in a CNTK Dictionary, a protobuf message in which dictionaries and vectors nest.
import { PbfReader } from 'pbf';

import { decodeText } from '../../text.js';
import { refuse } from '../format.js';
import { checkLimit } from '../limits.js';
import { refuseCutOff } from './common.js';
import { Path, spelled, textKey, type Spelling, type Step } from './nested-names.js';

/** Field numbers, by message. */
export const DICTIONARY = { version: 1, entry: 2 } as const;
export const ENTRY = { key: 1, value: 2 } as const;
export const VALUE = { version: 1, type: 2, bool: 3, string: 8, vector: 11, dictionary: 12, array: 13 } as const;
export const ARRAY = { dataType: 1, storage: 2, shape: 3, floats: 4, doubles: 5, bytes: 6, varints: 7 } as const;
/** The only field of a vector, of a shape and of an array's values. */
export const ITEMS = 1;

export const [VARINT, FIXED_64, DELIMITED, FIXED_32] = [0, 1, 2, 5];

const NO_KEY = textKey(new Uint8Array());

/** What a dictionary says of itself. In a model, each variable is a dictionary. */
export interface Description {
  type?: string;
  uid?: string;
  name?: string;
  needsGradient?: boolean;
}

export interface FoundArray {
  readonly path: Spelling;
  /** Whether it is the value of one of a model's variables. */
  readonly isVariable: boolean;
  /** The dictionary that it is in. */
  readonly owner: Description;
  dataType: number;
  storage: number;
  /** The first size varies fastest. */
  sizes: number[];
  /** The field that holds its values, and their bytes. */
  values?: { field: number; bytes: Uint8Array };
}

export const damagedCntk = (what: string): never => refuse('FORMAT', `the CNTK dictionary is damaged: ${what}`);

/** Reads a varint that must end by `end`. pbf checks no bounds. */
export function readVarint(reader: PbfReader, end: number): number {
  let value: number | undefined;
  try {
    value = reader.readVarint();
  } catch {
    // It had more than ten bytes, or the file ended.
  }
  return value !== undefined && reader.pos <= end ? value : damagedCntk('a number is cut off or too long');
}

export class DictionaryWalker {
  readonly root: Description = {};
  /** In the order of the message. */
  readonly arrays: FoundArray[] = [];
  /** Whether some dictionary has arrays under more than one key. */
  hasArraysUnderSeveralKeys = false;
  readonly #reader: PbfReader;
  readonly #path = new Path('/');

  constructor(private readonly message: Uint8Array) {
    this.#reader = new PbfReader(message);
    this.#dictionary(message.length, this.root);
  }

  /**
   * Goes through the message that runs from the reader's position to `end`. `onDelimited` is called with the
   * reader at the start of a field's bytes, and is given where they end.
   */
  #fields(
    end: number,
    onDelimited: (field: number, end: number) => void,
    onVarint?: (field: number, value: number) => void,
  ): void {
    const reader = this.#reader;
    while (reader.pos < end) {
      const tag = readVarint(reader, end);
      const field = Math.floor(tag / 8);
      const type = tag % 8;
      if (type === VARINT) {
        const value = readVarint(reader, end);
        onVarint?.(field, value);
        continue;
      }
      if (type !== DELIMITED && type !== FIXED_32 && type !== FIXED_64) damagedCntk('a field has no valid wire type');
      const length = type === DELIMITED ? readVarint(reader, end) : type === FIXED_32 ? 4 : 8;
      const fieldEnd = reader.pos + length;
      if (fieldEnd > this.message.length) refuseCutOff(fieldEnd, this.message.length);
      if (fieldEnd > end) damagedCntk('a field runs past its message');
      if (type === DELIMITED) onDelimited(field, fieldEnd);
      reader.pos = fieldEnd;
    }
  }

  #text(end: number): string {
    checkLimit('header bytes', end - this.#reader.pos, 'a name');
    return decodeText(this.message.subarray(this.#reader.pos, end));
  }

  #dictionary(end: number, description: Description): void {
    const firstArray = this.arrays.length;
    this.#fields(end, (field, entryEnd) => {
      if (field !== DICTIONARY.entry) return;
      // The key need not come first.
      let [key, valueStart, valueEnd] = [NO_KEY, 0, 0];
      this.#fields(entryEnd, (part, partEnd) => {
        if (part === ENTRY.key) key = textKey(this.message.subarray(this.#reader.pos, partEnd));
        if (part === ENTRY.value) [valueStart, valueEnd] = [this.#reader.pos, partEnd];
      });
      this.#reader.pos = valueStart;
      const before = this.arrays.length;
      this.#value(key, valueEnd, description);
      if (before > firstArray && this.arrays.length > before) this.hasArraysUnderSeveralKeys = true;
    });
  }

  #value(step: Step, end: number, owner: Description): void {
    this.#path.enter(step);
    const key = spelled(step, 'plain');
    let index = 0;
    const item = (field: number, itemEnd: number): void => {
      if (field === ITEMS) this.#value(index++, itemEnd, {});
    };
    this.#fields(
      end,
      (field, fieldEnd) => {
        if (field === VALUE.dictionary) this.#dictionary(fieldEnd, {});
        else if (field === VALUE.vector) this.#fields(fieldEnd, item);
        else if (field === VALUE.array) this.#array(fieldEnd, owner);
        else if (field === VALUE.string && (key === 'type' || key === 'uid' || key === 'name'))
          owner[key] = this.#text(fieldEnd);
      },
      (field, value) => {
        if (field === VALUE.bool && key === 'needs_gradient') owner.needsGradient = value !== 0;
      },
    );
    this.#path.leave();
  }

  #sizes(end: number, sizes: number[]): void {
    const add = (size: number): void => {
      checkLimit('axes', sizes.push(size), 'an array');
    };
    this.#fields(
      end,
      (field, packedEnd) => {
        while (field === ITEMS && this.#reader.pos < packedEnd) add(readVarint(this.#reader, packedEnd));
      },
      (field, size) => {
        if (field === ITEMS) add(size);
      },
    );
  }

  #array(end: number, owner: Description): void {
    const parts = this.#path.steps.map((step) => spelled(step, 'plain'));
    const isVariable = parts.length === 3 && parts[0] === 'inputs' && parts[2] === 'value';
    const array: FoundArray = { path: this.#path.toName(), isVariable, owner, dataType: 0, storage: 0, sizes: [] };
    this.arrays.push(array);
    this.#fields(
      end,
      (field, fieldEnd) => {
        if (field === ARRAY.shape) this.#sizes(fieldEnd, array.sizes);
        if (field < ARRAY.floats || field > ARRAY.varints) return;
        this.#fields(fieldEnd, (inner, valuesEnd) => {
          if (inner === ITEMS) array.values = { field, bytes: this.message.subarray(this.#reader.pos, valuesEnd) };
        });
      },
      (field, value) => {
        if (field === ARRAY.dataType) array.dataType = value;
        if (field === ARRAY.storage) array.storage = value;
      },
    );
  }
}
