import { isComplexNumber } from './complex.js';
import { describe, fail, quote } from './errors.js';

const NO_OPTIONS = Object.freeze({});

/** Whether the value is an object literal or has no prototype, from this realm or another. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Also an instance of a class, but no array, map or other object of a kind that has its own tag. */
export const isOrdinaryObject = (value: unknown): boolean =>
  Object.prototype.toString.call(value) === '[object Object]';

/** `Array.isArray`, which by its own type would not tell a read-only array from other values. */
export const isList: (value: unknown) => value is readonly unknown[] = Array.isArray;

/** Unlike `every`, it does not pass over holes. */
export const isListOf = <T>(value: unknown, test: (each: unknown) => each is T): value is readonly T[] =>
  isList(value) && value.findIndex((each) => !test(each)) < 0;

export const isString = (value: unknown): value is string => typeof value === 'string';

/** The engine's message would show the value, which may be a token. It would also iterate over a tensor, making views. */
export function checkHeaders(op: string, given: unknown): Headers {
  const hasTensor = [given].flat().some((each) => Object.prototype.toString.call(each) === '[object Tensor]');
  try {
    if (!hasTensor) return new Headers(given as Headers | undefined);
  } catch {
    // Refused below.
  }
  return fail('ARGUMENT', op, 'headers must be a Headers, or an object of valid header names and values');
}

/** Returns the options, or an empty set of them. An unknown one is an error, so that a typo is never ignored. */
export function checkOptions<T extends object>(
  op: string,
  options: T | undefined,
  known: readonly (keyof T & string)[],
): Partial<T> {
  if (options === undefined) return NO_OPTIONS;
  if (!isOrdinaryObject(options)) {
    fail('ARGUMENT', op, `options must be an object with any of ${known.join(', ')}; got ${describe(options)}`);
  }
  for (const key of Object.keys(options)) {
    if (!(known as readonly string[]).includes(key)) {
      fail('ARGUMENT', op, `unknown option ${quote(key)}; the options are ${known.join(', ')}`);
    }
  }
  return options;
}

export function checkFlag(op: string, name: string, value: unknown): boolean {
  if (typeof value !== 'boolean') fail('ARGUMENT', op, `${name} must be true or false, got ${describe(value)}`);
  return value;
}

/** An error unless the value is a number from 0 to `highest`. */
export function checkRange(op: string, name: string, value: unknown, highest = Number.MAX_VALUE): number {
  if (typeof value === 'number' && value >= 0 && value <= highest) return value;
  const range = highest >= Number.MAX_VALUE ? 'of at least 0' : `from 0 to ${String(highest)}`;
  return fail('ARGUMENT', op, `${name} must be a number ${range}, got ${describe(value)}`);
}

export function checkCount(op: string, name: string, value: unknown, least = 1): number {
  if (Number.isSafeInteger(value) && (value as number) >= least) return value as number;
  return fail('ARGUMENT', op, `${name} must be an integer of at least ${String(least)}, got ${describe(value)}`);
}

export function checkFinite(op: string, name: string, value: unknown): number {
  if (Number.isFinite(value)) return value as number;
  return fail('ARGUMENT', op, `${name} must be a finite number, got ${describe(value)}`);
}

/** For an op that has no options, and would otherwise ignore those of its namesake in another library. */
export function refuseOptions(op: string, options: unknown): void {
  const [key] = isPlainObject(options) && !isComplexNumber(options) ? Object.keys(options) : [];
  if (key !== undefined) fail('ARGUMENT', op, `unknown option ${quote(key)}; it takes none`);
}

/** The same, for all that a method was given. Its declaration then needs no parameter for what it refuses. */
export function refuseTrailingOptions(op: string, given: IArguments): void {
  if (given.length > 0) refuseOptions(op, given[given.length - 1]);
}

/** For a method that takes one list and no options. PyTorch's `reshape(-1, 3)` must not pass for `reshape(-1)`. */
export function requireOneList(op: string, given: IArguments): void {
  refuseTrailingOptions(op, given);
  if (given.length > 1) fail('ARGUMENT', op, `takes one argument; put several numbers in an array: ${op}([a, b])`);
}

/** An error unless the value is one of the choices. Returns its position among them. */
export function checkChoice<T>(op: string, name: string, value: T, choices: readonly T[]): number {
  const index = choices.indexOf(value);
  if (index < 0)
    fail('ARGUMENT', op, `${name} must be one of ${choices.map(describe).join(', ')}; got ${describe(value)}`);
  return index;
}

/** A string itself, or the `href` of a URL from any realm. The caller checks that it got a string. */
export const hrefOf = (value: unknown): unknown =>
  typeof value === 'string' ? value : (value as { href?: unknown } | null | undefined)?.href;
