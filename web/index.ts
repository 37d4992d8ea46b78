/**
 * Tensors, their ops and their files.
 * @module flattensor
 */
export { dtypeFromTorch, dtypeInfo, type DType, type DTypeInfo, type FloatDType, type IntegerDType } from './dtype.js';
export { TensorError, type TensorErrorCode } from './errors.js';
export { broadcastArrays, broadcastShapes, resultType, where } from './functions/broadcast.js';
export {
  arange,
  empty,
  emptyLike,
  eye,
  full,
  fullLike,
  linspace,
  ones,
  onesLike,
  zeros,
  zerosLike,
  type CreateOptions,
  type EyeOptions,
} from './functions/create.js';
export { fromBytes, tensor, type TensorOptions, type Values } from './functions/from-values.js';
export { tidy } from './runtime/handle.js';
export { init, memory, type InitOptions, type MemoryInfo, type RuntimeInfo } from './runtime/init.js';
export type { CloseOptions } from './tensor/binary.js';
export type { SliceItem } from './tensor/slice.js';
export { Tensor } from './tensor/tensor.js';
export type { Axes, Nested, Operand, OutOptions, Scalar, Shape } from './tensor/types.js';
export type { TypedArray } from './typed-arrays.js';

export * from './autograd/index.js';
export * from './functions/ops.js';
export * from './io/index.js';
