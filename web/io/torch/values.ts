// What a pickle is read into. It is all inert: a class or a function is only a name.
import { refuse } from '../format.js';
import type { Element } from '../formats/elements.js';

export const damagedPickle = (what: string): never => refuse('FORMAT', `the checkpoint is damaged: ${what}`);

/** A class, a function or a constant, such as `torch.FloatStorage`. */
export class Global {
  constructor(readonly name: string) {}
}

/** Python's bytes, which protocol 2 stores as text with a character for each. */
export class Bytes {
  constructor(readonly content: Uint8Array | string) {}
}

/** A list, tuple or set, which has `items`; a dict, which has `entries`; or a foreign object, which may have either. */
export class Composite {
  items: Value[] | undefined;
  entries: Map<Value, Value> | undefined;
  /** How far others nested in it when they were added. */
  depth = 0;
  /** Whether it has become a part of something. */
  isPlaced = false;

  constructor(items?: Value[]) {
    this.items = items;
  }
}

/** What the call of an unknown class or function would have made. */
export class Foreign extends Composite {
  state: Value = null;

  constructor(
    readonly maker: string,
    readonly given: Composite,
    /** Whether `given` went to `__new__`, as the fields of a named tuple do. */
    readonly isNew: boolean,
  ) {
    super();
  }
}

/** A run of bytes in the file, which tensors can share. */
export interface Storage {
  readonly key: string;
  readonly byteLength: number;
  /** The bytes of each element that the file counts it in. */
  readonly width: number;
}

/** A tensor. A storage by itself is a vector of its elements. */
export class View {
  constructor(
    readonly storage: Storage,
    readonly element: Element,
    /** Its first byte in the storage, and the end of its last. */
    readonly start: number,
    readonly end: number,
    readonly shape: readonly number[],
    readonly strides: readonly number[],
    /** PyTorch leaves these two to be applied when the tensor is read. */
    readonly pending: { readonly isConjugate?: boolean; readonly isNegative?: boolean } = {},
  ) {}
}

/** Something that is understood, but that neither a tensor nor metadata can hold. */
export class Omission {
  constructor(readonly reason: string) {}
}

export type Value = null | boolean | number | bigint | string | Global | Bytes | Composite | View | Omission;

export const itemsOf = (value: Value | undefined): Value[] | undefined =>
  value instanceof Composite ? value.items : undefined;

export const entriesOf = (value: Value | undefined): Map<Value, Value> | undefined =>
  value instanceof Composite ? value.entries : undefined;
