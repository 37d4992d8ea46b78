import type { DType } from '../dtype.js';
import { withRandomKey, type Rng } from '../functions/rng.js';
import { checkFlag, checkOptions, checkRange } from '../options.js';
import { call, callAs } from '../runtime/call.js';
import { addressOf } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';

/** The options of {@link dropout}. */
export interface DropoutOptions {
  /** The default is true. Without it, nothing is dropped. */
  training?: boolean;
  /** Makes the choice of elements repeatable. */
  rng?: Rng;
}

/** @internal Checks the probability and the flag, and tells whether anything is to be dropped. */
export function drops(op: string, name: string, p: number, training: boolean): boolean {
  checkRange(op, name, p, 1);
  return checkFlag(op, 'training', training) && p > 0;
}

/** Zeroes each element with probability `p`, and scales the rest by `1 / (1 - p)`. */
export function dropout<D extends DType>(x: Tensor<D>, p = 0.5, options?: DropoutOptions): Tensor<D> {
  const op = 'dropout';
  const { training = true, rng } = checkOptions(op, options, ['training', 'rng']);
  addressOf(op, x);
  return drops(op, 'p', p, training)
    ? withRandomKey(op, rng, (key) => call(op, key, x, p))
    : callAs(op, 'contiguous', x);
}
