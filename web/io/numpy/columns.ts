// The tensors that an array amounts to: itself, or one for each field of its records.
import { countOf } from '../../shapes.js';
import { checkLimit } from '../limits.js';
import type { ItemType } from './descr.js';
import type { Scalar } from './scalars.js';

/** `count` values, `stride` bytes apart. */
export type Run = readonly [count: number, stride: number];

/** The values that lie at one place in every item of an array. */
export interface Column {
  /** The names of the field and of those around it. A plain array has none. */
  readonly path: readonly string[];
  readonly scalar: Scalar;
  /** Where the first value lies in an item. */
  readonly offset: number;
  /** The shape of the values in one item, and a run for each subarray that is part of it. */
  readonly shape: readonly number[];
  readonly runs: readonly Run[];
}

export function columnsOf(item: ItemType): Column[] {
  const columns: Column[] = [];
  const visit = (type: ItemType, place: Omit<Column, 'scalar'>): void => {
    if ('kind' in type) {
      columns.push({ ...place, scalar: type });
    } else if ('base' in type) {
      const run: Run = [countOf(type.shape), type.base.bytes];
      const shape = [...place.shape, ...type.shape];
      checkLimit('axes', shape.length, 'a field');
      visit(type.base, { ...place, shape, runs: [...place.runs, run] });
    } else {
      for (const { name, offset, type: inner } of type.fields)
        visit(inner, { ...place, path: [...place.path, name], offset: place.offset + offset });
    }
  };
  visit(item, { path: [], offset: 0, shape: [], runs: [] });
  return columns;
}
