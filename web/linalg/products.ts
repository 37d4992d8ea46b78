// Products, and the Array API's forms of those that are also methods of a tensor.
import { isInexact, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { checkNumbers, checkTensor } from '../functions/checks.js';
import { zerosLike } from '../functions/create.js';
import { stack } from '../functions/join.js';
import { checkOptions, refuseOptions } from '../options.js';
import { showShape } from '../shapes.js';
import { cast, operandFor, runAs } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Axes, OutOptions, PreciseFloatOf, Promoted, SumOf } from '../tensor/types.js';
import { diagonalOf, identityLike } from './matrices.js';
import {
  checkMatrices,
  checkRank,
  checkSquare,
  inWorkingDtype,
  joined,
  replace,
  rounded,
  working,
} from './operands.js';
import { withRule } from './rules/record.js';
import { invert } from './solving.js';
import type { TensorOrList } from './types.js';

/** The matrix product, as `a.matmul(b)`. */
export function matmul<D extends DType, O extends TensorOrList>(
  a: Tensor<D>,
  b: O,
  options?: OutOptions,
): Tensor<Promoted<D, O>> {
  checkTensor('matmul', a);
  return a.matmul(b, options);
}

/** A view of the transpose of each matrix. */
export function matrixTranspose<D extends DType>(a: Tensor<D>): Tensor<D>;
export function matrixTranspose(a: Tensor, options?: unknown): Tensor {
  refuseOptions('matrixTranspose', options);
  checkTensor('matrixTranspose', a);
  checkRank('matrixTranspose', a);
  return a.matrixTranspose();
}

/** The matrix of every product of an element of the vector `a` and one of the vector `b`. */
export function outer<D extends DType, O extends TensorOrList>(a: Tensor<D>, b: O): Tensor<Promoted<D, O>>;
export function outer(a: Tensor, b: TensorOrList, options?: unknown): Tensor {
  refuseOptions('outer', options);
  checkTensor('outer', a);
  return runAs('outer', () => {
    for (const each of [a, operandFor('outer', b, a)]) {
      if (each.ndim !== 1) fail('SHAPE', 'outer', `needs two vectors, got shape ${showShape(each.shape)}`);
    }
    return a.outer(b);
  });
}

/** The sum of products over pairs of axes, as `a.tensordot(b, axes)`. */
export function tensordot<D extends DType, O extends TensorOrList>(
  a: Tensor<D>,
  b: O,
  options?: { axes?: number | readonly [Axes, Axes] },
): Tensor<Promoted<D, O>> {
  const { axes } = checkOptions('tensordot', options, ['axes']);
  checkTensor('tensordot', a);
  return a.tensordot(b, axes);
}

/** The dot products of the vectors along an axis, by default the last. Those of `a` are conjugated. */
export function vecdot<D extends DType, O extends TensorOrList>(
  a: Tensor<D>,
  b: O,
  options?: { axis?: number },
): Tensor<Promoted<D, O>> {
  const { axis } = checkOptions('vecdot', options, ['axis']);
  checkTensor('vecdot', a);
  return a.vecdot(b, axis);
}

/** A view of the diagonal `offset` above the main one of each matrix. The method's default axes are the first two. */
export function diagonal<D extends DType>(a: Tensor<D>, options?: { offset?: number }): Tensor<D> {
  const { offset } = checkOptions('diagonal', options, ['offset']);
  checkTensor('diagonal', a);
  checkRank('diagonal', a);
  return diagonalOf(a, offset) as Tensor<D>;
}

/** The sum of the diagonal `offset` above the main one of each matrix. With a `dtype`, it is cast to that first. */
export function trace<D extends DType, To extends DType = SumOf[D]>(
  a: Tensor<D>,
  options?: { offset?: number; dtype?: To },
): Tensor<NoInfer<To>> {
  const { offset, dtype } = checkOptions('trace', options, ['offset', 'dtype']);
  checkMatrices('trace', a);
  return runAs('trace', () => {
    const entries = diagonalOf(a, offset);
    return dtype === undefined ? entries.sum(-1) : cast(cast(entries, dtype).sum(-1), dtype);
  });
}

/** The cross products of the vectors of 3 elements along an axis, by default the last. The other axes broadcast. */
export function cross<D extends DType, B extends TensorOrList>(
  a: Tensor<D>,
  b: B,
  options?: { axis?: number },
): Tensor<Promoted<D, B>> {
  const op = 'cross';
  const { axis = -1 } = checkOptions(op, options, ['axis']);
  if (!Number.isInteger(axis)) fail('ARGUMENT', op, `axis must be an integer, got ${describe(axis)}`);
  checkNumbers(op, a);
  return runAs(op, () => {
    const other = operandFor(op, b, a);
    const dtype = joined(a.dtype, other.dtype);
    if (dtype === 'bool') fail('DTYPE', op, 'needs numbers, got bool');
    const componentsOf = (x: Tensor): [Tensor, Tensor, Tensor] => {
      const parts = cast(x, isInexact(dtype) ? working(dtype) : dtype).unstack(axis);
      if (parts.length !== 3) fail('SHAPE', op, `needs 3 elements along axis ${axis}, got shape ${showShape(x.shape)}`);
      return parts as [Tensor, Tensor, Tensor];
    };
    const [[x, y, z], [u, v, w]] = [componentsOf(a), componentsOf(other)];
    return cast(stack([y.mul(w).sub(z.mul(v)), z.mul(u).sub(x.mul(w)), x.mul(v).sub(y.mul(u))], axis), dtype);
  });
}

/** By repeated squaring, with no more than three matrices alive. */
function raise(base: Tensor, exponent: number): Tensor {
  let result = base.clone();
  for (const bit of exponent.toString(2).slice(1)) {
    result = replace(result, result.matmul(result));
    if (bit === '1') result = replace(result, result.matmul(base));
  }
  return result;
}

/**
 * Each matrix to an integer power. A negative one is that of the inverse, and so lifts integers to floats. Otherwise
 * they keep their dtype, and wrap on overflow.
 */
export function matrixPower<D extends DType>(a: Tensor<D>, n: number): Tensor<D | PreciseFloatOf[D]>;
export function matrixPower(a: Tensor, n: number, options?: unknown): Tensor {
  const op = 'matrixPower';
  refuseOptions(op, options);
  checkSquare(op, a);
  if (!Number.isSafeInteger(n)) fail('ARGUMENT', op, `the power must be an integer, got ${describe(n)}`);
  return runAs(op, () => {
    if (n === 0) return withRule(op, identityLike(a).broadcastTo(a.shape).clone(), [a], [], (each) => zerosLike(each));
    const base = n < 0 ? invert(op, inWorkingDtype(a)) : isInexact(a.dtype) ? inWorkingDtype(a) : a;
    return rounded(raise(base, Math.abs(n)), a);
  });
}
