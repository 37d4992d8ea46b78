// Windows, with PyTorch's defaults.
import type { FloatDType } from '../dtype.js';
import { ones } from '../functions/create.js';
import { checkCount, checkFinite, checkFlag, checkOptions, checkRange } from '../options.js';
import { tidy } from '../runtime/handle.js';
import { runAs } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import { asFloats } from './checks.js';
import { counting, sumOfCosines } from './curves.js';
import type { FloatOptions } from './types.js';

/** The options of every window. */
export interface WindowOptions<D extends FloatDType> extends FloatOptions<D> {
  /** The default is true, which suits {@link stft}. False gives NumPy's symmetric window, which suits a filter. */
  periodic?: boolean;
}

/** The options of {@link hammingWindow}. */
export interface HammingOptions<D extends FloatDType> extends WindowOptions<D> {
  /** The constant. The default is 0.54. */
  alpha?: number;
  /** The cosine's weight. The default is 0.46. */
  beta?: number;
}

/** The options of {@link kaiserWindow}. */
export interface KaiserOptions<D extends FloatDType> extends WindowOptions<D> {
  /** From 0, a rectangle, to 700. The default is 12. */
  beta?: number;
}

const COMMON = ['periodic', 'dtype', 'device'] as const;
/** Bessel's function overflows float64 soon after. */
const LARGEST_BETA = 700;

function makeWindow<D extends FloatDType>(
  op: string,
  size: number,
  { periodic = true, ...kind }: WindowOptions<D>,
  curve: (period: number) => Tensor,
): Tensor<D> {
  checkCount(op, 'the size', size, 0);
  const period = checkFlag(op, 'periodic', periodic) ? size : size - 1;
  return runAs(op, () => asFloats(op, size < 2 ? ones(size) : curve(period), kind));
}

/** From -1 at the start to 1 after a period. */
const ramp = (size: number, period: number): Tensor => counting(size).mul(2).sub(period).div(period);

/** `0.5 - 0.5 cos θ`. */
export function hannWindow<D extends FloatDType = 'float32'>(
  size: number,
  options?: WindowOptions<D>,
): Tensor<NoInfer<D>> {
  const op = 'hannWindow';
  return makeWindow(op, size, checkOptions(op, options, COMMON), (period) => sumOfCosines(size, period, [0.5, -0.5]));
}

/** `alpha - beta cos θ`. */
export function hammingWindow<D extends FloatDType = 'float32'>(
  size: number,
  options?: HammingOptions<D>,
): Tensor<NoInfer<D>> {
  const op = 'hammingWindow';
  const { alpha = 0.54, beta = 0.46, ...rest } = checkOptions(op, options, [...COMMON, 'alpha', 'beta']);
  const coefficients = [checkFinite(op, 'alpha', alpha), -checkFinite(op, 'beta', beta)];
  return makeWindow(op, size, rest, (period) => sumOfCosines(size, period, coefficients));
}

/** `0.42 - 0.5 cos θ + 0.08 cos 2θ`. */
export function blackmanWindow<D extends FloatDType = 'float32'>(
  size: number,
  options?: WindowOptions<D>,
): Tensor<NoInfer<D>> {
  const op = 'blackmanWindow';
  return makeWindow(op, size, checkOptions(op, options, COMMON), (period) =>
    sumOfCosines(size, period, [0.42, -0.5, 0.08]),
  );
}

/** A triangle. */
export function bartlettWindow<D extends FloatDType = 'float32'>(
  size: number,
  options?: WindowOptions<D>,
): Tensor<NoInfer<D>> {
  const op = 'bartlettWindow';
  return makeWindow(op, size, checkOptions(op, options, COMMON), (period) => ramp(size, period).abs().neg().add(1));
}

/** The modified Bessel function I₀ at `beta` times the root of each share, by its power series. */
function bessel(beta: number, shares: Tensor): Tensor {
  const quarters = shares.mul((beta * beta) / 4);
  let sum: Tensor = ones([], { dtype: 'float64' });
  // The terms peak at beta / 2, and these leave out less than an ulp.
  for (let k = Math.ceil(beta / 2 + 5 * Math.sqrt(beta) + 10); k > 0; k--) {
    const last = sum;
    sum = tidy(() =>
      last
        .mul(quarters)
        .div(k * k)
        .add(1),
    );
    last.dispose();
  }
  return sum;
}

/** `I₀(beta √(1 - t²)) / I₀(beta)`, for t from -1 to 1. */
export function kaiserWindow<D extends FloatDType = 'float32'>(
  size: number,
  options?: KaiserOptions<D>,
): Tensor<NoInfer<D>> {
  const op = 'kaiserWindow';
  const { beta = 12, ...rest } = checkOptions(op, options, [...COMMON, 'beta']);
  checkRange(op, 'beta', beta, LARGEST_BETA);
  return makeWindow(op, size, rest, (period) =>
    bessel(beta, ramp(size, period).square().neg().add(1)).div(bessel(beta, ones([], { dtype: 'float64' }))),
  );
}
