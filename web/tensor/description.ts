// What a tensor knows of its C++ side.
import type { DType } from '../dtype.js';
import { runtime, type NativeTensor } from '../runtime/native.js';
import type { DataOf } from '../typed-arrays.js';

/** What never changes about a tensor. Each part is read from C++ when it is first wanted. */
export interface Description {
  native: NativeTensor;
  dtype?: DType;
  shape?: readonly number[];
  strides?: readonly number[];
  data?: DataOf[DType];
}

export const describeAt = (op: string, address: number): Description => ({
  native: runtime(op).module.Tensor.at(address),
});

export function perAxis(native: NativeTensor, field: 'dim' | 'stride'): readonly number[] {
  const values: number[] = [];
  for (let axis = 0, rank = native.rank(); axis < rank; ++axis) values.push(native[field](axis));
  return Object.freeze(values);
}
