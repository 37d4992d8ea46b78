// Determinants.
import { isComplex, type DType } from '../dtype.js';
import { refuseOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { runAs } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { PreciseFloatOf, PreciseRealOf } from '../tensor/types.js';
import { checkSquare, inWorkingDtype, rounded } from './operands.js';
import { detGradient, logabsdetGradient, signGradient } from './rules/determinants.js';
import { withRule } from './rules/record.js';

/** What {@link slogdet} gives. The determinant is `sign * exp(logabsdet)`. */
export interface SlogdetResult<D extends DType = DType> {
  /** Of magnitude 1, or 0 for a singular matrix. */
  sign: Tensor<PreciseFloatOf[D]>;
  /** `-Infinity` for a singular matrix. */
  logabsdet: Tensor<PreciseRealOf[D]>;
}

/** The determinant of each matrix. */
export function det<D extends DType>(a: Tensor<D>): Tensor<PreciseFloatOf[D]>;
export function det(a: Tensor, options?: unknown): Tensor {
  refuseOptions('det', options);
  checkSquare('det', a);
  return runAs('det', () => {
    const input = inWorkingDtype(a);
    const result: Tensor = call('_det', input);
    return rounded(withRule('det', result, [input], [result], detGradient), a);
  });
}

/** The sign of each determinant and the logarithm of its magnitude, which stay in range where {@link det} does not. */
export function slogdet<D extends DType>(a: Tensor<D>): SlogdetResult<D>;
export function slogdet(a: Tensor, options?: unknown): SlogdetResult {
  const op = 'slogdet';
  refuseOptions(op, options);
  checkSquare(op, a);
  return runAs(op, () => {
    const input = inWorkingDtype(a);
    const [sign, logabsdet]: [Tensor, Tensor] = call('_slogdet', input);
    if (isComplex(a.dtype)) withRule(op, sign, [input], [sign], signGradient);
    withRule(op, logabsdet, [input], [], logabsdetGradient);
    return { sign: rounded(sign, a), logabsdet: rounded(logabsdet, a) };
  });
}
