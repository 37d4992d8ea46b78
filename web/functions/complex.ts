import { call } from '../runtime/call.js';
import type { DType } from '../dtype.js';
import { refuseTrailingOptions } from '../options.js';
import type { Tensor } from '../tensor/tensor.js';
import type { ComplexOf, Operand, Promoted } from '../tensor/types.js';

/** The numbers `re + im * i`, from real parts that broadcast. They are complex128 if a part is float64. */
export function complex<D extends DType, O extends Operand>(re: Tensor<D>, im: O): Tensor<ComplexOf[Promoted<D, O>]>;
/** The same, with one real part for all. */
export function complex<D extends DType = 'float32'>(re: number, im: Tensor<D> | number): Tensor<ComplexOf[D]>;
/** The same, for any operands. */
export function complex(re: Operand, im: Operand): Tensor<ComplexOf[DType]>;
export function complex(re: Operand, im: Operand): Tensor {
  // eslint-disable-next-line prefer-rest-params -- A rest parameter would let options compile.
  refuseTrailingOptions('complex', arguments);
  return call('complex', re, im);
}
