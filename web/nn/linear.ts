import type { DType } from '../dtype.js';
import type { ACTIVATIONS } from '../generated/constants.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Weighted } from '../tensor/types.js';
import type { PackedWeight } from './pack.js';

/** An activation that a layer can apply while its sums are still in cache, with PyTorch's default parameters. */
export type Activation = (typeof ACTIVATIONS)[number];

/** The layer gives `activation(sums + bias + residual)`. */
export interface FusedOptions {
  activation?: Activation | null;
  /** A tensor that broadcasts to the result's shape. */
  residual?: Tensor | null;
}

/**
 * `x` times the transpose of a weight of shape `[out, in]`, along the last axis, plus a bias of shape `[out]`. The
 * result has the dtype that `x`, the weight, the bias and the residual promote to. A quantised weight takes no part in that.
 */
export function linear<D extends DType, W extends DType = DType>(
  x: Tensor<D>,
  weight: Tensor<W> | PackedWeight,
  bias?: Tensor | null,
  options?: FusedOptions,
): Tensor<Weighted<D, W>> {
  const { activation, residual } = checkOptions('linear', options, ['activation', 'residual']);
  return call('linear', x, weight, bias, residual, activation);
}
