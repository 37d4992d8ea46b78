import { isFloat, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { where } from '../functions/broadcast.js';
import { ones } from '../functions/create.js';
import { tensor } from '../functions/from-values.js';
import { checkChoice, checkOptions, isList } from '../options.js';
import { call } from '../runtime/call.js';
import { tidy } from '../runtime/handle.js';
import { cast, operandFor, runAs, sizeAlong } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf, Operand } from '../tensor/types.js';
import { isTypedArray } from '../typed-arrays.js';
import { dropout, drops, type DropoutOptions } from './dropout.js';

/** The options of {@link attention}. */
export interface AttentionOptions extends DropoutOptions {
  /**
   * Broadcasts to `[batch, heads, queries, keys]`. A bool mask is true where a query may attend; a float mask is added
   * to the scores.
   */
  mask?: Tensor | null;
  /**
   * Hides later keys. `true` lines the first query up with the first key, as PyTorch does. `'bottom-right'` lines the
   * last query up with the last key, for new tokens over a key-value cache.
   */
  causal?: boolean | 'bottom-right';
  /** Multiplies the scores. By default 1 / sqrt(depth). */
  scale?: number;
  /** The probability of zeroing each attention weight, by default 0. With it, memory is quadratic in the length. */
  dropout?: number;
}

/** The fused kernel never holds the weights, so dropout needs them written out. */
function attentionWithDropout(q: Tensor, k: Tensor, v: Tensor, p: number, options: AttentionOptions): Tensor {
  const { mask, causal, rng } = options;
  const shape = call('attentionScoresShape', q, k, v, mask);
  const [heads = 1, queries = 0, keys = 0] = [1, ...shape].slice(-3);
  const { scale = 1 / Math.sqrt(sizeAlong(q, -1) || 1) } = options;
  const working = q.dtype === 'float64' ? q.dtype : 'float32';
  const forEachHead = (x: Tensor): Tensor => {
    const own = sizeAlong(x, -3);
    return cast(own > 1 && own < heads ? x.repeat(heads / own, -3) : x, working);
  };
  if (typeof scale !== 'number') fail('ARGUMENT', 'attention', `scale must be a number, got ${describe(scale)}`);
  let scores: Tensor = cast(q, working).mul(scale).matmul(forEachHead(k).matrixTranspose());
  if (mask) {
    const own = operandFor('attention', mask, scores);
    scores = own.dtype === 'bool' ? where(own, scores, -Infinity) : scores.add(cast(own, working));
  }
  if (causal) {
    const isSeen = ones([queries, keys], { dtype: 'bool', device: q.device }).tril(
      causal === true ? 0 : keys - queries,
    );
    scores = where(isSeen, scores, -Infinity);
  }
  // The softmax of a query that sees no key would be NaN, and so would its gradient.
  const isBlind = scores.eq(-Infinity).all(-1, { keepdims: true });
  const weights = dropout(where(isBlind, 0, scores).softmax().broadcastTo(shape), p, { rng });
  return cast(where(isBlind, 0, weights.matmul(forEachHead(v))), isFloat(q.dtype) ? q.dtype : working);
}

/**
 * softmax(q kᵀ * scale + mask) v, on `[batch, heads, length, depth]`, in memory that is linear in the length.
 * Views are read in place. `k` and `v` may have fewer heads than `q`, each serving a group of its heads.
 * A query that may attend to no key gives zeros.
 */
export function attention<D extends DType>(
  q: Tensor<D>,
  k: Tensor,
  v: Tensor,
  options?: AttentionOptions,
): Tensor<FloatOf[D]> {
  const op = 'attention';
  const checked = checkOptions(op, options, ['mask', 'causal', 'scale', 'dropout', 'training', 'rng']);
  const { mask, causal = false, scale, dropout: p = 0, training = true } = checked;
  checkChoice(op, 'causal', causal, [false, true, 'bottom-right']);
  if (drops(op, 'dropout', p, training)) {
    return runAs(op, () =>
      attentionWithDropout(operandFor(op, q), operandFor(op, k, q), operandFor(op, v, q), p, checked),
    );
  }
  return call(op, q, k, v, mask, causal !== false, causal === 'bottom-right', scale);
}

/** The options of {@link rotaryEmbedding}. */
export interface RotaryOptions {
  /** The position of the first token: the number already in a key-value cache. By default 0. */
  offset?: number;
  /** Pair `i` turns by position * base^(-2i / depth). By default 10000. */
  base?: number;
  /** Pairs neighbours, as GPT-J does. By default the first half is paired with the second, as in Llama and GPT-NeoX. */
  interleaved?: boolean;
  /** How many leading features to turn; the rest pass through. By default all. */
  depth?: number;
  /** Each token's position, to which `offset` is added: `[length]` or `[batch, length]`. By default 0, 1, 2... */
  positions?: Tensor | ArrayLike<number>;
  /** In place of `base`, the radians by which each pair turns from one position to the next: `[depth / 2]`. */
  frequencies?: Tensor | ArrayLike<number>;
}

/** Turns pairs of features of `[..., length, depth]` by angles that grow with the position (RoPE). */
export function rotaryEmbedding<D extends DType>(x: Tensor<D>, options?: RotaryOptions): Tensor<FloatOf[D]> {
  const op = 'rotaryEmbedding';
  const checked = checkOptions(op, options, ['offset', 'base', 'interleaved', 'depth', 'positions', 'frequencies']);
  const { offset = 0, base, interleaved = false, depth, positions, frequencies } = checked;
  if (base !== undefined && frequencies !== undefined) fail('ARGUMENT', op, 'takes base or frequencies, not both');
  // Typed arrays keep float64 on the way to either device.
  const widened = (values: unknown): Operand | undefined => {
    if (!isList(values) && !isTypedArray(values)) return values as Tensor | undefined;
    const made = tensor(values as number[], { dtype: 'float64' });
    return made.ndim > 1 ? ((values as unknown[]).map(widened) as Operand) : made.toTypedArray();
  };
  return tidy(() => call(op, x, offset, base ?? 10000, interleaved, depth, widened(positions), widened(frequencies)));
}
