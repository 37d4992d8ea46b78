import { OWN_ENCODINGS } from '../generated/constants.js';
import { checkChoice, checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { described, type PackedWeight, type QuantizedDType } from '../tensor/packed-weight.js';
import type { Tensor } from '../tensor/tensor.js';

export { PackedWeight, type QuantizedDType, type QuantizedEncoding } from '../tensor/packed-weight.js';

/** The options of {@link pack}. */
export interface PackOptions {
  /** Quantises the weights, and makes the layer quantise its input. By default they keep their precision. */
  dtype?: QuantizedDType | undefined;
  /** How many weights share a scale: a multiple of 16. By default 32 for int4, and up to 128 for an int8 matrix. */
  blockSize?: number | undefined;
}

/** Prepares a weight for repeated use. Later changes to the weight do not reach the snapshot, so it can be disposed. */
export function pack(weight: Tensor, options?: PackOptions): PackedWeight {
  const { dtype, blockSize } = checkOptions('pack', options, ['dtype', 'blockSize']);
  if (dtype !== undefined) checkChoice('pack', 'dtype', dtype, OWN_ENCODINGS);
  return described(call('pack', weight, dtype, blockSize));
}
