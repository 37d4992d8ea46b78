// A network with one hidden layer, whose weights are in digits.ften.
import type { Tensor } from 'flattensor';

export type Weights = Record<'w1' | 'b1' | 'w2' | 'b2', Tensor>;

/** The score of each digit, `[count, 10]`, for `[count, 784]` pixels from 0 (paper) to 1 (ink). */
export function logits(pixels: Tensor, { w1, b1, w2, b2 }: Weights): Tensor {
  return pixels.matmul(w1).add(b1).relu().matmul(w2).add(b2);
}
