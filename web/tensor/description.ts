// What a tensor knows of its C++ side.
import type { DType } from '../dtype.js';
import { runtime, type Runtime } from '../runtime/native.js';
import type { DataOf } from '../typed-arrays.js';

/** @internal Each part is read from C++ when it is first wanted. */
export interface Description {
  dtype: DType | undefined;
  shape: readonly number[] | undefined;
  strides: readonly number[] | undefined;
  data: DataOf[DType] | undefined;
}

/** @internal Embind's class, whose functions take a tensor's address. */
export const native = (): Runtime['module']['Tensor'] => runtime('Tensor').module.Tensor;

/** @internal */
export function perAxis(address: number, field: 'dim' | 'stride'): readonly number[] {
  const described = native();
  const values: number[] = [];
  for (let axis = 0, count = described.rank(address); axis < count; ++axis)
    values.push(described[field](address, axis));
  return Object.freeze(values);
}
