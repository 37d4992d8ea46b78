// Operators that give a table with some of its elements changed.
import { isFloat } from '../../dtype.js';
import { where } from '../../functions/broadcast.js';
import { full } from '../../functions/create.js';
import { concat } from '../../functions/join.js';
import { callInto } from '../../runtime/call.js';
import { sameShape, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape } from '../errors.js';
import type { Node, Operator, Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, TENSOR } from '../parameters.js';
import { along, axisOf, dim, narrow } from '../values.js';
import { positions, reachedBy, rowsAt } from './indexing.js';

const COMBINING = { mul: 'mul', max: 'maximum', min: 'minimum' } as const;

/** Where a place repeats, the last wins. */
function replaced(rows: Tensor, places: Tensor, updates: Tensor): Tensor {
  if (!rows.requiresGrad && !updates.requiresGrad) return rows.clone().put(places, updates, 0);
  const count = dim(rows, 0);
  return concat([rows, updates]).take(positions(count).put(places, positions(places.size).add(count)), 0);
}

function combined(
  name: (typeof COMBINING)[keyof typeof COMBINING],
  rows: Tensor,
  given: Tensor,
  updates: Tensor,
): Tensor {
  const order = given.argsort();
  const places = given.take(order);
  let totals = updates.take(order, 0);
  // Each round doubles the run of updates to one place that a row has gathered, so the last of a run has them all.
  for (let run = 1; run < places.size; run *= 2) {
    const isSame = narrow(places, 0, run).eq(narrow(places, 0, 0, -run));
    if (isSame.device === 'cpu' && !isSame.any().item()) break;
    const later = narrow(totals, 0, run);
    const both = callInto(name, undefined, later, narrow(totals, 0, 0, -run));
    totals = concat([narrow(totals, 0, 0, run), where(along(isSame, 0, rows.ndim), both, later)]);
  }
  return replaced(rows, places, callInto(name, undefined, rows.take(places, 0), totals));
}

/** The old value counts too. Integers round down. */
function averaged(rows: Tensor, places: Tensor, updates: Tensor): Tensor {
  const { dtype } = rows;
  const wide = isFloat(dtype) ? (rows.device === 'gpu' ? 'float32' : 'float64') : dtype === 'uint64' ? dtype : 'int64';
  const onesFor = (count: number): Tensor => full([count], 1, { dtype: 'int32' });
  const counts = along(onesFor(dim(rows, 0)).indexAdd(places, onesFor(places.size), 0).astype(wide), 0, rows.ndim);
  if (isFloat(dtype)) return cast(cast(rows, wide).indexAdd(places, updates, 0).div(counts), dtype);
  // Quotients and remainders are summed apart, since a sum of 64-bit integers could wrap.
  const [wholes, parts] = (['floorDiv', 'mod'] as const).map((name) =>
    rows[name](counts).indexAdd(places, updates[name](counts.take(places, 0)), 0),
  ) as [Tensor, Tensor];
  return cast(wholes.add(parts.floorDiv(counts)), dtype);
}

/** Changes the entries of the first axis. The updates have one for each of the places. */
function scatterOf(node: Node): (rows: Tensor, places: Tensor, updates: Tensor) => Tensor {
  const reduction = node.choice('reduction', ['none', 'add', 'mean', 'mul', 'max', 'min']);
  return (rows, given, values) => {
    const wanted = [...given.shape, ...rows.shape.slice(1)];
    checkShape(
      sameShape(values.shape, wanted),
      () => `the updates must have shape ${showShape(wanted)}, got ${showShape(values.shape)}`,
    );
    const [places, updates] = [given.flatten(), values.reshape([given.size, ...rows.shape.slice(1)])];
    if (reduction === 'none') return replaced(rows, places, updates);
    if (reduction === 'mean') return averaged(rows, places, updates);
    if (reduction !== 'add') return combined(COMBINING[reduction], rows, places, updates);
    return cast(rows.indexAdd(places, updates, 0), rows.dtype);
  };
}

const scatterElements: Operator = (node) => {
  const [axis, scatter] = [node.int('axis', 0), scatterOf(node)];
  return kernel([TENSOR, TENSOR, TENSOR], (table, indices, updates) => {
    const places = reachedBy(positions(table.size).reshape(table.shape), indices, axis).takeAlongAxis(indices, axis);
    return scatter(table.flatten(), places, updates).reshape(table.shape);
  });
};

export const SCATTERING: Operators = {
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  ScatterND(node) {
    const scatter = scatterOf(node);
    return kernel([TENSOR, TENSOR, TENSOR], (table, indices, updates) => {
      const { rows, places } = rowsAt(table, indices, 0);
      return scatter(rows, places, updates).reshape(table.shape);
    });
  },
  TensorScatter(node) {
    const [given, isCircular] = [node.int('axis', -2), node.choice('mode', ['linear', 'circular']) === 'circular'];
    return kernel([TENSOR, TENSOR, MAYBE_TENSOR], (cache, update, starts = full([1], 0n)) => {
      const axis = axisOf(given, cache.ndim);
      const size = dim(cache, axis);
      const steps = along(positions(dim(update, axis)), axis, cache.ndim);
      const places = along(starts, 0, cache.ndim).add(steps);
      const shape = cache.shape.map((each, index) => (index === 0 || index === axis ? each : 1));
      const sources = along(positions(size), axis, cache.ndim).broadcastTo(shape).clone();
      sources.putAlongAxis(isCircular ? places.mod(size) : places, steps.add(size), axis);
      return concat([cache, update], axis).takeAlongAxis(sources, axis);
    });
  },
};
