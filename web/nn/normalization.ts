import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf } from '../tensor/types.js';

/** The options of {@link layerNorm} and {@link rmsNorm}. */
export interface LayerNormOptions {
  /** Added to the variance. */
  eps?: number;
  /** The sizes of the last axes, which are normalised together. By default the weight's shape, or else the last axis. */
  normalizedShape?: number | readonly number[];
}

/** Gives the last axes a mean of 0 and a variance of 1, then scales and shifts them. `eps` is 1e-5 by default. */
export function layerNorm<D extends DType>(
  x: Tensor<D>,
  weight?: Tensor | null,
  bias?: Tensor | null,
  options?: LayerNormOptions,
): Tensor<FloatOf[D]> {
  const { eps = 1e-5, normalizedShape } = checkOptions('layerNorm', options, ['eps', 'normalizedShape']);
  return call('layerNorm', x, weight, bias, normalizedShape, eps);
}

/** Divides the last axes by their root mean square, then scales them. `eps` is the machine epsilon by default. */
export function rmsNorm<D extends DType>(
  x: Tensor<D>,
  weight?: Tensor | null,
  options?: LayerNormOptions,
): Tensor<FloatOf[D]> {
  const { eps, normalizedShape } = checkOptions('rmsNorm', options, ['eps', 'normalizedShape']);
  return call('rmsNorm', x, weight, normalizedShape, eps);
}

/** The options of {@link batchNorm}. */
export interface BatchNormOptions {
  /** Added to the variance. By default 1e-5. */
  eps?: number;
  /** Normalises by the batch's own statistics, and updates `mean` and `variance` in place, unless they are null. */
  training?: boolean;
  /** The batch's share in that update. By default 0.1. */
  momentum?: number;
}

/**
 * Normalises each channel of `[batch, channels, ...]` by its running mean and variance, then scales and shifts it.
 * With `training`, it writes to `mean` and `variance`.
 */
export function batchNorm<D extends DType>(
  x: Tensor<D>,
  mean: Tensor | null,
  variance: Tensor | null,
  weight?: Tensor | null,
  bias?: Tensor | null,
  options?: BatchNormOptions,
): Tensor<FloatOf[D]> {
  const checked = checkOptions('batchNorm', options, ['eps', 'training', 'momentum']);
  const { eps = 1e-5, training = false, momentum = 0.1 } = checked;
  return call('batchNorm', x, mean, variance, weight, bias, training, momentum, eps);
}

/**
 * Normalises each group of channels in each sample of `[batch, channels, ...]`, then scales and shifts each channel.
 * `eps` is 1e-5 by default.
 */
export function groupNorm<D extends DType>(
  x: Tensor<D>,
  groups: number,
  weight?: Tensor | null,
  bias?: Tensor | null,
  options?: { eps?: number },
): Tensor<FloatOf[D]> {
  const { eps = 1e-5 } = checkOptions('groupNorm', options, ['eps']);
  return call('groupNorm', x, groups, weight, bias, eps);
}

/** Divides by the `p`-norm along `axis`, or by `eps` if that is greater. The defaults are 2, 1 and 1e-12. */
export function normalize<D extends DType>(
  x: Tensor<D>,
  options?: { p?: number; axis?: number; eps?: number },
): Tensor<FloatOf[D]> {
  const { p = 2, axis = 1, eps = 1e-12 } = checkOptions('normalize', options, ['p', 'axis', 'eps']);
  return call('normalize', x, p, axis, eps);
}

/**
 * The cosine of the angle between vectors along `axis`, by default 1. The tensors broadcast, and a length counts as at
 * least `eps`, by default 1e-8.
 */
export function cosineSimilarity<D extends DType>(
  a: Tensor<D>,
  b: Tensor,
  options?: { axis?: number; eps?: number },
): Tensor<FloatOf[D]> {
  const { axis = 1, eps = 1e-8 } = checkOptions('cosineSimilarity', options, ['axis', 'eps']);
  return call('cosineSimilarity', a, b, axis, eps);
}
