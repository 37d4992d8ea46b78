import type { FloatDType } from '../dtype.js';
import { QUANTIZED_ENCODINGS, TAG_WEIGHT } from '../generated/constants.js';
import { makeOpaque } from '../opaque.js';
import { checkChoice, checkOptions } from '../options.js';
import { call, wrapResultsIn } from '../runtime/call.js';
import { Handle } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';

type Quantized = (typeof QUANTIZED_ENCODINGS)[number];

/**
 * A snapshot of a weight in the kernels' own layout, which `linear` and the convolutions take in its place.
 * Like a tensor, it is freed by `dispose()`, `using` or `tidy()`.
 */
export class PackedWeight extends Handle {
  /** The shape of the weight that was packed. */
  declare readonly shape: readonly number[];
  /** How the values are stored. */
  declare readonly dtype: FloatDType | Quantized;
  /** The memory that the snapshot takes. */
  declare readonly byteLength: number;

  /** @internal */
  get [Symbol.toStringTag](): string {
    return 'PackedWeight';
  }
}

wrapResultsIn(TAG_WEIGHT, PackedWeight);

/**
 * Prepares a weight for repeated use. Later changes to the weight do not reach the snapshot, so the
 * weight can be disposed. `dtype: 'int8'` quantises each output's weights, and makes the layer quantise its input.
 */
export function pack(weight: Tensor, options?: { dtype?: Quantized | undefined }): PackedWeight {
  const { dtype } = checkOptions('pack', options, ['dtype']);
  if (dtype !== undefined) checkChoice('pack', 'dtype', dtype, QUANTIZED_ENCODINGS);
  const packed = call('pack', weight, dtype);
  Object.assign(packed, {
    shape: Object.freeze(call('weightShape', packed)),
    dtype: call('weightEncoding', packed),
    byteLength: call('weightBytes', packed),
  });
  makeOpaque(packed, 'save the weight that it was packed from');
  return packed;
}
