// The attention operators of onnxruntime's own domain.
import { where } from '../../functions/broadcast.js';
import { stack } from '../../functions/join.js';
import type { PackedWeight } from '../../nn/pack.js';
import { call } from '../../runtime/call.js';
import { range, showShape } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, unsupported } from '../errors.js';
import type { Frame } from '../frame.js';
import type { Node, Operators } from '../node.js';
import { BIAS, kernel, MAYBE_TENSOR, NUMBER, NUMBERS, TENSOR, TRANSPOSED_WEIGHT } from '../parameters.js';
import { dim, narrow } from '../values.js';
import { afterPast, attend, both, joinHeads, splitHeads } from './heads.js';
import { positions } from './indexing.js';
import { inputFor } from './layer.js';
import { rotate } from './rotary.js';
import { splitInto } from './shaping.js';

type Three = [Tensor, Tensor, Tensor];

/** Which keys may be seen, from ones and zeros, or from each row's end and perhaps its start. */
function seenKeys(mask: Tensor, batch: number, keys: number): Tensor {
  if (mask.ndim === 2) return mask.gt(0).expandDims([1, 2]);
  if (mask.ndim === 3) return mask.gt(0).expandDims(1);
  if (mask.ndim !== 1 || mask.size > 2 * batch)
    unsupported(`a mask of shape ${showShape(mask.shape)} is not supported`);
  const [ends, starts] = mask.reshape([-1, batch, 1, 1, 1]).unstack();
  return both(positions(keys).lt(ends as Tensor), starts && positions(keys).ge(starts)) as Tensor;
}

/** Attends over [batch, heads, length, depth], and joins the heads. */
function maskedAttention(node: Node): (qkv: Three, offset: number, mask?: Tensor, bias?: Tensor) => Tensor {
  const [isCausal, filler, scale] = [
    node.flag('unidirectional'),
    node.float('mask_filter_value', -10000),
    node.float('scale', 0),
  ];
  return ([q, k, v], offset, given, bias) => {
    const mask = both(given && where(seenKeys(given, dim(q, 0), dim(k, 2)), 0, filler), bias);
    return joinHeads(attend({ q, k, v, mask, scale: scale || undefined, offset, after: isCausal ? 0 : Infinity }));
  };
}

/** What `com.microsoft.Attention` does after its product: gives the result, and the cache if the node wants it. */
export function projectedAttention(
  node: Node,
): (
  projected: Tensor,
  mask: Tensor | undefined,
  past: Tensor | undefined,
  bias: Tensor | undefined,
  frame: Frame,
) => Tensor[] {
  const [heads, sizes, attendTo] = [node.int('num_heads'), node.ints('qkv_hidden_sizes', []), maskedAttention(node)];
  node.choice('do_rotary', [0]);
  node.choice('past_present_share_buffer', [0]);
  node.allow('rotary_embedding_dim');
  return (projected, mask, past, bias, frame) => {
    const parts = sizes.length === 3 ? splitInto(projected, sizes, -1) : projected.split(3, -1);
    const [q, k, v] = parts.map((part) => splitHeads(part, heads)) as Three;
    if (!past && !node.wants(1)) return [attendTo([q, k, v], 0, mask, bias)];
    const present = afterPast(past, stack([k, v]), frame, 3);
    return [attendTo([q, present.slice(0), present.slice(1)], past ? dim(past, 3) : 0, mask, bias), present];
  };
}

const project = (x: Tensor, weight: Tensor | PackedWeight, bias?: Tensor): Tensor =>
  call('linear', inputFor(x, weight), weight, bias, undefined, undefined);

export const CONTRIB_ATTENTION: Operators = {
  'com.microsoft.Attention'(node) {
    const attendTo = projectedAttention(node);
    const parameters = [TENSOR, TRANSPOSED_WEIGHT, BIAS, MAYBE_TENSOR, MAYBE_TENSOR, MAYBE_TENSOR] as const;
    return kernel(parameters, (x, weight, bias, mask, past, added, frame) =>
      attendTo(project(x, weight, bias), mask, past, added, frame),
    );
  },
  'com.microsoft.MultiHeadAttention'(node) {
    const [heads, attendTo] = [node.int('num_heads'), maskedAttention(node)];
    if (node.outputs[3]) unsupported('the output qk');
    const parameters = [
      TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
    ] as const;
    return kernel(parameters, (query, key, value, bias, mask, added, pastKey, pastValue, frame) => {
      const unpacked = (x: Tensor): Tensor[] => x.unstack(3).map((part) => part.swapaxes(1, 2));
      let parts = (!key ? unpacked(query) : !value ? [query, ...unpacked(key)] : [query, key, value]).map((x) =>
        splitHeads(x, heads),
      );
      checkShape(parts.length === 3, () => 'needs queries, keys and values');
      if (bias) {
        const shifts = splitInto(
          bias,
          parts.map((part) => heads * dim(part, 3)),
          0,
        );
        // Keys and values that come with their heads apart have had theirs.
        parts = parts.map((part, index) =>
          index > 0 && key?.ndim === 4 ? part : part.add((shifts[index] as Tensor).reshape([heads, 1, -1])),
        );
      }
      const [q, freshKey, freshValue] = parts as Three;
      const [k, v] = [afterPast(pastKey, freshKey, frame), afterPast(pastValue, freshValue, frame)];
      return [attendTo([q, k, v], pastKey ? dim(pastKey, 2) : 0, mask, added), k, v];
    });
  },
  'com.microsoft.GroupQueryAttention'(node) {
    const [heads, keyHeads, scale] = [
      node.int('num_heads'),
      node.int('kv_num_heads'),
      node.float('scale', 0) || undefined,
    ];
    const [softcap, window] = [node.float('softcap', 0), node.int('local_window_size', -1)];
    const [rotates, isInterleaved] = [node.flag('do_rotary'), node.flag('rotary_interleaved')];
    node.choice('smooth_softmax', [0, -1]);
    node.choice('qk_output', [0]);
    node.choice('causal', [1]);
    const parameters = [
      TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      NUMBERS,
      NUMBER,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
      MAYBE_TENSOR,
    ] as const;
    return kernel(
      parameters,
      (query, key, value, pastKey, pastValue, lasts, total, cosines, sines, placeIds, bias, frame) => {
        let [q, k, v] = (
          key && value
            ? [splitHeads(query, heads), splitHeads(key, keyHeads), splitHeads(value, keyHeads)]
            : splitInto(splitHeads(query, heads + 2 * keyHeads), [heads, keyHeads, keyHeads], 1)
        ) as Three;
        const [count, held] = [dim(q, 2), pastKey ? dim(pastKey, 2) : 0];
        // A first prompt starts at zero, and may be padded on the right.
        const offsets = lasts.map((last) => (count === total ? 0 : last + 1 - count));
        checkShape(
          offsets.length === dim(q, 0) &&
            offsets.every((each) => each >= 0 && each <= held && each + count <= Math.max(total, held)),
          () => `seqlens_k ${showShape(lasts)} does not suit ${String(count)} tokens after ${String(held)}`,
        );
        const places = stack(offsets.map((each) => positions(count).add(each)));
        if (rotates) {
          checkShape(cosines !== undefined && sines !== undefined, () => 'do_rotary needs cos_cache and sin_cache');
          const turns = !placeIds
            ? places
            : count === total
              ? positions(count).add(placeIds.flatten().slice(0))
              : placeIds;
          [q, k] = [q, k].map((x) => rotate(x, cosines.take(turns, 0), sines.take(turns, 0), isInterleaved)) as Three;
        }
        const isAppended = offsets.every((each) => each === held) && total === held + count;
        [k, v] = [k, v].map((fresh, index) => {
          const past = index === 0 ? pastKey : pastValue;
          if (isAppended) return afterPast(past, fresh, frame);
          const room = range(4).map((axis) => [0, axis === 2 ? Math.max(total - held, 0) : 0]);
          return (past ?? narrow(fresh, 2, 0, 0)).pad(room).putAlongAxis(places.expandDims([1, 3]), fresh, 2);
        }) as Three;
        const offset = isAppended ? held : places.slice(':', 0);
        const [seen, values] = isAppended ? [k, v] : [narrow(k, 2, 0, total), narrow(v, 2, 0, total)];
        const before = window > 0 ? window - 1 : Infinity;
        return [
          joinHeads(attend({ q, k: seen, v: values, mask: bias, scale, softcap, offset, before, after: 0 })),
          k,
          v,
        ];
      },
    );
  },
};
