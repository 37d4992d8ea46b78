import type { DType, FloatDType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { PackedWeight } from '../tensor/packed-weight.js';
import type { Tensor } from '../tensor/tensor.js';

/**
 * The rows of `weight`, `[count, depth]`, that integer `indices` name, in shape `[...indices.shape, depth]`.
 * A negative index is an error, as in PyTorch. Row `paddingIdx` gets no gradient. A quantised weight gives float32.
 */
export function embedding<D extends DType = FloatDType>(
  indices: Tensor | number | readonly number[],
  weight: Tensor<D> | PackedWeight,
  options?: { paddingIdx?: number },
): Tensor<D> {
  return call('embedding', indices, weight, checkOptions('embedding', options, ['paddingIdx']).paddingIdx);
}
