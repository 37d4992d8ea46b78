// The tags of the fields of CNTK's protobuf messages, and the header of its split layout.
import { DELIMITED, FIXED_32, FIXED_64, tagOf, VARINT } from './cntk-wire.js';

export const DICTIONARY = { version: tagOf(1, VARINT), entry: tagOf(2, DELIMITED) } as const;
export const ENTRY = { key: tagOf(1, DELIMITED), value: tagOf(2, DELIMITED) } as const;
export const VALUE = { version: tagOf(1, VARINT), type: tagOf(2, VARINT) } as const;

/** A value holds one of these. */
export const MEMBER = {
  bool: tagOf(3, VARINT),
  int: tagOf(4, VARINT),
  size: tagOf(5, VARINT),
  float: tagOf(6, FIXED_32),
  double: tagOf(7, FIXED_64),
  string: tagOf(8, DELIMITED),
  shape: tagOf(9, DELIMITED),
  axis: tagOf(10, DELIMITED),
  vector: tagOf(11, DELIMITED),
  dictionary: tagOf(12, DELIMITED),
  array: tagOf(13, DELIMITED),
} as const;
export const MEMBERS: ReadonlySet<number> = new Set(Object.values(MEMBER));

export const ARRAY = { dataType: tagOf(1, VARINT), storage: tagOf(2, VARINT), shape: tagOf(3, DELIMITED) } as const;

/** An array holds one of these. */
export const LIST = {
  floats: tagOf(4, DELIMITED),
  doubles: tagOf(5, DELIMITED),
  bytes: tagOf(6, DELIMITED),
  varints: tagOf(7, DELIMITED),
} as const;

/** The only field of a vector, of a shape and of a list. It holds a value, bytes, or a packed run of numbers. */
export const ITEMS = tagOf(1, DELIMITED);
/** The same field, with one number. */
export const UNPACKED = { float: tagOf(1, FIXED_32), double: tagOf(1, FIXED_64), varint: tagOf(1, VARINT) } as const;

/** The split layout starts with this mark and the length of its message. */
export const SPLIT_MARK = 'ktnc';
export const SPLIT_HEADER_BYTES = 8;
