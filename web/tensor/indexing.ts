import { dtypeCode, type DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { SortingMethods } from './sorting.js';
import type { Tensor } from './tensor.js';
import type { Indices, Mask, Operand, Promoted } from './types.js';

/**
 * Gathering and scattering by index or mask. An index that is out of range is an `INDEX` error, and a write that
 * fails changes nothing. With a null axis, indices count through the flattened tensor.
 */
export abstract class IndexingMethods<out D extends DType> extends SortingMethods<D> {
  /** The entries of an axis, which the axes of `indices` replace. Without an axis, elements of the flattened tensor. */
  take(indices: Indices, axis?: number | null): Tensor<D> {
    return call('take', this, indices, axis);
  }

  /**
   * An element for each index: along axis 1, `result[i, j] = this[i, indices[i, j]]`. The indices have this tensor's
   * rank, as those of `argsort` and `topk` do, and the other axes broadcast.
   */
  takeAlongAxis(indices: Indices, axis: number | null = -1): Tensor<D> {
    return call('takeAlongAxis', this, indices, axis);
  }

  /** Writes values, broadcast, where `take` would read. Where an index repeats, the last wins. Returns this tensor. */
  put(indices: Indices, values: Operand, axis?: number | null): this {
    call('put', this, indices, values, axis);
    return this;
  }

  /** Like `put`, but writes where `takeAlongAxis` would read. */
  putAlongAxis(indices: Indices, values: Operand, axis: number | null = -1): this {
    call('putAlongAxis', this, indices, values, axis);
    return this;
  }

  /** A copy with values, broadcast, added where `take` would read. Where an index repeats, all its values count. */
  indexAdd<O extends Operand>(indices: Indices, values: O, axis?: number | null): Tensor<Promoted<D, O>> {
    return call('indexAdd', this, indices, values, axis);
  }

  /** Like `indexAdd`, but adds where `takeAlongAxis` would read. */
  scatterAdd<O extends Operand>(indices: Indices, values: O, axis: number | null = -1): Tensor<Promoted<D, O>> {
    return call('scatterAdd', this, indices, values, axis);
  }

  /** NumPy's `x[mask]`: the entries where the mask is true. It has the shape of the leading axes, which become one. */
  maskedSelect(mask: Mask): Tensor<D> {
    return call('maskedSelect', this, mask);
  }

  /** NumPy's `x[mask] = values`: writes values, broadcast, where `maskedSelect` would read. Returns this tensor. */
  maskedAssign(mask: Mask, values: Operand): this {
    call('maskedAssign', this, mask, values);
    return this;
  }

  /** A copy with `value` wherever the mask, which broadcasts to this tensor's shape, is true. */
  maskedFill(mask: Mask, value: Operand): Tensor<D> {
    return call('maskedFill', this, mask, value);
  }

  /** For a tensor of indices: a new last axis of `classes` entries, with a one at each index. By default float32. */
  oneHot<To extends DType = 'float32'>(classes: number, options?: { dtype?: To }): Tensor<NoInfer<To>> {
    const { dtype = 'float32' } = checkOptions('oneHot', options, ['dtype']);
    return call('oneHot', this, classes, dtypeCode('oneHot', dtype));
  }
}
