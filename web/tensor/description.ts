// What a tensor knows of its C++ side.
import type { DType } from '../dtype.js';
import type { Tensor as NativeTensor } from '../generated/module.js';
import { runtime } from '../runtime/native.js';
import type { DataOf } from '../typed-arrays.js';

/** @internal What never changes about a tensor. Each part is read from C++ when it is first wanted. */
export interface Description {
  /** Embind's view of the C++ tensor. It owns nothing. */
  native: NativeTensor;
  dtype?: DType;
  shape?: readonly number[];
  strides?: readonly number[];
  data?: DataOf[DType];
}

/** @internal */
export const describeAt = (op: string, address: number): Description => ({
  native: runtime(op).module.Tensor.at(address),
});

/** @internal */
export function perAxis(native: NativeTensor, field: 'dim' | 'stride'): readonly number[] {
  const values: number[] = [];
  for (let axis = 0, rank = native.rank(); axis < rank; ++axis) values.push(native[field](axis));
  return Object.freeze(values);
}
