// Operators that pick elements.
import { where } from '../../functions/broadcast.js';
import { arange, zeros } from '../../functions/create.js';
import { stack } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { countOf, sameShape, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed } from '../errors.js';
import type { Operators } from '../node.js';
import { HOST_TENSOR, kernel, ON_HOST, SHAPED, TENSOR } from '../parameters.js';
import { along, axisOf, dim, here, Sizes, toTensor } from '../values.js';

export const positions = (count: number): Tensor => arange(0, count, 1, { dtype: 'int32' });

/**
 * Integers that must be from zero up to below `count`. The GPU cannot tell in time, so there they are looked up, and whoever
 * reads the result gets an `INDEX` error.
 */
export function below(count: number, x: Tensor, refuse: () => never): Tensor {
  if (x.device === 'gpu') return cast(positions(count).take(where(x.lt(0), count, x.astype('int64'))), x.dtype);
  return x
    .lt(0)
    .logicalOr(x.gt(count - 1))
    .any()
    .item()
    ? refuse()
    : x;
}

/** The part of a table that indices of its rank can reach along one axis. */
export function reachedBy(table: Tensor, indices: Tensor, axis: number): Tensor {
  const picked = axisOf(axis, table.ndim);
  checkShape(
    indices.ndim === table.ndim && indices.shape.every((size, each) => each === picked || size <= dim(table, each)),
    () => `indices of shape ${showShape(indices.shape)} do not suit shape ${showShape(table.shape)}`,
  );
  return table.slice(...indices.shape.map((size, each) => [0, each === picked ? undefined : size] as const));
}

/**
 * For tuples along the last axis of `indices`: the table with its batch axes and those that they index merged into the
 * first, and each tuple's place along that.
 */
export function rowsAt(table: Tensor, indices: Tensor, batchAxes: number): { rows: Tensor; places: Tensor } {
  const merged = batchAxes + dim(indices, -1);
  const batch = table.shape.slice(0, batchAxes);
  checkShape(
    merged <= table.ndim && batchAxes < indices.ndim && sameShape(batch, indices.shape.slice(0, batchAxes)),
    () => `indices of shape ${showShape(indices.shape)} do not suit shape ${showShape(table.shape)}`,
  );
  const outer = indices.shape.slice(0, -1);
  let places = positions(countOf(batch))
    .reshape(outer.map((_, axis) => batch[axis] ?? 1))
    .broadcastTo(outer);
  indices.unstack(-1).forEach((column, index) => {
    const size = dim(table, batchAxes + index);
    // Taking checks each index, and counts a negative one from the end.
    places = places.mul(size).add(positions(size).take(column));
  });
  return { rows: table.reshape([countOf(table.shape.slice(0, merged)), ...table.shape.slice(merged)]), places };
}

export const INDEXING: Operators = {
  Gather(node) {
    const axis = node.int('axis', 0);
    return kernel([TENSOR, SHAPED], (table, indices) =>
      indices instanceof Sizes && indices.isScalar
        ? call('slice', table, [
            ...table.shape.slice(0, axisOf(axis, table.ndim)).map((size) => [0, size, 1]),
            indices.values[0],
          ])
        : call('take', table, toTensor(indices), axis),
    );
  },
  GatherElements(node) {
    const axis = node.int('axis', 0);
    return kernel([TENSOR, TENSOR], (table, indices) => reachedBy(table, indices, axis).takeAlongAxis(indices, axis));
  },
  GatherND(node) {
    const batchAxes = node.int('batch_dims', 0);
    if (batchAxes < 0) malformed('batch_dims is negative');
    return kernel([TENSOR, TENSOR], (table, indices) => {
      const { rows, places } = rowsAt(table, indices, batchAxes);
      return rows.take(places, 0);
    });
  },
  Compress(node) {
    const axis = node.has('axis') ? node.int('axis') : undefined;
    return kernel([TENSOR, HOST_TENSOR], (x, condition) =>
      x.take(here(condition.flatten().nonzero()[0] as Tensor), axis),
    );
  },
  NonZero: () =>
    kernel(
      [TENSOR],
      (x) =>
        x.ndim > 0 ? stack(x.nonzero()).astype('int64') : zeros([0, x.countNonzero().item()], { dtype: 'int64' }),
      ON_HOST,
    ),
  ReverseSequence(node) {
    const [batchAxis, timeAxis] = [node.choice('batch_axis', [1, 0]), node.choice('time_axis', [0, 1])];
    return kernel([TENSOR, TENSOR], (x, given) => {
      const [times, lengths] = [along(positions(dim(x, timeAxis)), timeAxis, x.ndim), along(given, batchAxis, x.ndim)];
      return x.takeAlongAxis(where(times.lt(lengths), lengths.sub(times).sub(1), times), timeAxis);
    });
  },
};
