// A message's JSON, with its tensors' lists set aside. JSON.parse would round their 64-bit integers, and refuse NaN.
import { fail, messageOf, quote } from '../errors.js';
import { describeText, startOf } from '../http/calling.js';
import { LIMITS } from '../io/limits.js';
import { isList } from '../options.js';

/** The limit on all JSON but tensors' elements. It has room for some 30,000 tensors. */
export const MAX_FIELD_BYTES = 2 ** 22;
/** Engines refuse a longer string. */
export const MAX_LIST_BYTES = 500_000_000;
/** The lists of a tensor lie in the message, in its inputs or outputs, and in the tensor. */
const LIST_DEPTH = 4;

export const QUOTE = 0x22;
export const OPEN_BRACKET = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

const decoder = new TextDecoder('utf-8', { fatal: true });

export const isSpace = (code: number): boolean => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09;

function decode(label: string, bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    return fail('FORMAT', label, 'its JSON is not UTF-8');
  }
}

export function parseJson(label: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    return fail('FORMAT', label, `its JSON is damaged: ${quote(messageOf(error))}`);
  }
}

function checkFieldBytes(label: string, bytes: number): void {
  if (bytes > MAX_FIELD_BYTES)
    fail('LIMIT', label, `apart from tensors' elements, its JSON is longer than ${String(MAX_FIELD_BYTES)} bytes`);
}

/** Where the first object ends, with the bounds of its tensors' lists added to `bounds`. */
function scan(label: string, bytes: Uint8Array, bounds: number[]): number {
  let depth = 0;
  let listBytes = 0;
  let listStart = -1;
  for (let at = 0; at < bytes.length; ++at) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      while (++at < bytes.length && bytes[at] !== QUOTE) if (bytes[at] === BACKSLASH) ++at;
    } else if (byte === OPEN_BRACKET || byte === OPEN_BRACE) {
      if (++depth > LIMITS['levels of nesting'])
        fail('LIMIT', label, `its JSON is nested more than ${String(LIMITS['levels of nesting'])} deep`);
      if (depth === LIST_DEPTH && byte === OPEN_BRACKET) listStart = at;
    } else if (byte === CLOSE_BRACKET || byte === CLOSE_BRACE) {
      if (depth-- === LIST_DEPTH && listStart >= 0) {
        bounds.push(listStart, at + 1);
        listBytes += at - 1 - listStart;
        listStart = -1;
      }
      if (listStart < 0) checkFieldBytes(label, at - listBytes);
      if (depth === 0) return at + 1;
    }
  }
  return fail('FORMAT', label, 'its JSON is cut off');
}

export interface Json {
  /** In place of each list of a tensor, it has one that `textOf` knows. */
  readonly fields: Record<string, unknown>;
  /** The bytes that it takes. */
  readonly length: number;
  /** The text of a tensor's list, or undefined for another value. */
  readonly textOf: (value: unknown) => string | undefined;
  /** Parses the lists that nobody has asked for, since damage there may have swallowed a tensor. */
  readonly checkUnread: () => void;
}

/** Reads the object with which the bytes start. */
export function readJson(label: string, bytes: Uint8Array): Json {
  const opening = startOf(bytes);
  if (!/^\s*\{/.test(opening)) fail('FORMAT', label, `it is ${describeText(opening)}, not a JSON object`);
  const bounds = [0];
  const length = scan(label, bytes, bounds);
  bounds.push(length);
  const part = (index: number): Uint8Array => bytes.subarray(bounds[index], bounds[index + 1]);
  let outline = decode(label, part(0));
  const unread = new Set<number>();
  for (let index = 1; index < bounds.length - 1; index += 2) {
    unread.add(index);
    outline += `[${String(index)}]${decode(label, part(index + 1))}`;
  }
  return {
    fields: parseJson(label, outline) as Json['fields'],
    length,
    textOf(value) {
      if (!isList(value)) return undefined;
      const [index] = value as [number];
      const list = part(index);
      unread.delete(index);
      if (list.length > MAX_LIST_BYTES)
        fail('LIMIT', label, `a list in its JSON is longer than ${String(MAX_LIST_BYTES)} bytes`);
      return decode(label, list);
    },
    checkUnread() {
      let total = 0;
      for (const list of Array.from(unread, part)) {
        checkFieldBytes(label, (total += list.length));
        parseJson(label, decode(label, list));
      }
    },
  };
}
