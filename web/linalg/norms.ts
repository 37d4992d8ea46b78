// Norms and condition numbers.
import type { DType } from '../dtype.js';
import { fail } from '../errors.js';
import { where } from '../functions/broadcast.js';
import { checkNumbers } from '../functions/checks.js';
import { checkChoice, checkFlag, checkOptions, isList } from '../options.js';
import { call } from '../runtime/call.js';
import { showShape } from '../shapes.js';
import { runAs } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Axes, PreciseRealOf } from '../tensor/types.js';
import { singularValuesOf } from './factorizations.js';
import { identityWhere } from './matrices.js';
import { checkMatrices, checkSquare, inWorkingDtype, rounded } from './operands.js';
import { invert } from './solving.js';

/**
 * `'fro'` is the Euclidean norm of all elements, and `'nuc'` the sum of the singular values. 2 is the largest singular
 * value, 1 the largest sum of magnitudes in a column, and `Infinity` that in a row. Their negatives give the least.
 */
export type MatrixOrder = 'fro' | 'nuc' | number;

const MATRIX_ORDERS = ['fro', 'nuc', 1, -1, 2, -2, Infinity, -Infinity];

/** For matrices in a working dtype. */
function normOfMatrices(op: string, a: Tensor, ord: MatrixOrder): Tensor {
  checkChoice(op, 'ord', ord, MATRIX_ORDERS);
  if (ord === 'fro') return a.norm([-2, -1]);
  if (ord === 'nuc') return singularValuesOf(op, a).sum(-1);
  const sizes = Math.abs(ord) === 2 ? singularValuesOf(op, a) : a.norm(Math.abs(ord) === 1 ? -2 : -1, { ord: 1 });
  return sizes.norm(-1, { ord: ord * Infinity });
}

/** The norm of each matrix, by default `'fro'`. With `keepdims`, its two axes stay, with size 1. */
export function matrixNorm<D extends DType>(
  a: Tensor<D>,
  options?: { ord?: MatrixOrder; keepdims?: boolean },
): Tensor<PreciseRealOf[D]> {
  const op = 'matrixNorm';
  const { ord = 'fro', keepdims = false } = checkOptions(op, options, ['ord', 'keepdims']);
  checkMatrices(op, a);
  return runAs(op, () => norm(a, { ord, keepdims, axis: [-2, -1] }));
}

/** The norm of order `ord`, by default 2, of the elements along the given axes, by default all, taken as one vector. */
export function vectorNorm<D extends DType>(
  x: Tensor<D>,
  options?: { ord?: number; axis?: Axes | null; keepdims?: boolean },
): Tensor<PreciseRealOf[D]> {
  const op = 'vectorNorm';
  const { ord = 2, axis, keepdims = false } = checkOptions(op, options, ['ord', 'axis', 'keepdims']);
  checkNumbers(op, x);
  return runAs(op, () => rounded(inWorkingDtype(x).norm(axis, { ord, keepdims }), x));
}

/**
 * NumPy's `linalg.norm`: {@link vectorNorm} over one axis, and {@link matrixNorm} over two. Without `axis`, those
 * are all that `x` has; without `ord` too, there may be any number.
 */
export function norm<D extends DType>(
  x: Tensor<D>,
  options?: { ord?: MatrixOrder; axis?: Axes | null; keepdims?: boolean },
): Tensor<PreciseRealOf[D]> {
  const op = 'norm';
  const { ord, axis, keepdims = false } = checkOptions(op, options, ['ord', 'axis', 'keepdims']);
  checkFlag(op, 'keepdims', keepdims);
  checkNumbers(op, x);
  const axes = axis == null ? [...x.shape.keys()] : isList(axis) ? axis : [axis];
  if (axes.length !== 1 && axes.length !== 2 && (axis != null || ord !== undefined)) {
    fail(
      'SHAPE',
      op,
      `needs one axis or two, got ${axes.length} of shape ${showShape(x.shape)}; vectorNorm takes any number`,
    );
  }
  return runAs(op, () => {
    if (ord === undefined || axes.length === 1)
      return vectorNorm(x, { ord: (ord ?? 2) as number, axis: axes, keepdims });
    const result = rounded(normOfMatrices(op, inWorkingDtype(x).moveaxis(axes, [-2, -1]), ord), x);
    return keepdims ? result.expandDims(axes) : result;
  });
}

function conditionOf(a: Tensor, ord: MatrixOrder): Tensor {
  if (ord === 2 || ord === -2) {
    const S = singularValuesOf('cond', a);
    const [largest, least] = [S.slice('...', 0), S.slice('...', -1)];
    return where(largest.eq(0), Infinity, ord === 2 ? largest.div(least) : least.div(largest));
  }
  checkSquare('cond', a);
  const [sign]: [Tensor, Tensor] = call('_slogdet', a);
  const isSingular = sign.eq(0);
  const inverse = invert('cond', identityWhere(isSingular, a), false);
  return where(isSingular, Infinity, normOfMatrices('cond', a, ord).mul(normOfMatrices('cond', inverse, ord)));
}

/**
 * The condition number of each matrix: its norm times that of its inverse, and `Infinity` if it has none. With the
 * default `ord` of 2, or with -2, it need not be square.
 */
export function cond<D extends DType>(a: Tensor<D>, options?: { ord?: MatrixOrder }): Tensor<PreciseRealOf[D]> {
  const { ord = 2 } = checkOptions('cond', options, ['ord']);
  checkChoice('cond', 'ord', ord, MATRIX_ORDERS);
  checkMatrices('cond', a);
  if (a.shape.slice(-2).includes(0))
    fail('SHAPE', 'cond', `needs matrices that are not empty, got ${showShape(a.shape)}`);
  return runAs('cond', () => rounded(conditionOf(inWorkingDtype(a), ord), a));
}
