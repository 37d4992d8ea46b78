import { isComplexNumber, showComplex } from './complex.js';
import type { ERROR_CODES } from './generated/constants.js';

/** What kind of mistake or failure a {@link TensorError} reports. */
export type TensorErrorCode = (typeof ERROR_CODES)[number];

/** Every error that this package throws. After one, the module still works and nothing has leaked. */
export class TensorError extends Error {
  override readonly name = 'TensorError';
  /** The kind of error, for programs to branch on. The message is for people. */
  readonly code: TensorErrorCode;

  constructor(code: TensorErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** @internal Throws a TensorError whose message starts with the name of the op. */
export function fail(code: TensorErrorCode, op: string, message: string, options?: { cause?: unknown }): never {
  throw new TensorError(code, `${op}: ${message}`, options);
}

/** @internal A new error with the same code and cause. */
export const reworded = ({ code, cause }: TensorError, message: string): TensorError =>
  new TensorError(code, message, cause === undefined ? undefined : { cause });

const MAX_QUOTED_LENGTH = 200;

// Controls, line separators and bidirectional controls. Unicode property escapes would slow the script's parsing.
// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** @internal The text with an escape in place of each character that a terminal would act on. */
export const printable = (text: string): string =>
  text.replaceAll(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** @internal Users' text, printable and in quotes. */
export function quote(text: string): string {
  const shown = text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text;
  return printable(JSON.stringify(shown));
}

/** @internal The first so many, and a count of the rest. */
export const showList = (items: readonly (number | string)[], most = 8, separator = ', '): string =>
  items.slice(0, most).join(separator) + (items.length > most ? ` and ${String(items.length - most)} more` : '');

/** What follows a colon, and is no port, is a password, even one whose slashes were not escaped. */
const USER_INFO = /^([^/?#]*\/\/)(?:[^/?#:[]*:(?!\d*(?:[/?#]|$))[^@]*(?:@[^/?#]*)?|[^/?#]*)@/s;

/** @internal A URL without its password, query and fragment, any of which can hold a secret. */
export const redact = (url: string): string => url.replace(USER_INFO, '$1').replace(/([?#]).*/s, '$1…');

/** @internal A few words for a value of any type, for the "got …" of a message. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'bigint') return `${String(value)}n`;
  if (typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (isComplexNumber(value)) return showComplex(value);
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  return `${/^[AEIO]/.test(type) ? 'an' : 'a'} ${type === 'Object' || type === 'Array' ? type.toLowerCase() : type}`;
}

/** @internal The message of anything thrown. Errors from another realm fail `instanceof`. */
export function messageOf(thrown: unknown): string {
  return String((thrown as { message?: unknown } | null | undefined)?.message ?? thrown);
}
