import { describe, fail } from '../errors.js';
import { isList } from '../options.js';

/** One width for both sides of every axis, one for each axis, or `[before, after]` for each axis. */
export type Padding = number | readonly number[] | readonly (readonly [before: number, after: number])[];

type Widths = number | readonly number[];

/** @internal The padding before each axis and, if that may differ, after it. */
export function sidesOf(op: string, padding: Padding): [before: Widths, after?: Widths] {
  if (!isList(padding) || !isList(padding[0])) return [padding as Widths];
  const side = (index: 0 | 1): number[] =>
    padding.map((pair) => {
      if (!isList(pair) || (pair as readonly number[]).length !== 2)
        fail('ARGUMENT', op, `padding must have [before, after] for each axis, got ${describe(pair)}`);
      return pair[index];
    });
  return [side(0), side(1)];
}
