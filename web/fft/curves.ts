// The shapes of windows and filters, in float64. ONNX's operators share them.
import { where } from '../functions/broadcast.js';
import { arange } from '../functions/create.js';
import type { Tensor } from '../tensor/tensor.js';

export const counting = (count: number): Tensor => arange(count, { dtype: 'float64' });

/** The sum of each coefficient times the cosine of its multiple of the angle. */
export function sumOfCosines(size: number, period: number, coefficients: readonly number[]): Tensor {
  const angles = counting(size).mul((2 * Math.PI) / period);
  const terms = coefficients.map((coefficient, multiple) => angles.mul(multiple).cos().mul(coefficient));
  return terms.reduce((sum, term) => sum.add(term));
}

/** A row for each inner edge, which is 1 there and falls to 0 at its neighbours, with a column for each position. */
export function triangles(edges: Tensor, positions: Tensor): Tensor {
  const centre = edges.slice('1:-1', null);
  const width = where(positions.lt(centre), edges.slice(':-2', null), edges.slice('2:', null)).sub(centre).abs();
  const distance = positions.sub(centre).abs();
  return where(distance.eq(0), 1, width.sub(distance).div(width).relu());
}
