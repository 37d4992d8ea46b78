import type { DType } from '../dtype.js';
import { checkChoice, checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf } from '../tensor/types.js';

/** The options of {@link attention}. */
export interface AttentionOptions {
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
  const { mask, causal = false, scale } = checkOptions('attention', options, ['mask', 'causal', 'scale']);
  checkChoice('attention', 'causal', causal, [false, true, 'bottom-right']);
  return call('attention', q, k, v, mask, causal !== false, causal === 'bottom-right', scale);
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
}

/** Turns pairs of features of `[..., length, depth]` by angles that grow with the position (RoPE). */
export function rotaryEmbedding<D extends DType>(x: Tensor<D>, options?: RotaryOptions): Tensor<FloatOf[D]> {
  const checked = checkOptions('rotaryEmbedding', options, ['offset', 'base', 'interleaved', 'depth']);
  const { offset = 0, base = 10000, interleaved = false, depth } = checked;
  return call('rotaryEmbedding', x, offset, base, interleaved, depth);
}
