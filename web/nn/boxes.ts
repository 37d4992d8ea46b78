import type { DType } from '../dtype.js';
import { fail } from '../errors.js';
import { refuseOptions } from '../options.js';
import { call, callAs } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf, Indices, Promoted } from '../tensor/types.js';

/** The intersection over the union of each box of `[n, 4]` with each of `[m, 4]`. A box is `x1, y1, x2, y2`. */
export function boxIou<D extends DType, O extends Tensor>(
  boxes1: Tensor<D>,
  boxes2: O,
): Tensor<FloatOf[Promoted<D, O>]>;
export function boxIou(boxes1: Tensor, boxes2: Tensor, options?: unknown): Tensor {
  refuseOptions('boxIou', options);
  return call('boxIou', boxes1, boxes2);
}

/**
 * Non-maximum suppression of `[count, 4]`: the indices of the boxes that are kept, best first. A box is dropped if its
 * intersection over union with a better one that is kept is above the threshold.
 */
export function nms(boxes: Tensor, scores: Tensor, iouThreshold: number): Tensor<'int32'>;
export function nms(boxes: Tensor, scores: Tensor, iouThreshold: number, options?: unknown): Tensor {
  refuseOptions('nms', options);
  return call('nms', boxes, scores, null, iouThreshold, null);
}

/** Like {@link nms}, but boxes whose `idxs` differ, such as those of two classes, leave each other alone. */
export function batchedNms(boxes: Tensor, scores: Tensor, idxs: Indices, iouThreshold: number): Tensor<'int32'>;
export function batchedNms(
  boxes: Tensor,
  scores: Tensor,
  idxs: Indices | null | undefined,
  iouThreshold: number,
  options?: unknown,
): Tensor {
  refuseOptions('batchedNms', options);
  const groups = idxs ?? fail('ARGUMENT', 'batchedNms', 'needs idxs, with an integer for each box');
  return callAs('batchedNms', 'nms', boxes, scores, groups, iouThreshold, null);
}
