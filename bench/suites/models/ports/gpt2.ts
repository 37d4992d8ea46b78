// distilgpt2: a six-layer GPT-2, which reads a prompt once and then one token at a time.
import { onesLike, type Tensor, tensor, tidy, zeros } from 'flattensor';
import { attention, embedding, layerNorm, linear, pack } from 'flattensor/nn';

import type { Precision } from '../../../../demo/models/catalog.js';
import { type Packed, through, Weights } from '../../../../demo/photos/weights.js';
import { mergeHeads, type Norm, splitHeads, takeNorm } from './transformer.js';

const LAYERS = 6;
const HEADS = 12;
const DEPTH = 64;
const OUTLIERS = 8;

/** The most tokens that the model can see, prompt included. */
const CONTEXT = 1024;

interface Layer {
  attentionNorm: Norm;
  queryKeyValue: Packed;
  attentionOut: Packed;
  hiddenNorm: Norm;
  up: Packed;
  down: Packed;
  /** The keys and values of the tokens so far: `[2, 1, heads, context, depth]`. */
  cache: Tensor;
}

function readLayer(weights: Weights, prefix: string, precision: Precision): Layer {
  // GPT-2 stores its weights as [in, out], the transpose of what `linear` takes.
  const dense = (name: string) => {
    const transposed = weights.derive(() => weights.take(`${prefix}.${name}.weight`).T);
    return weights.pack(transposed, weights.take(`${prefix}.${name}.bias`), precision);
  };
  return {
    attentionNorm: takeNorm(weights, `${prefix}.ln_1`),
    queryKeyValue: dense('attn.c_attn'),
    attentionOut: dense('attn.c_proj'),
    hiddenNorm: takeNorm(weights, `${prefix}.ln_2`),
    up: dense('mlp.c_fc'),
    down: dense('mlp.c_proj'),
    cache: weights.own(zeros([2, 1, HEADS, CONTEXT, DEPTH])),
  };
}

const norm = (x: Tensor, { weight, bias }: Norm) => layerNorm(x, weight, bias);

/** `x` holds the tokens from `start` up to `end`, and the cache those before them. */
function decode(x: Tensor, layer: Layer, start: number, end: number): Tensor {
  const { queryKeyValue, attentionOut, up, down, cache } = layer;
  const heads = splitHeads(linear(norm(x, layer.attentionNorm), queryKeyValue.weight, queryKeyValue.bias), HEADS);
  cache.slice('...', [start, end], []).copyFrom(heads.slice([1, 3]));
  const past = (part: number) => cache.slice(part, '...', [0, end], []);
  const context = mergeHeads(attention(heads.slice(0), past(0), past(1), { causal: 'bottom-right' }), x);
  const attended = linear(context, attentionOut.weight, attentionOut.bias, { residual: x });
  const hidden = linear(norm(attended, layer.hiddenNorm), up.weight, up.bias, { activation: 'geluTanh' });
  return linear(hidden, down.weight, down.bias, { residual: attended });
}

/**
 * The last norm makes a few features a hundred times the size of the rest, which magnify the rounding of their
 * weights. Those stay in float32; quantised, they would change the likeliest token one time in fourteen.
 */
function int8Head(weights: Weights, words: Tensor, gains: Tensor): (x: Tensor) => Tensor {
  const packed = weights.own(pack(words, { dtype: 'int8' }));
  const outliers = weights.derive(() => gains.abs().topk(OUTLIERS).indices);
  const isOrdinary = weights.derive(() => onesLike(gains).put(outliers, 0));
  const exact = weights.derive(() => words.T.take(outliers, 0));
  return (x) => linear(x.mul(isOrdinary), packed, null, { residual: x.take(outliers).matmul(exact) });
}

export class Gpt2 {
  readonly #weights: Weights;
  readonly #words: Tensor;
  readonly #positions: Tensor;
  readonly #layers: Layer[];
  readonly #outputNorm: Norm;
  readonly #head: (x: Tensor) => Tensor;

  /** Takes over the checkpoint's tensors. */
  constructor(checkpoint: Record<string, Tensor>, precision: Precision) {
    const weights = (this.#weights = new Weights(checkpoint));
    this.#words = weights.take('transformer.wte.weight');
    this.#positions = weights.take('transformer.wpe.weight');
    this.#layers = Array.from({ length: LAYERS }, (_, index) =>
      readLayer(weights, `transformer.h.${String(index)}`, precision),
    );
    this.#outputNorm = takeNorm(weights, 'transformer.ln_f');
    weights.dropUnused();
    // The head shares the word embeddings. It meets one row at a time, so a float32 copy would only cost 154 MB.
    this.#head =
      precision === 'int8' ? int8Head(weights, this.#words, this.#outputNorm.weight) : (x) => linear(x, this.#words);
  }

  /**
   * The score of every token that could follow `ids`: `[50257]`. They stand at position `start`, after the tokens
   * that earlier calls left in the cache.
   */
  logits(ids: number[], start: number): Tensor {
    const end = start + ids.length;
    if (end > CONTEXT) throw new Error(`the text has ${String(end)} tokens, and the model takes ${String(CONTEXT)}`);
    return tidy(() => {
      const input = embedding(tensor([ids], { dtype: 'int32' }), this.#words).add(this.#positions.slice([start, end]));
      const output = through(input, this.#layers, (x, layer) => decode(x, layer, start, end));
      return this.#head(norm(output.slice(0, -1), this.#outputNorm));
    });
  }

  dispose(): void {
    this.#weights.dispose();
  }
}
