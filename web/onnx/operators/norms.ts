// Normalisation.
import { where } from '../../functions/broadcast.js';
import { call } from '../../runtime/call.js';
import { range, sameShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed, unsupported } from '../errors.js';
import type { Node, Operator, Operators } from '../node.js';
import { BIAS, kernel, MAYBE_TENSOR, TENSOR } from '../parameters.js';
import { along, axisOf, dim, widened } from '../values.js';
import { positions } from './indexing.js';

const KEEP = { keepdims: true };

/** Over the last `count` axes. The scale and the bias broadcast. */
function normalize(x: Tensor, count: number, eps: number, isRms: boolean, scale?: Tensor, bias?: Tensor): Tensor {
  const last = x.shape.slice(x.ndim - count);
  const weight = scale && sameShape(scale.shape, last) ? scale : undefined;
  const shift = !isRms && bias && weight === scale && sameShape(bias.shape, last) ? bias : undefined;
  let result = isRms ? call('rmsNorm', x, weight, last, eps) : call('layerNorm', x, weight, shift, last, eps);
  if (scale !== weight) result = result.mul(scale as Tensor);
  return cast(bias === shift ? result : result.add(bias as Tensor), x.dtype);
}

/** The mean and the reciprocal of the deviation, if the node wants either. */
function statistics(node: Node, x: Tensor, axes: readonly number[], eps: number, isRms: boolean): Tensor[] {
  if (!node.wants(1) && !node.wants(2)) return [];
  const values = x.astype('float32');
  const spread = isRms ? values.square().mean(axes, KEEP) : values.var(axes, KEEP);
  return [values.mean(axes, KEEP), spread.add(eps).rsqrt()];
}

const overLastAxes =
  (isRms: boolean): Operator =>
  (node) => {
    const [axis, eps] = [node.int('axis', -1), node.float('epsilon', 1e-5)];
    node.choice('stash_type', [1]);
    return kernel([TENSOR, BIAS, BIAS], (x, scale, bias) => {
      const first = axisOf(axis, x.ndim);
      const moments = statistics(node, x, range(x.ndim - first, first), eps, isRms);
      return [normalize(x, x.ndim - first, eps, isRms, scale, bias), ...moments.slice(Number(isRms))];
    });
  };

const withSkip =
  (isRms: boolean): Operator =>
  (node) => {
    const eps = node.float('epsilon', 1e-12);
    return kernel([TENSOR, TENSOR, BIAS, BIAS, BIAS], (x, skip, scale, fourth, fifth) => {
      const [shift, bias] = isRms ? [undefined, fourth] : [fourth, fifth];
      const sum = bias ? x.add(skip).add(bias) : x.add(skip);
      const [mean, factor] = statistics(node, sum, [-1], eps, isRms);
      return [normalize(sum, 1, eps, isRms, scale, shift), mean, factor, sum];
    });
  };

export const NORMS: Operators = {
  LayerNormalization: overLastAxes(false),
  RMSNormalization: overLastAxes(true),
  SimplifiedLayerNormalization: overLastAxes(true),
  'com.microsoft.SkipLayerNormalization': withSkip(false),
  'com.microsoft.SkipSimplifiedLayerNormalization': withSkip(true),
  BatchNormalization(node) {
    const [eps, momentum, isTraining] = [
      node.float('epsilon', 1e-5),
      node.float('momentum', 0.9),
      node.flag('training_mode'),
    ];
    const isSpatial = node.flag('spatial', true);
    if (!isTraining && node.outputs.slice(1).some(Boolean)) unsupported('the outputs of training before opset 14');
    return kernel([TENSOR, TENSOR, TENSOR, TENSOR, TENSOR], (x, scale, bias, mean, variance) => {
      if (!isTraining && isSpatial && x.ndim > 1)
        return call('batchNorm', x, mean, variance, scale, bias, false, 0, eps);
      const values = widened(x);
      const axes = range(x.ndim).filter((axis) => axis !== 1);
      const [center, spread] = isTraining ? [values.mean(axes), values.var(axes)] : [mean, variance];
      const place = (each: Tensor): Tensor => (isSpatial && x.ndim > 1 ? along(each, 1, x.ndim) : each);
      const result = values
        .sub(place(center))
        .mul(place(scale.div(widened(spread).add(eps).sqrt())))
        .add(place(bias));
      const blend = (old: Tensor, fresh: Tensor): Tensor =>
        cast(fresh.mul(1 - momentum).add(widened(old).mul(momentum)), old.dtype);
      return [cast(result, x.dtype), blend(mean, center), blend(variance, spread)];
    });
  },
  InstanceNormalization(node) {
    const eps = node.float('epsilon', 1e-5);
    return kernel([TENSOR, BIAS, BIAS], (x, scale, bias) => call('groupNorm', x, dim(x, 1), scale, bias, eps));
  },
  GroupNormalization(node) {
    const [groups, eps] = [node.int('num_groups'), node.float('epsilon', 1e-5)];
    node.choice('stash_type', [1]);
    if (groups < 1) malformed('num_groups is not positive');
    return kernel([TENSOR, TENSOR, TENSOR], (x, scale, bias) => {
      // Before opset 21 there is one of each for a group.
      const spread = (each: Tensor): Tensor => (node.version < 21 ? each.repeat(Math.floor(dim(x, 1) / groups)) : each);
      return call('groupNorm', x, groups, spread(scale), spread(bias), eps);
    });
  },
  'com.microsoft.GroupNorm'(node) {
    const [groups, eps, isLast] = [node.int('groups'), node.float('epsilon', 1e-5), node.flag('channels_last', true)];
    const hasSilu = node.choice('activation', [0, 1]);
    return kernel([TENSOR, BIAS, BIAS], (x, scale, bias) => {
      const normal = call('groupNorm', isLast ? x.moveaxis(-1, 1) : x, groups, scale, bias, eps);
      const result = hasSilu ? call('silu', normal) : normal;
      return isLast ? result.moveaxis(1, -1) : result;
    });
  },
  LpNormalization(node) {
    const [axis, order] = [node.int('axis', -1), node.choice('p', [2, 1])];
    return kernel([TENSOR], (x) => {
      const length = call('norm', widened(x), axis, true, order);
      return cast(x.div(where(length.eq(0), 1, length)), x.dtype);
    });
  },
  MeanVarianceNormalization(node) {
    const [given, eps] = [node.ints('axes', [0, 2, 3]), node.float('epsilon', 1e-9)];
    return kernel([TENSOR], (x) => {
      const [values, axes] = [widened(x), given.length > 0 ? given : null];
      return cast(values.sub(values.mean(axes, KEEP)).div(values.std(axes, KEEP).add(eps)), x.dtype);
    });
  },
  'com.microsoft.EmbedLayerNormalization'(node) {
    const eps = node.float('epsilon', 1e-12);
    node.choice('mask_index_type', [1, 0]);
    const parameters = [
      TENSOR,
      MAYBE_TENSOR,
      TENSOR,
      TENSOR,
      MAYBE_TENSOR,
      BIAS,
      BIAS,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
    ] as const;
    return kernel(parameters, (ids, segmentIds, words, places, segments, scale, bias, mask, placeIds) => {
      checkShape(
        ids.ndim === 2 && !segmentIds === !segments,
        () => 'needs ids of [batch, length], and segments with their table',
      );
      let sum = widened(words.take(ids, 0)).add(places.take(placeIds ?? positions(dim(ids, 1)), 0));
      if (segments && segmentIds) sum = sum.add(segments.take(segmentIds, 0));
      const lengths = (mask ? mask.eq(1) : ids.ne(ids)).countNonzero(1);
      return [normalize(sum, 1, eps, false, scale, bias), lengths, sum];
    });
  },
};

export const FUSED_NORMS: Operators = {
  /** x, and a scale and a bias that broadcast. */
  Normalize(node) {
    const [given, eps, isRms] = [node.ints('axes'), node.float('epsilon'), node.flag('rms')];
    return kernel([TENSOR, BIAS, BIAS], (x, scale, bias) => {
      const axes = [...new Set(given.map((axis) => axisOf(axis, x.ndim)))].sort((a, b) => a - b);
      const last = range(axes.length, x.ndim - axes.length);
      if (sameShape(axes, last)) return normalize(x, axes.length, eps, isRms, scale, bias);
      let result = normalize(x.moveaxis(axes, last), axes.length, eps, isRms).moveaxis(last, axes);
      if (scale) result = result.mul(scale);
      return bias ? result.add(bias) : result;
    });
  },
};
