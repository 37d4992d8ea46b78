// Checks of the functions that training code passes in.
import { describe, fail } from '../errors.js';

export function checkFunction(op: string, what: string, fn: unknown): void {
  if (typeof fn !== 'function') fail('ARGUMENT', op, `${what} must be a function, got ${describe(fn)}`);
  if (Object.prototype.toString.call(fn) === '[object AsyncFunction]') refuseAsync(op, what);
}

export function refuseAsync(op: string, what: string): never {
  return fail('ARGUMENT', op, `${what} must not be async; await outside it`);
}
