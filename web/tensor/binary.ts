import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call, callInto, callWithOut } from '../runtime/call.js';
import type { Tensor } from './tensor.js';
import type { FloatOf, Operand, OutOptions, Promoted } from './types.js';
import { UnaryMethods } from './unary.js';

/** Two values are close if `|a - b| <= atol + rtol * |b|`. */
export interface CloseOptions {
  /** The default is 1e-5. */
  rtol?: number;
  /** The default is 1e-8. */
  atol?: number;
  /** Whether NaN is close to NaN. The default is false. */
  equalNan?: boolean;
}

const CLOSE_OPTIONS = ['rtol', 'atol', 'equalNan'] as const;

const tolerances = ({ rtol = 1e-5, atol = 1e-8, equalNan = false }: CloseOptions): unknown[] => [rtol, atol, equalNan];

/** Element-wise ops on two operands or three. */
export abstract class BinaryMethods<out D extends DType> extends UnaryMethods<D> {
  /** The sum. Like every op here, it broadcasts. */
  add<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('add', options, this, other);
  }

  /** The difference. */
  sub<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('sub', options, this, other);
  }

  /** The product. */
  mul<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('mul', options, this, other);
  }

  /** The quotient, as a float. */
  div<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('div', options, this, other);
  }

  /** The quotient, rounded down. Integer division by zero gives 0. */
  floorDiv<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('floorDiv', options, this, other);
  }

  /** The remainder, with the divisor's sign. Integer division by zero gives 0. */
  mod<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('mod', options, this, other);
  }

  /** This to the power `other`. An integer to a negative integer power is an error. */
  pow<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('pow', options, this, other);
  }

  /** The larger of the two, or NaN if either is. */
  maximum<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('maximum', options, this, other);
  }

  /** The smaller of the two, or NaN if either is. */
  minimum<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('minimum', options, this, other);
  }

  /** The angle of the point (`other`, this). */
  atan2<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('atan2', options, this, other);
  }

  /** sqrt(this² + other²), without overflow. */
  hypot<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('hypot', options, this, other);
  }

  /** log(exp(this) + exp(other)), without overflow. */
  logaddexp<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('logaddexp', options, this, other);
  }

  /** This magnitude with the sign of `other`. */
  copysign<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('copysign', options, this, other);
  }

  /** The next float after this in the direction of `other`. */
  nextafter<O extends Operand>(other: O, options?: OutOptions): Tensor<FloatOf[Promoted<D, O>]> {
    return callWithOut('nextafter', options, this, other);
  }

  /** Whether the two are equal. */
  eq(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('eq', options, this, other);
  }

  /** Whether the two differ. */
  ne(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('ne', options, this, other);
  }

  /** Whether this is less than `other`. Strings compare by their bytes. */
  lt(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('lt', options, this, other);
  }

  /** Whether this is at most `other`. */
  le(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('le', options, this, other);
  }

  /** Whether this is greater than `other`. */
  gt(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('gt', options, this, other);
  }

  /** Whether this is at least `other`. */
  ge(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('ge', options, this, other);
  }

  /** Whether both are other than zero. */
  logicalAnd(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('logicalAnd', options, this, other);
  }

  /** Whether either is other than zero. */
  logicalOr(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('logicalOr', options, this, other);
  }

  /** Whether exactly one is other than zero. */
  logicalXor(other: Operand, options?: OutOptions): Tensor<'bool'> {
    return callWithOut('logicalXor', options, this, other);
  }

  /** The bits set in both, for integers and bools. */
  bitwiseAnd<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseAnd', options, this, other);
  }

  /** The bits set in either, for integers and bools. */
  bitwiseOr<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseOr', options, this, other);
  }

  /** The bits set in exactly one, for integers and bools. */
  bitwiseXor<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseXor', options, this, other);
  }

  /** Shifts integers left. A count past the width gives 0. */
  bitwiseLeftShift<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseLeftShift', options, this, other);
  }

  /** Shifts integers right, keeping their sign. */
  bitwiseRightShift<O extends Operand>(other: O, options?: OutOptions): Tensor<Promoted<D, O>> {
    return callWithOut('bitwiseRightShift', options, this, other);
  }

  /** Limits the values to a range. A bound that is null or left out does not apply. */
  clip<O extends Operand = boolean>(min?: O | null, max?: O | null, options?: OutOptions): Tensor<Promoted<D, O>>;
  /** With one bound a tensor and the other a scalar. */
  clip(min?: Operand | null, max?: Operand | null, options?: OutOptions): Tensor;
  clip(min?: Operand | null, max?: Operand | null, options?: OutOptions): Tensor {
    return callWithOut('clip', options, this, min, max);
  }

  /** Whether each element is close to its counterpart in `other`. */
  isclose(other: Operand, options?: CloseOptions & OutOptions): Tensor<'bool'> {
    const checked = checkOptions('isclose', options, [...CLOSE_OPTIONS, 'out']);
    return callInto('isclose', checked.out, this, other, ...tolerances(checked));
  }

  /** Whether every element is close to its counterpart in `other`, as a tensor of rank 0. */
  allclose(other: Operand, options?: CloseOptions): Tensor<'bool'> {
    const given = tolerances(checkOptions('allclose', options, CLOSE_OPTIONS));
    return call('allclose', this, other, ...given);
  }
}
