// What the two transformers share.
import type { Tensor } from 'flattensor';

import type { Weights } from '../../../../demo/photos/weights.js';

export interface Norm {
  weight: Tensor;
  bias: Tensor;
}

export const takeNorm = (weights: Weights, name: string): Norm => ({
  weight: weights.take(`${name}.weight`),
  bias: weights.take(`${name}.bias`),
});

/** Views `[batch, length, 3 * width]` as the queries, keys and values: `[3, batch, heads, length, depth]`. */
export function splitHeads(x: Tensor, heads: number): Tensor {
  return x.reshape([...x.shape.slice(0, 2), 3, heads, -1]).transpose([2, 0, 3, 1, 4]);
}

/** Turns `[batch, heads, length, depth]` into the shape of `like`, which is `[batch, length, width]`. */
export function mergeHeads(x: Tensor, like: Tensor): Tensor {
  return x.swapaxes(1, 2).reshape(like.shape);
}
