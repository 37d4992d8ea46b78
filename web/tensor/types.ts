// The types of ops' arguments and results. Result dtypes are tables, not conditional types, so that
// a Tensor<'float32'> is assignable to a Tensor.
import type { Complex } from '../complex.js';
import type { ComplexDType, DType, FloatDType, IntegerDType, RealOf } from '../dtype.js';
import type { Depths, InferredDType } from '../functions/from-values.js';
import type { TypedArray } from '../typed-arrays.js';
import type { Tensor } from './tensor.js';

type InexactDType = FloatDType | ComplexDType;

/** One value. Strings serve string tensors only. */
export type Scalar = number | bigint | boolean | string | Complex;
/** A typed array, which has its own dtype, or scalars in nested arrays, which promote as a scalar does. */
export type ValueList = TypedArray | readonly (Scalar | ValueList)[];
/** Wherever a tensor is taken, so is a scalar or a list. */
export type Operand = Tensor | Scalar | ValueList;
/** The size of each axis. One number stands for a vector of that size. */
export type Shape = number | readonly number[];
/** One axis or several. Negative ones count from the end. */
export type Axes = number | readonly number[];
/** Integers: a tensor of any integer dtype, one number, or a flat list. Negative indices count from the end. */
export type Indices = Tensor | number | bigint | ArrayLike<number | bigint>;
/** A bool tensor, or a flat list of booleans. */
export type Mask = Tensor | boolean | readonly boolean[];
/** Values in arrays nested to any depth. */
export type Nested<T> = T | Nested<T>[];

/** Values in arrays nested to each depth. */
export interface NestedTo<T> {
  0: T;
  1: T[];
  2: T[][];
  3: T[][][];
  4: T[][][][];
  [ndim: number]: Nested<T>;
}

/** The option that element-wise ops, reductions and `matmul` share. */
export interface OutOptions {
  /** A tensor of the result's shape to write into and return. It may overlap an input. */
  out?: Tensor;
}

/** The JavaScript type of an element of each dtype. */
export type ElementOf = {
  [D in DType]: D extends 'bool'
    ? boolean
    : D extends 'string'
      ? string
      : D extends 'int64' | 'uint64'
        ? bigint
        : D extends ComplexDType
          ? Complex
          : number;
};

/** The result on each dtype of a float op that keeps complex numbers. */
export type InexactOf = { [D in DType]: D extends InexactDType ? D : 'float32' };

/** The result on each dtype of any other float op, which is always real. */
export type FloatOf = { [D in DType]: RealOf[InexactOf[D]] };

/** The complex dtype that holds each dtype. */
export type ComplexOf = { [D in DType]: D extends 'float64' | 'complex128' ? 'complex128' : 'complex64' };

/** The result of `mean` on each dtype. float32 would merge neighbouring 32-bit integers. */
export type PreciseFloatOf = { [D in DType]: D extends `${'u' | ''}int${32 | 64}` ? 'float64' : InexactOf[D] };

/** The same for results that are always real, such as a median or singular values. */
export type PreciseRealOf = { [D in DType]: RealOf[PreciseFloatOf[D]] };

/** The result of `interpolate` and of maximum pooling on each dtype. */
export type ResizedOf = { [D in DType]: D extends 'uint8' ? D : FloatOf[D] };

/** The result of `sum`, `prod` and `cumsum` on each dtype. */
export type SumOf = { [D in DType]: D extends InexactDType ? D : D extends `uint${string}` ? 'uint64' : 'int64' };

type ScalarKind = 'number' | 'bigint' | 'boolean' | 'complex';

/** An operand's dtype, or the kind of scalar that it is or holds. */
export type KindOf<O> = O extends { readonly dtype: infer D extends DType }
  ? D
  : O extends TypedArray
    ? InferredDType<O>
    : O extends Depths<number>
      ? 'number'
      : O extends Depths<bigint>
        ? 'bigint'
        : O extends Depths<boolean>
          ? 'boolean'
          : O extends Depths<Complex | number>
            ? 'complex'
            : O extends Depths<string>
              ? 'string'
              : ScalarKind;

type WithScalar<A extends DType, B> = B extends 'complex'
  ? ComplexOf[A]
  : B extends 'number'
    ? A extends InexactDType
      ? A
      : Exclude<A, 'bool'> | 'float32'
    : [A, B] extends ['bool', 'bigint']
      ? 'int64'
      : A;

type WithTensor<A extends DType, B extends DType> = A extends B | 'bool'
  ? B
  : B extends 'bool'
    ? A
    : [Extract<A | B, ComplexDType>] extends [never]
      ? WithRealTensor<A, B>
      : 'complex128' extends ComplexOf[A | B]
        ? 'complex128'
        : 'complex64';

type WithRealTensor<A extends DType, B extends DType> = [A, B] extends [FloatDType, FloatDType]
  ? 'float64' extends A | B
    ? 'float64'
    : 'float32'
  : [A, B] extends [IntegerDType, IntegerDType]
    ? IntegerDType
    : Extract<A | B, FloatDType>;

type PromotionTable = {
  [B in DType | ScalarKind]: { [A in DType]: B extends DType ? WithTensor<A, B> : WithScalar<A, B> };
};

/** The dtype that a tensor of dtype `D` and the operand `O` promote to. */
export type Promoted<D extends DType, O> = PromotionTable[KindOf<O>][D];

/** The result of a layer with a weight of dtype `W`. One whose dtype is not known is taken to match the input. */
export type Weighted<D extends DType, W extends DType> = FloatOf[DType extends W ? D : PromotionTable[W][D]];
