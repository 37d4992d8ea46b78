// Checks of the functions and numbers that training code passes in.
import { describe, fail } from '../errors.js';

export function checkFunction(op: string, what: string, fn: unknown): void {
  if (typeof fn !== 'function') fail('ARGUMENT', op, `${what} must be a function, got ${describe(fn)}`);
  if (Object.prototype.toString.call(fn) === '[object AsyncFunction]') refuseAsync(op, what);
}

export function refuseAsync(op: string, what: string): never {
  return fail('ARGUMENT', op, `${what} must not be async; await outside it`);
}

/** An error unless the value is a number from 0 to `highest`. */
export function checkRange(op: string, name: string, value: unknown, highest = Number.MAX_VALUE): number {
  if (typeof value === 'number' && value >= 0 && value <= highest) return value;
  const range = highest >= Number.MAX_VALUE ? 'of at least 0' : `from 0 to ${String(highest)}`;
  return fail('ARGUMENT', op, `${name} must be a number ${range}, got ${describe(value)}`);
}
