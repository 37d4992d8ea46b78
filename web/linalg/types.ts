// The dtypes of results, as tables for the reason that tensor/types.ts gives.
import type { Complex } from '../complex.js';
import type { ComplexDType, DType } from '../dtype.js';
import type { Tensor } from '../tensor/tensor.js';
import type { ComplexOf, PreciseFloatOf, Promoted, ValueList } from '../tensor/types.js';
import type { TypedArray } from '../typed-arrays.js';

/** Numbers in arrays are read in full precision, and leave the width of the result to the tensors beside it. */
export type TensorOrList = Tensor | ValueList;

/** The dtype of the results of `eig`. */
export type EigenOf = { [D in DType]: ComplexOf[PreciseFloatOf[D]] };

/** The dtype of 64-bit floats that holds each dtype. */
export type DoubleOf = { [D in DType]: D extends ComplexDType ? 'complex128' : 'float64' };

type ComplexValues = Complex | readonly Complex[] | readonly (readonly Complex[])[];

/** The dtype of a result from a tensor of dtype `D` and a second operand `O`. */
export type Joined<D extends DType, O> = O extends Tensor | TypedArray
  ? Promoted<D, O>
  : O extends ComplexValues
    ? ComplexOf[D]
    : D;
