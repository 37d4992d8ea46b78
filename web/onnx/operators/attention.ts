import { isFloat } from '../../dtype.js';
import { where } from '../../functions/broadcast.js';
import { call } from '../../runtime/call.js';
import { range, sameShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { HOST_TENSOR, kernel, MAYBE_TENSOR, NUMBER, NUMBERS, rest, SHAPED, TENSOR } from '../parameters.js';
import { broadcastsTo, dim, here } from '../values.js';
import { alongAxis } from './activations.js';
import { afterPast, attend, attendInStages, both, joinHeads, splitHeads } from './heads.js';
import { positions } from './indexing.js';
import { reshapeOf } from './shaping.js';

function windowSize(node: Node, name: string): number {
  const size = node.int(name, -1);
  return size === -1 ? Infinity : size >= 0 ? size : malformed(`${name} is negative`);
}

/** Keys past a mask's end are hidden. */
function lengthened(mask: Tensor, keys: number): Tensor {
  const given = mask.dtype === 'bool' || isFloat(mask.dtype) ? mask : mask.astype('float32');
  const missing = mask.ndim > 0 ? keys - dim(mask, -1) : 0;
  if (missing <= 0) return given;
  const widths = mask.shape.map((_, axis) => [0, axis === mask.ndim - 1 ? missing : 0]);
  return given.pad(widths, { value: mask.dtype === 'bool' ? false : -Infinity });
}

export const ATTENTION: Operators = {
  Attention(node) {
    const [queryHeads, keyHeads] = [node.int('q_num_heads', 0), node.int('kv_num_heads', 0)];
    const scale = node.has('scale') ? node.float('scale') : undefined;
    const softcap = node.float('softcap', 0);
    const stage = node.choice('qk_matmul_output_mode', [0, 1, 2, 3]);
    const [before, right] = [windowSize(node, 'left_window_size'), windowSize(node, 'right_window_size')];
    const after = node.flag('is_causal') ? 0 : right;
    const isPrecise = node.dtype('softmax_precision', 'float32') === 'float64';
    if (!node.inputs[4] !== !node.inputs[5] || (node.inputs[4] && node.inputs[6]))
      malformed('past_key and past_value go together, and without nonpad_kv_seqlen');
    const parameters = [TENSOR, TENSOR, TENSOR, MAYBE_TENSOR, MAYBE_TENSOR, MAYBE_TENSOR, MAYBE_TENSOR] as const;
    return kernel(parameters, (query, key, value, given, pastKey, pastValue, lengths, frame) => {
      checkShape(key.ndim === query.ndim && value.ndim === query.ndim, () => 'Q, K and V must have one rank');
      const q = splitHeads(isPrecise ? cast(query, 'float64') : query, queryHeads);
      const k = afterPast(pastKey, splitHeads(key, keyHeads), frame);
      const v = afterPast(pastValue, splitHeads(value, keyHeads), frame);
      const keys = dim(k, 2);
      const mask = both(
        given && lengthened(given, keys),
        lengths && positions(keys).lt(lengths.reshape([-1, 1, 1, 1])),
      );
      const offset = lengths?.sub(dim(q, 2)) ?? (pastKey ? dim(pastKey, 2) : 0);
      const settings = { q, k, v, mask, scale, softcap, offset, before, after };
      const stages = node.wants(3) ? attendInStages(settings).map((each) => cast(each, query.dtype)) : [];
      const result = stages[4] ?? cast(attend(settings), query.dtype);
      return [query.ndim === 3 ? joinHeads(result) : result, k, v, stages[stage]];
    });
  },
};

/** How many heads of the queries share one of x's, after `Ungroup`. */
const groupSize = (q: Tensor, x: Tensor): number =>
  q.ndim === 4 && x.ndim === 4 && dim(q, 1) % dim(x, 1) === 0 ? Math.max(dim(q, 1) / dim(x, 1), 1) : 1;

/** Whether the fused kernel takes these as a product would. */
function fitsKernel(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | undefined, isGrouped: boolean): boolean {
  const { shape, ndim } = q;
  if (ndim < 2 || k.ndim !== ndim || v.ndim !== ndim || k.size === 0) return false;
  const leads = (x: Tensor): boolean =>
    range(ndim - 2).every(
      (axis) =>
        x.shape[axis] === shape[axis] || x.shape[axis] === 1 || (isGrouped && axis === 1 && groupSize(q, x) > 1),
    );
  return leads(k) && leads(v) && (!mask || broadcastsTo(mask.shape, [...shape.slice(0, -1), dim(k, -1)]));
}

export const FUSED_ATTENTION: Operators = {
  SwapLast: () => kernel([TENSOR], (x) => x.matrixTranspose()),
  /** A Reshape for these queries, unless all it would do is repeat heads up to their number. */
  Ungroup(node) {
    const reshape = reshapeOf(node);
    return kernel([TENSOR, NUMBERS, SHAPED], (x, shape, q) => {
      const [batch, heads = 0, repeats = 0, ...last] = x.shape;
      const merged = [batch, heads * repeats, ...last];
      const isRepeat = x.ndim === 5 && x.size > 0 && x.strides[2] === 0;
      const unequal = shape.filter((size, axis) => size !== merged[axis]);
      const isMerge = shape.length === 4 && (unequal.length === 0 || sameShape(unequal, [-1]));
      return isRepeat && isMerge && q.shape.length === 4 && q.shape[1] === merged[1]
        ? x.slice(':', ':', 0)
        : reshape(x, shape);
    });
  },
  /**
   * softmax(q k * scale + mask) v, from q, the transposed keys, v, the mask and the scale's factors. With `guarded`, the
   * graph had replaced the NaNs of a query that sees no key.
   */
  Attend(node) {
    const [scale, isGuarded, axis] = [node.float('scale'), node.flag('guarded'), node.int('axis')];
    const isGrouped = node.flag('grouped');
    const softmax = alongAxis((x, along) => x.softmax(along), axis, node.flag('flat'));
    return kernel([TENSOR, TENSOR, TENSOR, MAYBE_TENSOR, rest(HOST_TENSOR)], (q, k, v, mask, factors) => {
      const areScalars = factors.every((factor) => factor.size === 1 && factor.ndim <= q.ndim && !factor.requiresGrad);
      if (areScalars && fitsKernel(q, k, v, mask, isGrouped) && (axis === -1 || axis === q.ndim - 1)) {
        const total = factors.reduce((product, factor) => product * NUMBER.convert(factor, false), scale);
        return call('attention', q, k.matrixTranspose(), v, mask, false, false, total);
      }
      const whole = (x: Tensor): Tensor => (isGrouped && groupSize(q, x) > 1 ? x.repeat(groupSize(q, x), 1) : x);
      const scores = factors.reduce((product, factor) => product.mul(here(factor)), q.matmul(whole(k)).mul(scale));
      const weights = softmax(mask ? scores.add(mask) : scores);
      return (isGuarded ? where(weights.isnan(), 0, weights) : weights).matmul(whole(v));
    });
  },
};
