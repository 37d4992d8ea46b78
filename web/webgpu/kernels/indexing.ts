// Gathers and scatters. A scatter sorts its indices, so that one thread has all the terms of an element, in their order.
// Its result is then the CPU's, and the same on every run, which atomic additions would not give.
import { countOf } from '../../shapes.js';
import { Fault } from '../faults.js';
import type { Primitive } from '../primitive.js';
import { inLane, type Lane } from '../shaders/lanes.js';
import {
  asBits,
  broadcast,
  dim,
  isSameView,
  otherAxes,
  permuted,
  sizeOf,
  stride,
  temporary,
  type Shape,
  type View,
} from '../views.js';
import { check } from './checks.js';
import { copy, eachKernel, reshaped } from './each.js';
import { orderInto } from './sorting.js';

// One that is out of range is never 0, so it can be its own flag.
const resolveKernel = eachKernel((_, { lanes }) =>
  inLane(
    /* wgsl */ `
  let given = saturated_$(index);
  let is_within = given >= -p.count && given < p.count;
  if (!is_within) { set_finding(0, given); }
  result.y = select(0, select(given, given + p.count, given < 0), is_within);`,
    lanes.index as Lane,
  ),
);

/** The indices from zero up, as contiguous int32, and what the check of them found. */
function resolve(indices: View, axis: number, count: number): { places: View; finding: View } {
  const outOfRange = (index: string): string => `${index} is out of range for axis ${axis} of size ${count}`;
  if (count === 0) throw new Fault('INDEX', outOfRange('every index'));
  const places = temporary(indices.shape, 'int32');
  const finding = check(
    'INDEX',
    (found) => {
      const each = { shape: indices.shape, reads: { index: indices }, writes: { y: places } };
      resolveKernel(null, { ...each, targets: { finding: found }, ints: { count } });
    },
    ([index = 0]) => outOfRange(Math.abs(index) >= 2 ** 31 - 1 ? 'an index past 2^31' : `index ${index}`),
  );
  return { places, finding };
}

/** Its strides over the shape, but for those along the axis. */
const stridesOff = (view: View, shape: Shape, axis: number): Shape => broadcast(view, shape).strides.with(axis, 0);

const gatherKernel = eachKernel(() => 'result.y = table(base + index * p.along);');

/** @internal */
export const gather: Primitive<'Gather', [View, View]> = ({ axis }, [table, indices], result) => {
  if (sizeOf(indices) === 0) return;
  const { shape } = result;
  gatherKernel(null, {
    shape,
    reads: { index: resolve(indices, axis, dim(table, axis)).places },
    writes: { y: asBits(result) },
    tables: { table: asBits(table) },
    places: { base: stridesOff(table, shape, axis) },
    ints: { along: stride(table, axis) },
  });
};

// The thread that has the first of a run of equal indices does the whole run.
const scatterKernel = eachKernel<boolean>((adds, { lanes }) => {
  const write = adds
    ? `var sum = table(at);
  for (var next = rank; next < p.length && places(line + order(line + next)) == place; next++) {
    sum = ${inLane('add_$', lanes.table as Lane)}(sum, terms(terms_base + order(line + next) * p.terms_along));
  }
  set_table(at, sum);`
    : 'set_table(at, terms(terms_base + order(line + rank) * p.terms_along));';
  const [isAtEnd, neighbour] = adds ? ['rank == 0', 'rank - 1'] : ['rank == p.length - 1', 'rank + 1'];
  return /* wgsl */ `
  let place = places(line + order(line + rank));
  if (finding(0) != 0 || !(${isAtEnd} || places(line + order(line + ${neighbour})) != place)) { return result; }
  let at = table_base + place * p.table_along;
  ${write}`;
});

function scatterInto(table: View, indices: View, terms: View, axis: number, adds: boolean): void {
  if (sizeOf(indices) === 0) return;
  const { places, finding } = resolve(indices, axis, dim(table, axis));
  if (sizeOf(terms) === 0) return;
  // Along an axis where the table has one entry, terms meet in it just as they do along `axis`.
  const met = [...table.shape.keys()].filter(
    (each) => each === axis || (dim(table, each) === 1 && dim(terms, each) > 1),
  );
  const apart = otherAxes(table, met);
  const metShape = permuted(terms, met).shape;
  const length = countOf(metShape);
  const asLines = (view: View): View => {
    const leading = permuted(view, apart).shape;
    const lines = broadcast(permuted(view, [...apart, ...met]), [...leading, ...metShape]);
    return met.length === 1 ? lines : reshaped(lines, [...leading, length]);
  };
  const placeLines = asLines(places);
  const lines = reshaped(placeLines, placeLines.shape);
  const order = temporary(lines.shape, 'int32');
  orderInto(order, lines, false);
  const termLines = asLines(terms);
  const { shape } = termLines;
  const last = shape.length - 1;
  const taken = adds ? (view: View): View => view : asBits;
  scatterKernel(adds, {
    shape,
    writes: {},
    tables: { places: lines, order, terms: taken(termLines), finding },
    targets: { table: taken(table) },
    places: {
      rank: shape.map((_, each) => Number(each === last)),
      line: stridesOff(lines, shape, last),
      terms_base: stridesOff(termLines, shape, last),
      table_base: stridesOff(permuted(table, [...apart, axis]), shape, last),
    },
    ints: { length, terms_along: stride(termLines, last), table_along: stride(table, axis) },
  });
}

/** @internal */
export const scatter: Primitive<'Scatter', [View, View]> = ({ axis }, [indices, values], table) => {
  scatterInto(table, indices, values, axis, false);
};

/** @internal */
export const scatterAdd: Primitive<'ScatterAdd', [View, View, View]> = ({ axis }, [table, indices, terms], result) => {
  if (!isSameView(table, result)) copy(result, table);
  scatterInto(result, indices, terms, axis, true);
};
