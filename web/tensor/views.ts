import type { DType } from '../dtype.js';
import { fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { call, callAs } from '../runtime/call.js';
import { ProtocolMethods } from './protocols.js';
import { encodeSliceItem, type SliceItem } from './slice.js';
import type { Tensor } from './tensor.js';
import type { Axes, Shape } from './types.js';

/** @internal PyTorch's `reshape(-1, 3)` must not pass for `reshape(-1)`. */
export function requireOneList(op: string, argumentCount: number): void {
  if (argumentCount > 1) fail('ARGUMENT', op, `takes one argument; put several numbers in an array: ${op}([a, b])`);
}

/** Ops that share their input's storage, and take constant time. */
export abstract class ViewMethods<out D extends DType> extends ProtocolMethods<D> {
  /** The same elements in another shape, of which one size may be -1. Copies only if no view can express it. */
  reshape(shape: Shape): Tensor<D> {
    requireOneList('reshape', arguments.length);
    return call('reshape', this, shape);
  }

  /** The elements as a vector, in row-major order. Copies only if no view can express it. */
  flatten(): Tensor<D> {
    return callAs('flatten', 'reshape', this, -1);
  }

  /** A view with the axes in the order given, or reversed. */
  transpose(axes?: readonly number[]): Tensor<D> {
    return call('transpose', this, axes);
  }

  /** A view with the axes reversed. Like any tensor, it is disposed on its own. */
  get T(): Tensor<D> {
    return call('transpose', this);
  }

  /** A view with the last two axes swapped: the transpose of each matrix in a batch. */
  matrixTranspose(): Tensor<D> {
    return callAs('matrixTranspose', 'swapaxes', this, -1, -2);
  }

  /** A view with two axes swapped. */
  swapaxes(first: number, second: number): Tensor<D> {
    return call('swapaxes', this, first, second);
  }

  /** A view with some axes moved to new places, and the rest in their old order. */
  moveaxis(source: Axes, destination: Axes): Tensor<D> {
    return call('moveaxis', this, source, destination);
  }

  /** A view of part of the tensor, by NumPy's rules: `x.slice(0, '1:5', '::-1', '...', null)`. */
  slice(...items: SliceItem[]): Tensor<D> {
    return call('slice', this, items.map(encodeSliceItem));
  }

  /** A view without the given axes, which must have size 1; by default without all that have. */
  squeeze(axis?: Axes | null): Tensor<D> {
    requireOneList('squeeze', arguments.length);
    return call('squeeze', this, axis);
  }

  /** A view with new axes of size 1 at these places. */
  expandDims(axis: Axes = 0): Tensor<D> {
    return call('expandDims', this, axis);
  }

  /** A view with the given axes, by default all, running backwards. */
  flip(axis?: Axes | null): Tensor<D> {
    requireOneList('flip', arguments.length);
    return call('flip', this, axis);
  }

  /** A read-only view that repeats this tensor to fill a shape. */
  broadcastTo(shape: Shape): Tensor<D> {
    return call('broadcastTo', this, shape);
  }

  /** A view with any strides, starting `offset` elements after this tensor's first. It must stay within the storage. */
  asStrided(shape: readonly number[], strides: readonly number[], offset = 0): Tensor<D> {
    return call('asStrided', this, shape, strides, offset);
  }

  /** A view that refuses writes, as do all views of it. */
  asReadOnly(): Tensor<D> {
    return call('asReadOnly', this);
  }

  /** A view of the diagonal `offset` above the main one of `axis1` (0) and `axis2` (1), as a new last axis. */
  diagonal(offset = 0, options?: { axis1?: number; axis2?: number }): Tensor<D> {
    const { axis1 = 0, axis2 = 1 } = checkOptions('diagonal', options, ['axis1', 'axis2']);
    return call('diagonal', this, offset, axis1, axis2);
  }

  /** A view of the windows of `size` along an axis, `step` apart. A new last axis runs through each window. */
  unfold(axis: number, size: number, step = 1): Tensor<D> {
    return call('unfold', this, axis, size, step);
  }

  /** Views of the parts of an axis: a number of equal ones, or those between the indices in a list. */
  split(sections: number | readonly number[], axis = 0): Tensor<D>[] {
    return callAs('split', typeof sections === 'object' ? 'splitAt' : 'split', this, sections, axis);
  }

  /** A view of each entry along an axis. */
  unstack(axis = 0): Tensor<D>[] {
    return call('unstack', this, axis);
  }
}
