// Attention whose state is a matrix of fixed size for each head.
import { zeros } from '../../functions/create.js';
import { stack } from '../../functions/join.js';
import { tidy } from '../../runtime/handle.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { malformed } from '../errors.js';
import type { Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, TENSOR } from '../parameters.js';
import { dim, narrow, widened } from '../values.js';
import { joinHeads, splitHeads } from './heads.js';

export const LINEAR_ATTENTION: Operators = {
  LinearAttention(node) {
    const rule = node.choice('update_rule', ['gated_delta', 'linear', 'gated', 'delta']);
    const [queryHeads, keyHeads, scale] = [node.int('q_num_heads'), node.int('kv_num_heads'), node.float('scale', 0)];
    const heads = node.int('v_num_heads', 0) || keyHeads;
    node.allow('chunk_size');
    if (rule.startsWith('gated') !== Boolean(node.inputs[4]) || rule.endsWith('delta') !== Boolean(node.inputs[5]))
      malformed(`the inputs do not suit the rule ${rule}`);
    return kernel(
      [TENSOR, TENSOR, TENSOR, MAYBE_TENSOR, MAYBE_TENSOR, MAYBE_TENSOR],
      (query, key, value, past, decay, beta) => {
        const apart = (x: Tensor, count: number): Tensor =>
          splitHeads(widened(x), count).repeat(Math.ceil(heads / count), 1);
        const [q, k, v] = [apart(query, queryHeads), apart(key, keyHeads), apart(value, heads)];
        const [factors, rates] = [decay && apart(decay, heads).exp(), beta && apart(beta, dim(beta, -1))];
        const [batch, length, depth] = [dim(q, 0), dim(q, 2), dim(q, 3)];
        const grouped = q
          .reshape([batch, heads, Math.floor(dim(q, 1) / heads), length, depth])
          .mul(scale || depth ** -0.5);
        let state: Tensor = past ? past.astype(q.dtype) : zeros([batch, heads, depth, dim(v, 3)], { dtype: q.dtype });
        const [results, states]: [Tensor[], Tensor[]] = [[], []];
        for (let step = 0; step < length; ++step) {
          const at = (x: Tensor): Tensor => narrow(x, 2, step, step + 1);
          const old = state;
          state = tidy(() => {
            const kept = factors ? old.mul(at(factors).matrixTranspose()) : old;
            return kept.add(
              at(k)
                .matrixTranspose()
                .mul(rates ? at(v).sub(at(k).matmul(kept)).mul(at(rates)) : at(v)),
            );
          });
          results.push(grouped.slice('...', step, ':').matmul(state));
          if (node.wants(2)) states.push(state);
          else old.dispose();
        }
        const shape = [batch, dim(q, 1), length, dim(v, 3)];
        const result = joinHeads(length > 0 ? stack(results, 3).reshape(shape) : zeros(shape));
        const history = states.length > 0 ? stack(states, 1) : state.expandDims(1).take([], 1);
        return [cast(result, query.dtype), ...[state, history].map((each) => cast(each, (past ?? query).dtype))];
      },
    );
  },
};
