import type { DType, FloatDType } from '../dtype.js';
import { makeOpaque } from '../opaque.js';
import { checkChoice, checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { adoptSnapshot, Handle } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';

/**
 * A snapshot of a weight in the kernels' own layout, which `linear` and the convolutions take in its place.
 * Like a tensor, it is freed by `dispose()`, `using` or `tidy()`.
 */
export class PackedWeight extends Handle {
  /** The shape of the weight that was packed. */
  declare readonly shape: readonly number[];
  /** How the values are stored. */
  declare readonly dtype: FloatDType | 'int8';
  /** The memory that the snapshot takes. */
  declare readonly byteLength: number;

  /** @internal */
  get [Symbol.toStringTag](): string {
    return 'PackedWeight';
  }
}

/**
 * Prepares a weight for repeated use. Later changes to the weight do not reach the snapshot, so the
 * weight can be disposed. `dtype: 'int8'` quantises each output's weights, and makes the layer quantise its input.
 */
export function pack(weight: Tensor, options?: { dtype?: 'int8' | undefined }): PackedWeight {
  const { dtype } = checkOptions('pack', options, ['dtype']);
  if (dtype !== undefined) checkChoice<DType>('pack', 'dtype', dtype, ['int8']);
  const snapshot = call('pack', weight, dtype === 'int8');
  const description = { shape: weight.shape, dtype: dtype ?? weight.dtype, byteLength: snapshot.byteLength };
  const packed = Object.assign(adoptSnapshot(PackedWeight, snapshot), description);
  makeOpaque(packed, 'save the weight that it was packed from');
  return packed;
}
