// Rotary position embeddings.
import { concat, stack } from '../../functions/join.js';
import { showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, TENSOR } from '../parameters.js';
import { dim, narrow, widened } from '../values.js';
import { joinHeads, splitHeads } from './heads.js';
import { positions } from './indexing.js';

/** Turns the first features of [batch, heads, length, depth] by angles of [batch, length, pairs]. */
export function rotate(x: Tensor, cosines: Tensor, sines: Tensor, isInterleaved: boolean): Tensor {
  const pairs = dim(cosines, -1);
  checkShape(2 * pairs <= dim(x, -1), () => `cannot turn ${String(pairs)} pairs of shape ${showShape(x.shape)}`);
  const [cos, sin] = [widened(cosines).expandDims(-3), widened(sines).expandDims(-3)];
  const first = isInterleaved ? narrow(x, -1, 0, 2 * pairs, 2) : narrow(x, -1, 0, pairs);
  const second = isInterleaved ? narrow(x, -1, 1, 2 * pairs, 2) : narrow(x, -1, pairs, 2 * pairs);
  const turned = [first.mul(cos).sub(second.mul(sin)), first.mul(sin).add(second.mul(cos))];
  const parts = isInterleaved ? [stack(turned, -1).reshape([...x.shape.slice(0, -1), 2 * pairs])] : turned;
  return cast(concat([...parts, narrow(x, -1, 2 * pairs)], -1), x.dtype);
}

function rotaryOf(
  node: Node,
  isContrib: boolean,
): (x: Tensor, cosines: Tensor, sines: Tensor, places?: Tensor) => Tensor {
  const [isInterleaved, turned, heads] = [
    node.flag('interleaved'),
    node.int('rotary_embedding_dim', 0),
    node.int('num_heads', 0),
  ];
  return (given, cosines, sines, places) => {
    const count = heads || (isContrib ? dim(given, -1) / (2 * dim(cosines, -1)) : 0);
    const x = splitHeads(given, count);
    const pairs = (turned || dim(x, -1)) / 2;
    const [cos, sin] = [cosines, sines].map((table) =>
      narrow(places ? table.take(places, 0) : table, -1, 0, Math.floor(pairs)),
    ) as [Tensor, Tensor];
    checkShape(
      dim(cos, -1) === pairs,
      () => `tables of shape ${showShape(cosines.shape)} cannot turn ${String(2 * pairs)} features`,
    );
    const result = rotate(x, cos, sin, isInterleaved);
    return given.ndim === 3 ? joinHeads(result) : result;
  };
}

export const ROTARY: Operators = {
  RotaryEmbedding: (node) => kernel([TENSOR, TENSOR, TENSOR, MAYBE_TENSOR], rotaryOf(node, false)),
  'com.microsoft.RotaryEmbedding'(node) {
    const rotary = rotaryOf(node, true);
    node.choice('is_packed_batching', [0]);
    node.choice('scale', [1]);
    return kernel([TENSOR, TENSOR, TENSOR, TENSOR], (x, places, cosines, sines) =>
      // One position is that of the first token.
      rotary(x, cosines, sines, places.ndim < 2 ? positions(dim(x, -2)).add(places.reshape([])) : places),
    );
  },
};
