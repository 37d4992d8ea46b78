import type { DType } from '../dtype.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Operand } from '../tensor/types.js';

/**
 * A sum of products in NumPy's notation, such as `'bij,bjk->bik'`, `'...ii->...i'` or `'ij,jk,kl'`. Operands are
 * multiplied in pairs with `matmul`, in the cheapest order. Of more than eight, the cheapest pair goes first.
 */
export function einsum<D extends DType>(subscripts: string, ...operands: Tensor<D>[]): Tensor<D>;
/** The same, for scalars or tensors of several dtypes. */
export function einsum(subscripts: string, ...operands: Operand[]): Tensor;
export function einsum(subscripts: string, ...operands: Operand[]): Tensor {
  return call('einsum', subscripts, operands);
}
