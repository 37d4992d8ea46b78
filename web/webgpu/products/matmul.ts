// Matmul and Linear.
import { isFloat } from '../../dtype.js';
import { range } from '../../shapes.js';
import { lacks } from '../faults.js';
import { dense } from '../kernels/each.js';
import type { Optional, Primitive } from '../primitive.js';
import { broadcast, dim, permuted, stride, widthOf, type View } from '../views.js';
import { multiply } from './multiply.js';
import { strided } from './strided.js';
import { weightFactor } from './weights.js';
import { multiplyWide } from './wide.js';

/** @internal x, the weight unless that is packed, the bias and the residual. */
export type LayerOperands = [View, Optional, Optional, Optional];

/** @internal */
export function refuseDoubles({ dtype }: View): void {
  if (dtype === 'float64') lacks('float64 layers');
}

/**
 * @internal result = left times right, whose leading axes broadcast. All three may have any strides and their own dtypes, but
 * the result must not overlap the others.
 */
export const matmul: Primitive<'Matmul', [View, View]> = (_, [left, right], result) => {
  const batch = result.shape.slice(0, -2);
  const [a, b] = [left, right].map((given) => {
    const isRounded = isFloat(result.dtype) && widthOf(result.dtype) === 2 && !isFloat(given.dtype);
    return broadcast(isRounded ? dense(given, result.dtype) : given, [...batch, dim(given, -2), dim(given, -1)]);
  }) as [View, View];
  if (widthOf(result.dtype) === 8) {
    multiplyWide(result, a, b);
    return;
  }
  // Matrices that share `b` are one tall matrix.
  const own = range(batch.length).filter((axis) => stride(b, axis) !== 0);
  const shared = range(batch.length).filter((axis) => stride(b, axis) === 0);
  const order = [...own, ...shared, -2, -1];
  const ranks = [own.length, shared.length + 1] as const;
  const lane = isFloat(result.dtype) ? 'f32' : 'i32';
  multiply({
    a: strided(permuted(a, order), ranks, lane),
    b: strided(permuted(b, [...own, -1, -2]), [own.length, 1], lane),
    depth: dim(a, -1),
    lane,
    result: permuted(result, order),
    ranks,
  });
};

/** @internal */
export const linear: Primitive<'Linear', LayerOperands> = (
  { packed, activation },
  [x, plain, bias, residual],
  result,
) => {
  refuseDoubles(result);
  const ranks = [0, x.shape.length - 1] as const;
  const [a, b] = [strided(x, ranks, 'f32'), weightFactor(packed, plain, 1)];
  multiply({ a, b, depth: dim(x, -1), lane: 'f32', result, ranks, addends: { bias, residual }, activation });
};
