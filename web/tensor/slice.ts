import { describe, fail } from '../errors.js';

type Bound = number | null | undefined;

/**
 * What to take of one axis: an index, which drops the axis; a range, as `'start:stop:step'` or
 * `[start, stop, step]` with any part left out; `null` for a new axis; or `'...'` for all the axes not named.
 */
export type SliceItem = number | string | null | readonly [start?: Bound, stop?: Bound, step?: Bound];

const RANGE = /^\s*([+-]?\d+)?\s*:\s*([+-]?\d+)?\s*(?::\s*([+-]?\d+)?\s*)?$/;

/** As far past the end of any axis as infinity is, but an integer. */
const finite = (bound: unknown): unknown =>
  bound === Infinity || bound === -Infinity ? Math.sign(bound) * Number.MAX_SAFE_INTEGER : bound;

/** @internal An item in the form that bindings/ops/views.cpp reads. */
export function encodeSliceItem(item: unknown): unknown {
  if (typeof item === 'number' || typeof item === 'bigint' || item === null) return item;
  if (Array.isArray(item) && item.length <= 3) return [finite(item[0]), finite(item[1]), finite(item[2])];
  if (typeof item === 'string') {
    if (item === '...') return true;
    const range = RANGE.exec(item);
    if (range)
      return range.slice(1).map((part: string | undefined) => (part === undefined ? undefined : finite(Number(part))));
    if (/^\s*[+-]?\d+\s*$/.test(item)) return Number(item);
  }
  return fail(
    'ARGUMENT',
    'slice',
    `each item must be an integer, 'start:stop:step', [start, stop, step], '...' or null; got ${describe(item)}`,
  );
}
