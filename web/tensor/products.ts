import type { DType } from '../dtype.js';
import { callWithOut } from '../runtime/call.js';
import { ShapingMethods } from './shaping.js';
import type { Tensor } from './tensor.js';
import type { OutOptions, Promoted } from './types.js';

/** Matrix and tensor products. */
export abstract class ProductMethods<out D extends DType> extends ShapingMethods<D> {
  /** The matrix product over the last two axes. Leading axes broadcast, and a vector counts as a row or a column. */
  matmul<O extends Tensor>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('matmul', options, this, other);
  }
}
