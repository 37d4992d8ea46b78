import { describe, fail } from '../errors.js';

type Bound = number | null | undefined;

/**
 * What to take of one axis: an index, which drops the axis; a range, as `'start:stop:step'` or
 * `[start, stop, step]` with any part left out; `null` for a new axis; or `'...'` for all the axes not named.
 */
export type SliceItem = number | string | null | readonly [start?: Bound, stop?: Bound, step?: Bound];

const INTEGER_OR_NOTHING = /^([+-]?\d+)?$/;

/** C++ checks the bounds. */
const isRange = (item: unknown): item is Bound[] => Array.isArray(item) && item.length <= 3;

/** As far past the end of any axis as infinity is, but an integer. */
const finite = (bound: Bound): Bound =>
  bound === Infinity || bound === -Infinity ? Math.sign(bound) * Number.MAX_SAFE_INTEGER : bound;

/** @internal An item in the form that bindings/ops/views.cpp reads. */
export function encodeSliceItem(item: unknown): number | bigint | Bound[] | null | true {
  if (typeof item === 'number' || typeof item === 'bigint' || item === null) return item;
  if (isRange(item)) return [finite(item[0]), finite(item[1]), finite(item[2])];
  if (typeof item === 'string') {
    if (item === '...') return true;
    const parts = item.split(':', 4).map((part) => part.trim());
    if (parts.length <= 3 && parts.every((part) => INTEGER_OR_NOTHING.test(part))) {
      const bounds = parts.map((part) => (part === '' ? undefined : Number(part)));
      if (bounds.length > 1) return encodeSliceItem(bounds);
      if (bounds[0] !== undefined) return bounds[0];
    }
  }
  return fail(
    'ARGUMENT',
    'slice',
    `each item must be an integer, 'start:stop:step', [start, stop, step], '...' or null; got ${describe(item)}`,
  );
}
