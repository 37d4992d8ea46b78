// A stable merge sort of indices, in which each element finds its own place. Runs are cut to the count that is wanted, so
// a top-k shrinks as it goes.
import { countOf } from '../../shapes.js';
import type { Primitive } from '../primitive.js';
import { inLane, typeOf, type Lane } from '../shaders/lanes.js';
import { dim, temporary, type View } from '../views.js';
import { dense, eachKernel, reshaped } from './each.js';

/** The first runs are ordered by counting. */
const FIRST_RUN = 32;

/** Defines `precedes`. NaN comes after every number. */
const orderSource = (lane: Lane, isDescending: boolean): string =>
  inLane(
    `fn precedes(${(isDescending ? ['b', 'a'] : ['a', 'b']).map((name) => `${name}: ${typeOf(lane)}`).join(', ')}) -> bool {
  return lt_$(a, b) || (is_nan_$(b) && !is_nan_$(a));
}`,
    lane,
  );

/** Statements that count, in `below`, the first of `count` sorted values that come before `own`, or do not come after it. */
const search = (count: string, valueAt: (index: string) => string, takesEquals: string): string => /* wgsl */ `
  var below = 0;
  for (var end = ${count}; below < end;) {
    let middle = below + (end - below) / 2;
    let other = ${valueAt('middle')};
    if (select(precedes(other, own), !precedes(own, other), ${takesEquals})) { below = middle + 1; } else { end = middle; }
  }`;

const countKernel = eachKernel<boolean>(
  () => /* wgsl */ `
  let index = position % p.length;
  let row = position - index;
  let first = index - index % ${FIRST_RUN};
  let own = x(position);
  var rank = 0;
  for (var other = first; other < min(first + ${FIRST_RUN}, p.length); other++) {
    rank += i32(select(precedes(x(row + other), own), !precedes(own, x(row + other)), other < index));
  }
  if (rank < p.kept) { set_order((position / p.length * p.runs + index / ${FIRST_RUN}) * p.kept + rank, index); }`,
  (isDescending, { lanes }) => orderSource(lanes.x as Lane, isDescending),
);

const mergeKernel = eachKernel<boolean>(
  () => /* wgsl */ `
  let rank = position % p.kept;
  let part = position / p.kept % p.runs;
  let line = position / p.kept / p.runs;
  if (rank >= p.length - part * p.span) { return result; }
  let index = before(position);
  let own = x(line * p.length + index);
  let partner = part ^ 1;
  let count = select(0, min(p.kept, p.length - partner * p.span), partner < p.runs);
  ${search('count', (at) => `x(line * p.length + before((line * p.runs + partner) * p.kept + ${at}))`, 'partner < part')}
  if (rank + below < p.next_kept) { set_order((line * ((p.runs + 1) / 2) + part / 2) * p.next_kept + rank + below, index); }`,
  (isDescending, { lanes }) => orderSource(lanes.x as Lane, isDescending),
);

/** @internal Writes the first of the indices that sort each row, into a contiguous result of int32. */
export function orderInto(result: View, rows: View, isDescending: boolean): void {
  const [length, wanted] = [dim(rows, -1), dim(result, -1)];
  const lines = countOf(rows.shape.slice(0, -1));
  if (lines * wanted === 0) return;
  const x = dense(rows);
  const stageOf = (span: number): { span: number; runs: number; kept: number; order: View } => {
    const [runs, kept] = [Math.ceil(length / span), Math.min(span, wanted)];
    return { span, runs, kept, order: runs === 1 ? result : temporary([lines, runs, kept], 'int32') };
  };
  let stage = stageOf(FIRST_RUN);
  const first = { length, runs: stage.runs, kept: stage.kept };
  countKernel(isDescending, {
    shape: [lines * length],
    writes: {},
    tables: { x },
    targets: { order: stage.order },
    ints: first,
  });
  while (stage.runs > 1) {
    const { span, runs, kept, order: before } = stage;
    stage = stageOf(2 * span);
    mergeKernel(isDescending, {
      shape: [lines * runs * kept],
      writes: {},
      tables: { x, before },
      targets: { order: stage.order },
      ints: { length, span, runs, kept, next_kept: stage.kept },
    });
    // A long sort would otherwise hold every stage.
    before.memory.discard();
  }
}

/** @internal */
export const order: Primitive<'Order', [View]> = ({ isDescending }, [x], result) => {
  orderInto(result, x, isDescending);
};

const searchKernel = eachKernel<boolean>(
  (afterEquals) => `${search('p.length', (at) => `sorted(${at})`, String(afterEquals))}\n  result.y = below;`,
  (_, { lanes }) => orderSource(lanes.own as Lane, false),
);

/** @internal */
export const searchSorted: Primitive<'Search', [View, View]> = ({ afterEquals }, [sorted, values], result) => {
  const length = dim(sorted, 0);
  searchKernel(afterEquals, {
    shape: result.shape,
    reads: { own: values },
    writes: { y: result },
    tables: { sorted: reshaped(sorted, [length]) },
    ints: { length },
  });
};
