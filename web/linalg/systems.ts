// Brings the two sides of `a x = b` to the one batch shape that the kernels need.
import { fail } from '../errors.js';
import { broadcastShapes } from '../functions/broadcast.js';
import { countOf, showShape } from '../shapes.js';
import { sizeAlong } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import { batchOf, columnsOf, rowsOf } from './operands.js';

/** `a x = b` with equal batch shapes. */
export interface System {
  a: Tensor;
  b: Tensor;
  /** Takes a result with the columns of this `b` back to the batch shape and the columns of the given one. */
  restore: (x: Tensor) => Tensor;
}

export function checkSides(op: string, a: Tensor, b: Tensor): void {
  if (b.ndim > 0 && sizeAlong(b, b.ndim === 1 ? 0 : -2) === rowsOf(a)) return;
  const wanted = `[${rowsOf(a)}] or [..., ${rowsOf(a)}, columns]`;
  fail('SHAPE', op, `for a of shape ${showShape(a.shape)}, b must have shape ${wanted}; got ${showShape(b.shape)}`);
}

const unchanged = (x: Tensor): Tensor => x;

const haveOneBatch = (a: Tensor, b: Tensor): boolean =>
  a.ndim === b.ndim && a.shape.every((size, axis) => axis >= a.ndim - 2 || size === b.shape[axis]);

/**
 * A vector becomes one column. Batch axes along which `a` would repeat join the columns of `b`, so that each matrix is
 * factored once.
 */
export function systemOf(a: Tensor, given: Tensor): System {
  const b = given.ndim === 1 ? given.expandDims(1) : given;
  if ((a.ndim === 2 && given.ndim <= 2) || haveOneBatch(a, b)) return { a, b, restore: unchanged };
  const batch = broadcastShapes(batchOf(a), batchOf(b));
  const own = [...new Array<number>(batch.length + 2 - a.ndim).fill(1), ...batchOf(a)];
  const folded = [...batch.keys()].filter((axis) => own[axis] === 1);
  const places = folded.map((_, index) => index - folded.length - 1);
  const kept = batch.filter((_, axis) => own[axis] !== 1);
  const columns = [...batch.filter((_, axis) => own[axis] === 1), columnsOf(b)];
  return {
    a: a.reshape([...kept, rowsOf(a), columnsOf(a)]),
    b: b
      .broadcastTo([...batch, rowsOf(b), columnsOf(b)])
      .moveaxis(folded, places)
      .reshape([...kept, rowsOf(b), countOf(columns)]),
    restore: (x) =>
      x
        .reshape([...kept, rowsOf(x), ...columns])
        .moveaxis(places, folded)
        .contiguous(),
  };
}
