// What crosses to and from C++. bindings/signatures/types.h maps each C++ type to one of these.
import type { PackedWeight } from '../tensor/packed-weight.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Scalar, ValueList } from '../tensor/types.js';
import type { Bytes } from './frame.js';

/** @internal */
export type { DTypeCode } from '../dtype.js';
/** @internal */
export type { Scalar, Tensor };
/** @internal An array or a typed array, and not a string. */
export type List<T> = ArrayLike<T> & object;
/** @internal */
export type Numeric = number | bigint;
/** @internal */
export type Dims = Numeric | List<Numeric>;
/** @internal */
export type Text = string | Bytes;
/** @internal */
export type Element = Scalar | Bytes;
/** @internal Where C++ needs a tensor, it makes one of a scalar or a list. */
export type Operand = Tensor | Element | ValueList;
/** @internal */
export type Indices = Tensor | Dims | boolean | List<boolean>;
/** @internal */
export type Weight = PackedWeight;
