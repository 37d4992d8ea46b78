import type { DType } from '../dtype.js';
import { checkChoice, checkOptions } from '../options.js';
import { callInto, callIntoAs, callWithOut } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf, InexactOf, OutOptions } from '../tensor/types.js';

/** max(x, 0). */
export function relu<D extends DType>(x: Tensor<D>, options?: OutOptions): Tensor<D> {
  return callWithOut('relu', options, x);
}

/** 1 / (1 + exp(-x)). */
export function sigmoid<D extends DType>(x: Tensor<D>, options?: OutOptions): Tensor<FloatOf[D]> {
  return callWithOut('sigmoid', options, x);
}

/** The hyperbolic tangent. */
export function tanh<D extends DType>(x: Tensor<D>, options?: OutOptions): Tensor<InexactOf[D]> {
  return callWithOut('tanh', options, x);
}

/** x * sigmoid(x), also known as swish. */
export function silu<D extends DType>(x: Tensor<D>, options?: OutOptions): Tensor<FloatOf[D]> {
  return callWithOut('silu', options, x);
}

/** clip(x, 0, 6). */
export function relu6<D extends DType>(x: Tensor<D>, options?: OutOptions): Tensor<FloatOf[D]> {
  return callWithOut('relu6', options, x);
}

/** clip(x / 6 + 0.5, 0, 1). */
export function hardsigmoid<D extends DType>(x: Tensor<D>, options?: OutOptions): Tensor<FloatOf[D]> {
  return callWithOut('hardsigmoid', options, x, 1 / 6, 0.5);
}

/** x * clip(x + 3, 0, 6) / 6. */
export function hardswish<D extends DType>(x: Tensor<D>, options?: OutOptions): Tensor<FloatOf[D]> {
  return callWithOut('hardswish', options, x);
}

/** x times the normal distribution function of x. `approximate: 'tanh'` gives the form that GPT-2 uses. */
export function gelu<D extends DType>(
  x: Tensor<D>,
  options?: OutOptions & { approximate?: 'none' | 'tanh' },
): Tensor<FloatOf[D]> {
  const { approximate = 'none', out } = checkOptions('gelu', options, ['approximate', 'out']);
  checkChoice('gelu', 'approximate', approximate, ['none', 'tanh']);
  return callIntoAs('gelu', approximate === 'tanh' ? 'geluTanh' : 'gelu', out, x);
}

/** x where it is positive, and else x times `negativeSlope`, by default 0.01. */
export function leakyRelu<D extends DType>(
  x: Tensor<D>,
  options?: OutOptions & { negativeSlope?: number },
): Tensor<FloatOf[D]> {
  const { negativeSlope = 0.01, out } = checkOptions('leakyRelu', options, ['negativeSlope', 'out']);
  return callInto('leakyRelu', out, x, negativeSlope, undefined);
}

/** x where it is positive, and else `alpha` * (exp(x) - 1). `alpha` is 1 by default. */
export function elu<D extends DType>(x: Tensor<D>, options?: OutOptions & { alpha?: number }): Tensor<FloatOf[D]> {
  const { alpha = 1, out } = checkOptions('elu', options, ['alpha', 'out']);
  return callInto('elu', out, x, alpha, undefined);
}

/** log(1 + exp(beta * x)) / beta, or x itself where beta * x passes `threshold`. The defaults are 1 and 20. */
export function softplus<D extends DType>(
  x: Tensor<D>,
  options?: OutOptions & { beta?: number; threshold?: number },
): Tensor<FloatOf[D]> {
  const { beta = 1, threshold = 20, out } = checkOptions('softplus', options, ['beta', 'threshold', 'out']);
  return callInto('softplus', out, x, beta, threshold);
}

/** exp(x), scaled to sum to 1 along an axis. */
export function softmax<D extends DType>(x: Tensor<D>, axis = -1, options?: OutOptions): Tensor<FloatOf[D]> {
  return callWithOut('softmax', options, x, axis);
}

/** The logarithm of {@link softmax}, which stays precise where that underflows. */
export function logSoftmax<D extends DType>(x: Tensor<D>, axis = -1, options?: OutOptions): Tensor<FloatOf[D]> {
  return callWithOut('logSoftmax', options, x, axis);
}
