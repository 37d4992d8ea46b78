import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { callInto, callWithOut } from '../runtime/call.js';
import type { Tensor } from './tensor.js';
import type { FloatOf, OutOptions } from './types.js';
import { ViewMethods } from './views.js';

/** Element-wise ops on one tensor. */
export abstract class UnaryMethods<out D extends DType> extends ViewMethods<D> {
  /** The negation. */
  neg(options?: OutOptions): Tensor<D> {
    return callWithOut('neg', options, this);
  }

  /** A copy of a numeric tensor: unary plus. */
  positive(options?: OutOptions): Tensor<D> {
    return callWithOut('positive', options, this);
  }

  /** The absolute value. */
  abs(options?: OutOptions): Tensor<D> {
    return callWithOut('abs', options, this);
  }

  /** -1, 0 or 1; NaN stays NaN. */
  sign(options?: OutOptions): Tensor<D> {
    return callWithOut('sign', options, this);
  }

  /** x * x. */
  square(options?: OutOptions): Tensor<D> {
    return callWithOut('square', options, this);
  }

  /** 1 / x. */
  reciprocal(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('reciprocal', options, this);
  }

  /** The square root. */
  sqrt(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('sqrt', options, this);
  }

  /** 1 / sqrt(x). */
  rsqrt(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('rsqrt', options, this);
  }

  /** Rounds down. */
  floor(options?: OutOptions): Tensor<D> {
    return callWithOut('floor', options, this);
  }

  /** Rounds up. */
  ceil(options?: OutOptions): Tensor<D> {
    return callWithOut('ceil', options, this);
  }

  /** Rounds toward zero. */
  trunc(options?: OutOptions): Tensor<D> {
    return callWithOut('trunc', options, this);
  }

  /** Rounds to the nearest integer, and halves to the even one. */
  round(options?: OutOptions): Tensor<D> {
    return callWithOut('round', options, this);
  }

  /** e to the power x. */
  exp(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('exp', options, this);
  }

  /** exp(x) - 1, precise near 0. */
  expm1(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('expm1', options, this);
  }

  /** The natural logarithm. */
  log(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('log', options, this);
  }

  /** log(1 + x), precise near 0. */
  log1p(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('log1p', options, this);
  }

  /** The logarithm to base 2. */
  log2(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('log2', options, this);
  }

  /** The logarithm to base 10. */
  log10(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('log10', options, this);
  }

  /** The sine of an angle in radians. */
  sin(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('sin', options, this);
  }

  /** The cosine of an angle in radians. */
  cos(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('cos', options, this);
  }

  /** The tangent of an angle in radians. */
  tan(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('tan', options, this);
  }

  /** The inverse sine. */
  asin(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('asin', options, this);
  }

  /** The inverse cosine. */
  acos(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('acos', options, this);
  }

  /** The inverse tangent. */
  atan(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('atan', options, this);
  }

  /** The hyperbolic sine. */
  sinh(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('sinh', options, this);
  }

  /** The hyperbolic cosine. */
  cosh(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('cosh', options, this);
  }

  /** The hyperbolic tangent. */
  tanh(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('tanh', options, this);
  }

  /** The inverse hyperbolic sine. */
  asinh(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('asinh', options, this);
  }

  /** The inverse hyperbolic cosine. */
  acosh(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('acosh', options, this);
  }

  /** The inverse hyperbolic tangent. */
  atanh(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('atanh', options, this);
  }

  /** The error function. */
  erf(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('erf', options, this);
  }

  /** 1 / (1 + exp(-x)). */
  sigmoid(options?: OutOptions): Tensor<FloatOf[D]> {
    return callWithOut('sigmoid', options, this);
  }

  /** max(x, 0); NaN stays NaN. */
  relu(options?: OutOptions): Tensor<D> {
    return callWithOut('relu', options, this);
  }

  /** Whether each element is NaN. */
  isnan(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('isnan', options, this);
  }

  /** Whether each element is infinite. */
  isinf(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('isinf', options, this);
  }

  /** Whether each element is neither infinite nor NaN. */
  isfinite(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('isfinite', options, this);
  }

  /** Whether the sign bit is set, as it is for -0. */
  signbit(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('signbit', options, this);
  }

  /** Whether each element is zero. */
  logicalNot(options?: OutOptions): Tensor<'bool'> {
    return callWithOut('logicalNot', options, this);
  }

  /** Inverts the bits of integers, or negates bools. */
  bitwiseNot(options?: OutOptions): Tensor<D> {
    return callWithOut('bitwiseNot', options, this);
  }

  /** Replaces NaN, by default with 0, and the infinities, by default with the dtype's extremes. */
  nanToNum(options?: OutOptions & { nan?: number; posinf?: number; neginf?: number }): Tensor<D> {
    const { nan = 0, posinf, neginf, out } = checkOptions('nanToNum', options, ['nan', 'posinf', 'neginf', 'out']);
    return callInto('nanToNum', out, this, nan, posinf, neginf);
  }
}
