import { fail } from './errors.js';

/**
 * @internal For an object whose state is private, and that would otherwise pass for an empty one: makes it deeply equal
 * to itself alone, and an error for `JSON.stringify`.
 */
export function makeOpaque(object: { readonly [Symbol.toStringTag]: string }, advice: string): void {
  const name = object[Symbol.toStringTag];
  Object.defineProperties(object, {
    identity: { value: Symbol(name), enumerable: true },
    toJSON: { value: () => fail('ARGUMENT', 'toJSON', `this ${name} has no JSON form; ${advice}`) },
  });
}
