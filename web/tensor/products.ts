import type { DType } from '../dtype.js';
import { fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { call, callAs, callWithOut } from '../runtime/call.js';
import { ShapingMethods } from './shaping.js';
import type { Tensor } from './tensor.js';
import type { Axes, Operand, OutOptions, Promoted, SumOf } from './types.js';

/** Matrix and tensor products. */
export abstract class ProductMethods<out D extends DType> extends ShapingMethods<D> {
  /** The matrix product over the last two axes. Leading axes broadcast, and a vector counts as a row or a column. */
  matmul<O extends Tensor>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('matmul', options, this, other);
  }

  /** The sum of products over this tensor's last axis and the other's last but one, or its only one. */
  dot<O extends Operand>(other: O): Tensor<Promoted<D, O>> {
    return call('dot', this, other);
  }

  /** The matrix of every product of an element of this tensor and one of the other. */
  outer<O extends Tensor>(other: O): Tensor<Promoted<D, O>> {
    return call('outer', this, other);
  }

  /** The dot products of the vectors along an axis. The other axes broadcast. */
  vecdot<O extends Tensor>(other: O, axis = -1): Tensor<Promoted<D, O>> {
    return call('vecdot', this, other, axis);
  }

  /**
   * The sum of products over pairs of axes: `[mine, theirs]`, or a number of this tensor's last and the other's first.
   * The result has this tensor's other axes, and then the other's.
   */
  tensordot<O extends Tensor>(other: O, axes: number | readonly [Axes, Axes] = 2): Tensor<Promoted<D, O>> {
    const pair: unknown = axes;
    if (!Array.isArray(pair)) return callAs('tensordot', 'tensordotEnds', this, other, axes);
    if (pair.length !== 2) fail('ARGUMENT', 'tensordot', 'axes must be a number, or a pair with axes for each tensor');
    return call('tensordot', this, other, pair[0], pair[1]);
  }

  /** The sum of the diagonal `offset` above the main one of `axis1` (0) and `axis2` (1). */
  trace(offset = 0, options?: { axis1?: number; axis2?: number }): Tensor<SumOf[D]> {
    const { axis1 = 0, axis2 = 1 } = checkOptions('trace', options, ['axis1', 'axis2']);
    return call('trace', this, offset, axis1, axis2);
  }
}
