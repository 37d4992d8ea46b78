// Polynomials, with their coefficients from the highest power down.
import type { Complex } from '../complex.js';
import { isInexact, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { where } from '../functions/broadcast.js';
import { onesLike, zerosLike } from '../functions/create.js';
import { stack } from '../functions/join.js';
import { checkOptions, refuseOptions } from '../options.js';
import { showShape } from '../shapes.js';
import { cast, promoted, runBeside, widest, widestDtype } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { PreciseFloatOf, Promoted, ValueList } from '../tensor/types.js';
import type { TypedArray } from '../typed-arrays.js';
import { leastSquares } from './least-squares.js';
import { perRow } from './matrices.js';
import { joined, lifted, readOperand, replace } from './operands.js';
import type { DoubleOf, Joined, TensorOrList } from './types.js';

/** The options of {@link polyfit}. */
export interface PolyfitOptions {
  /** A factor for each point's error, before that is squared: 1 / σ for Gaussian noise. */
  weights?: TensorOrList;
  /** As for `lstsq`, on columns of powers that were scaled to unit length. */
  rcond?: number;
}

/** Far past the degree at which powers stop being independent in float64. It bounds the work for a wrong argument. */
const MAX_DEGREE = 10_000;

function vandermonde(x: Tensor, degree: number): Tensor {
  const powers = [onesLike(x)];
  for (let power = x; powers.length <= degree; power = power.mul(x)) powers.push(power);
  return stack(powers.reverse(), 1);
}

/**
 * The `degree + 1` coefficients, from the highest power down, of the polynomial that fits the points best. Each column
 * of a `y` with two axes gets a column of its own. As in NumPy they are float64 or complex128, since large ones cancel.
 */
export function polyfit<X extends TensorOrList, Y extends TensorOrList>(
  x: X,
  y: Y,
  degree: number,
  options?: PolyfitOptions,
): Tensor<DoubleOf[Joined<Joined<'float64', X>, Y>]> {
  const op = 'polyfit';
  const { weights, rcond } = checkOptions(op, options, ['weights', 'rcond']);
  if (!Number.isInteger(degree) || degree < 0 || degree > MAX_DEGREE) {
    fail('ARGUMENT', op, `the degree must be an integer from 0 to ${MAX_DEGREE}, got ${describe(degree)}`);
  }
  return runBeside(op, [x, y], () => {
    const [places, values] = [widest(op, x), widest(op, y)];
    const factors = weights === undefined ? undefined : widest(op, weights);
    const { size } = places;
    if (places.ndim !== 1 || size === 0)
      fail('SHAPE', op, `x must be a vector of points, got ${showShape(places.shape)}`);
    if (values.ndim > 2 || values.shape[0] !== size) {
      fail('SHAPE', op, `y must have shape [${size}] or [${size}, columns], got ${showShape(values.shape)}`);
    }
    if (factors && (factors.ndim !== 1 || factors.size !== size)) {
      fail('SHAPE', op, `weights must have shape [${size}], got ${showShape(factors.shape)}`);
    }
    const dtype = promoted(places, values, factors ?? places);
    const weigh = (rows: Tensor): Tensor => (factors ? rows.mul(perRow(factors)) : rows);
    const powers = weigh(vandermonde(cast(places, dtype), degree));
    const right = weigh(cast(values.ndim === 1 ? perRow(values) : values, dtype));
    const lengths = powers.norm(0);
    const scales = where(lengths.eq(0), 1, lengths);
    const coefficients = leastSquares(op, powers.div(scales), right, rcond).solution.div(perRow(scales));
    return values.ndim === 1 ? coefficients.squeeze(1) : coefficients;
  });
}

/**
 * The value at each `x` of the polynomial with the coefficients `p`, from the highest power down. Any further axes of
 * `p` broadcast with `x`. Two tensors promote as in arithmetic.
 */
export function polyval<D extends DType, P extends Tensor | TypedArray>(p: P, x: Tensor<D>): Tensor<Promoted<D, P>>;
/** The same, at the elements of a typed array. */
export function polyval<D extends DType, X extends TypedArray>(p: Tensor<D>, x: X): Tensor<Promoted<D, X>>;
/** With coefficients in a list, the result is a float. */
export function polyval<D extends DType, P extends ValueList>(p: P, x: Tensor<D>): Tensor<PreciseFloatOf[Joined<D, P>]>;
/** At a number, or a list of them. */
export function polyval<P extends TensorOrList, X extends number | Complex | ValueList>(
  p: P,
  x: X,
): Tensor<PreciseFloatOf[Joined<P extends Tensor<infer D> ? D : Joined<'float64', P>, X>]>;
export function polyval(p: TensorOrList, x: TensorOrList | number | Complex, options?: unknown): Tensor {
  const op = 'polyval';
  refuseOptions(op, options);
  return runBeside(op, [p, x], () => {
    const [[coefficients, ofP], [places, ofX]] = [readOperand(op, p), readOperand(op, x)];
    if (coefficients.ndim === 0) fail('SHAPE', op, 'the coefficients need an axis, got shape []');
    const [isListP, isListX] = [ofP !== coefficients.dtype, ofX !== places.dtype];
    const common = joined(isListP && isListX ? coefficients.dtype : ofP, ofX);
    const dtype = isListP || isListX ? lifted(common) : common;
    // Large terms may cancel.
    const wide = isInexact(dtype) ? widestDtype(op, dtype) : dtype;
    const at = cast(places, wide);
    let result = zerosLike(at);
    for (const coefficient of cast(coefficients, wide)) {
      result = replace(result, result.mul(at));
      result = replace(result, result.add(coefficient));
    }
    return cast(result, dtype);
  });
}
