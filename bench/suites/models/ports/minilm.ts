// all-MiniLM-L6-v2: a six-layer BERT, whose mean output places sentences of like meaning close together.
import { concat, type Tensor, tensor, tidy } from 'flattensor';
import { attention, embedding, layerNorm, linear, normalize } from 'flattensor/nn';

import type { Precision } from '../../../../demo/models/catalog.js';
import { type Packed, through, Weights } from '../../../../demo/photos/weights.js';
import { mergeHeads, type Norm, splitHeads, takeNorm } from './transformer.js';

const LAYERS = 6;
const HEADS = 12;
const PADDING_ID = 0;

interface Layer {
  queryKeyValue: Packed;
  attentionOut: Packed;
  attentionNorm: Norm;
  up: Packed;
  down: Packed;
  outputNorm: Norm;
}

function readLayer(weights: Weights, prefix: string, precision: Precision): Layer {
  const dense = (name: string) =>
    weights.pack(
      weights.take(`${prefix}.${name}.dense.weight`),
      weights.take(`${prefix}.${name}.dense.bias`),
      precision,
    );
  // One wide product is faster than three narrow ones.
  const joined = (part: string) =>
    weights.derive(() =>
      concat(['query', 'key', 'value'].map((name) => weights.take(`${prefix}.attention.self.${name}.${part}`))),
    );
  return {
    queryKeyValue: weights.pack(joined('weight'), joined('bias'), precision),
    attentionOut: dense('attention.output'),
    attentionNorm: takeNorm(weights, `${prefix}.attention.output.LayerNorm`),
    up: dense('intermediate'),
    down: dense('output'),
    outputNorm: takeNorm(weights, `${prefix}.output.LayerNorm`),
  };
}

const norm = (x: Tensor, { weight, bias }: Norm) => layerNorm(x, weight, bias, { eps: 1e-12 });

function encode(x: Tensor, layer: Layer, mask: Tensor | undefined): Tensor {
  const { queryKeyValue, attentionOut, up, down } = layer;
  const heads = splitHeads(linear(x, queryKeyValue.weight, queryKeyValue.bias), HEADS);
  const context = mergeHeads(attention(heads.slice(0), heads.slice(1), heads.slice(2), { mask }), x);
  const attended = norm(linear(context, attentionOut.weight, attentionOut.bias, { residual: x }), layer.attentionNorm);
  const hidden = linear(attended, up.weight, up.bias, { activation: 'gelu' });
  return norm(linear(hidden, down.weight, down.bias, { residual: attended }), layer.outputNorm);
}

export class MiniLM {
  readonly #weights: Weights;
  readonly #words: Tensor;
  readonly #positions: Tensor;
  readonly #inputNorm: Norm;
  readonly #layers: Layer[];

  /** Takes over the checkpoint's tensors. */
  constructor(checkpoint: Record<string, Tensor>, precision: Precision) {
    const weights = (this.#weights = new Weights(checkpoint));
    this.#words = weights.take('embeddings.word_embeddings.weight');
    // Every token is of the first segment, so that segment's embedding is added once, here.
    this.#positions = weights.derive(() =>
      weights
        .take('embeddings.position_embeddings.weight')
        .add(weights.take('embeddings.token_type_embeddings.weight').slice(0)),
    );
    this.#inputNorm = takeNorm(weights, 'embeddings.LayerNorm');
    this.#layers = Array.from({ length: LAYERS }, (_, index) =>
      readLayer(weights, `encoder.layer.${String(index)}`, precision),
    );
    weights.dropUnused();
  }

  /** A unit vector for each list of token ids: `[sentences, 384]`. */
  embed(sentences: number[][]): Tensor {
    const length = Math.max(...sentences.map((ids) => ids.length));
    const padded = <T>(valueAt: (ids: number[], index: number) => T) =>
      sentences.map((ids) => Array.from({ length }, (_, index) => valueAt(ids, index)));
    return tidy(() => {
      const tokens = tensor(
        padded((ids, index) => ids[index] ?? PADDING_ID),
        { dtype: 'int32' },
      );
      const isPadded = sentences.some((ids) => ids.length < length);
      const isToken = isPadded ? tensor(padded((ids, index) => index < ids.length)) : undefined;
      const mask = isToken?.expandDims([1, 2]);
      const input = norm(embedding(tokens, this.#words).add(this.#positions.slice([0, length])), this.#inputNorm);
      const output = through(input, this.#layers, (x, layer) => encode(x, layer, mask));
      // The sum has the direction of the mean, and only the direction is kept.
      return normalize((isToken ? output.mul(isToken.expandDims(2)) : output).sum(1));
    });
  }

  dispose(): void {
    this.#weights.dispose();
  }
}
