// Warping, regions and boxes.
import { ones } from '../../functions/create.js';
import { concat, stack } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { sameShape, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, unsupported } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { kernel, MAYBE_NUMBER, MAYBE_TENSOR, NUMBERS, ON_HOST, TENSOR } from '../parameters.js';
import { dim } from '../values.js';
import { readWindow } from './window.js';

/** The attribute's place among the choices, which are in the order of C++'s enum. */
function readEnum(node: Node, name: string, choices: string[], fallback: number): number {
  return choices.indexOf(node.choice(name, [choices[fallback] as string, ...choices]));
}

/** [count, 4], with the near corner first. */
function cornersOf(boxes: Tensor, hasCentres: boolean): Tensor {
  const [first, second] = boxes.split(2, 1) as [Tensor, Tensor];
  if (!hasCentres) return concat([first.minimum(second), first.maximum(second)], 1);
  const half = second.div(2);
  return concat([first.sub(half), first.add(half)], 1);
}

export const VISION: Operators = {
  GridSample(node) {
    const prefix = node.version < 20 ? 'bi' : '';
    const filter = readEnum(node, 'mode', ['nearest', `${prefix}linear`, `${prefix}cubic`], 1);
    const outside = readEnum(node, 'padding_mode', ['zeros', 'border', 'reflection'], 0);
    const alignsCorners = node.flag('align_corners');
    return kernel([TENSOR, TENSOR], (x, grid) => {
      if (x.ndim > 5 || x.dtype === 'string') unsupported('sampling strings, or over more than 3 axes');
      // float32 would merge neighbouring integers.
      const images = /int(32|64)/.test(x.dtype) ? x.astype('float64') : x;
      return cast(call('gridSample', images, grid, filter, outside, alignsCorners), x.dtype);
    });
  },
  AffineGrid(node) {
    const alignsCorners = node.flag('align_corners');
    return kernel([TENSOR, NUMBERS], (theta, size) => call('affineGrid', theta, size, alignsCorners));
  },
  RoiAlign(node) {
    const op = node.choice('mode', ['avg', 'max']) === 'avg' ? 'roiAlign' : 'roiAlignMax';
    const size = [node.int('output_height', 1), node.int('output_width', 1)];
    const [scale, samples] = [node.float('spatial_scale', 1), node.int('sampling_ratio', 0)];
    const fallback = node.version < 16 ? 0 : 1;
    const isAligned = readEnum(node, 'coordinate_transformation_mode', ['output_half_pixel', 'half_pixel'], fallback);
    return kernel([TENSOR, TENSOR, TENSOR], (x, boxes, images) => {
      const regions = concat([images.astype(x.device === 'gpu' ? 'float32' : 'float64').expandDims(-1), boxes], 1);
      return call(op, x, regions, size, scale, samples, isAligned === 1);
    });
  },
  MaxRoiPool(node) {
    const [size, scale] = [node.ints('pooled_shape'), node.float('spatial_scale', 1)];
    return kernel([TENSOR, TENSOR], (x, regions) => call('roiPool', x, regions, size, scale, 0, false));
  },
  NonMaxSuppression(node) {
    const hasCentres = node.choice('center_point_box', [0, 1]) === 1;
    const parameters = [TENSOR, TENSOR, MAYBE_NUMBER, MAYBE_NUMBER, MAYBE_NUMBER] as const;
    return kernel(
      parameters,
      (boxes, scores, limit = 0, threshold = 0, least) => {
        const [images = 0, classes = 0, count = 0] = scores.shape;
        checkShape(
          scores.ndim === 3 && sameShape(boxes.shape, [images, count, 4]),
          () => `boxes of shape ${showShape(boxes.shape)} do not suit scores of shape ${showShape(scores.shape)}`,
        );
        const passes = least === undefined ? ones(scores.shape, { dtype: 'bool' }) : scores.gt(least);
        const [image, label, box] = passes.nonzero() as [Tensor, Tensor, Tensor];
        const groups = image.mul(classes).add(label);
        const candidates = boxes.reshape([images * count, 4]).take(image.mul(count).add(box), 0);
        const merits = scores.take(groups.mul(count).add(box));
        const kept = call('nms', cornersOf(candidates, hasCentres), merits, groups, threshold, Math.min(limit, count));
        return stack([image, label, box], 1)
          .take(kept.take(groups.take(kept).argsort()), 0)
          .astype('int64');
      },
      ON_HOST,
    );
  },
  DeformConv(node) {
    const [windowOf, groups, offsetGroups] = [readWindow(node), node.int('group', 1), node.int('offset_group', 1)];
    return kernel([TENSOR, TENSOR, TENSOR, MAYBE_TENSOR, MAYBE_TENSOR], (x, weight, offsets, bias, mask) => {
      const { kernel: taps, strides, before, after, dilations } = windowOf(x.shape, weight.shape);
      if (taps.length !== 2) unsupported('a deformable convolution over other than 2 axes');
      const channels = 2 * offsetGroups * dim(weight, 2) * dim(weight, 3);
      checkShape(dim(offsets, 1) === channels, () => `the offsets must have ${String(channels)} channels`);
      return call('deformConv2d', x, offsets, weight, bias, mask, strides, before, after, dilations, groups);
    });
  },
};
