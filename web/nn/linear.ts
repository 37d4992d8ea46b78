import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf } from '../tensor/types.js';
import type { PackedWeight } from './pack.js';

/** An activation that a layer can apply while its sums are still in cache, with PyTorch's default parameters. */
export type Activation =
  'relu' | 'gelu' | 'geluTanh' | 'silu' | 'sigmoid' | 'tanh' | 'hardswish' | 'elu' | 'leakyRelu' | 'softplus';

/** The layer gives `activation(sums + bias + residual)`. */
export interface FusedOptions {
  activation?: Activation | null;
  /** A tensor that broadcasts to the result's shape. */
  residual?: Tensor | null;
}

/** `x` times the transpose of a weight of shape `[out, in]`, along the last axis, plus a bias of shape `[out]`. */
export function linear<D extends DType>(
  x: Tensor<D>,
  weight: Tensor | PackedWeight,
  bias?: Tensor | null,
  options?: FusedOptions,
): Tensor<FloatOf[D]> {
  const { activation, residual } = checkOptions('linear', options, ['activation', 'residual']);
  return call('linear', x, weight, bias, residual, activation);
}
