import type { DType } from '../dtype.js';
import { describe, fail, quote } from '../errors.js';
import { checkChoice, checkFlag, checkOptions, isPlainObject } from '../options.js';
import { callAs } from '../runtime/call.js';
import { isHandle, tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import type { FloatOf, Indices } from '../tensor/types.js';
import type { PackedWeight } from './pack.js';

/**
 * A recurrent module's parameters, under PyTorch's names: `weight_ih_l0`, `weight_hh_l0`, `bias_ih_l0` and `bias_hh_l0`,
 * the same with `_reverse`, and so on for each layer. Weights may be packed, and biases left out.
 */
export type RecurrentWeights = Readonly<Record<string, Tensor | PackedWeight>>;

/** The options that the recurrent layers share. */
export interface RecurrentOptions {
  /** By default, as many as the weights have. */
  numLayers?: number;
  /** By default, whether there is a `weight_ih_l0_reverse`. */
  bidirectional?: boolean;
  /** The input and the output are `[batch, steps, features]`. The states keep their layout. */
  batchFirst?: boolean;
  /** The first hidden state, `[layers * directions, batch?, units]`. By default zeros. */
  h0?: Tensor | null;
  /** How many steps each sample has. Past that its states stay, and its output is zeros. */
  lengths?: Indices | null;
}

/** The options of {@link lstm}. */
export interface LstmOptions extends RecurrentOptions {
  /** The first cell state, shaped like `h0`. By default zeros. */
  c0?: Tensor | null;
}

/** The options of {@link rnn}. */
export interface RnnOptions extends RecurrentOptions {
  /** By default `'tanh'`. */
  nonlinearity?: 'tanh' | 'relu';
}

/** What a recurrent layer gives. */
export interface RecurrentResult<D extends DType> {
  /** The last layer's hidden state at each step, `[steps, batch?, directions * units]`. */
  output: Tensor<D>;
  /** The last hidden state of each layer and direction, shaped like `h0`. */
  hn: Tensor<D>;
}

/** What {@link lstm} gives. */
export interface LstmResult<D extends DType> extends RecurrentResult<D> {
  /** The last cell states. */
  cn: Tensor<D>;
}

const OPTIONS = ['numLayers', 'bidirectional', 'batchFirst', 'h0', 'lengths'] as const;
const PARTS = ['weight_ih', 'weight_hh', 'bias_ih', 'bias_hh'];

type Direction = [input: Tensor | PackedWeight, hidden: Tensor | PackedWeight, Tensor | undefined, Tensor | undefined];

/** Each layer's directions. A parameter that none of them takes is an error, since the result would lack its effect. */
function layersOf(label: string, weights: RecurrentWeights, options: RecurrentOptions): Direction[][] {
  if (!isPlainObject(weights) || isHandle(weights))
    fail('ARGUMENT', label, `weights must be an object with weight_ih_l0 and so on, got ${describe(weights)}`);
  const unused = new Set(Object.keys(weights));
  const { bidirectional = unused.has('weight_ih_l0_reverse') } = options;
  const { numLayers = [...unused].filter((name) => /^weight_ih_l\d+$/.test(name)).length || 1 } = options;
  if (!Number.isInteger(numLayers) || numLayers < 1)
    fail('ARGUMENT', label, `numLayers must be a positive integer, got ${describe(numLayers)}`);
  const layers: Direction[][] = [];
  while (layers.length < numLayers) {
    const directionOf = (suffix: string): Direction =>
      PARTS.map((part, index) => {
        const name = `${part}_l${String(layers.length)}${suffix}`;
        if (!unused.delete(name) && index < 2) fail('ARGUMENT', label, `weights has no ${name}`);
        return weights[name];
      }) as Direction;
    layers.push((bidirectional ? ['', '_reverse'] : ['']).map(directionOf));
  }
  for (const name of unused) fail('ARGUMENT', label, `weights has ${quote(name)}, which these layers do not take`);
  return layers;
}

function runLayers<D extends DType>(
  label: string,
  op: 'lstm' | 'gru' | 'rnnTanh' | 'rnnRelu',
  x: Tensor,
  weights: RecurrentWeights,
  options: LstmOptions,
): LstmResult<D> {
  const layers = layersOf(label, weights, options);
  const count = layers.flat().length;
  const { batchFirst = false, h0, c0, lengths } = options;
  checkFlag(label, 'batchFirst', batchFirst);
  if (!isHandle(x)) fail('ARGUMENT', label, `x must be a tensor, got ${describe(x)}`);
  const isSingle = x.ndim === 2;
  const swaps = batchFirst && x.ndim === 3;
  const statesOf = (name: string, given: Tensor | null | undefined): Tensor[] => {
    if (given === undefined || given === null) return [];
    if (!isHandle(given) || given.ndim !== x.ndim || given.shape[0] !== count)
      fail('SHAPE', label, `${name} must be a tensor of [${String(count)}, ${isSingle ? '' : 'batch, '}units]`);
    return (isSingle ? given.expandDims(1) : given).unstack();
  };
  const join = (states: Tensor[]): Tensor => callAs(label, isSingle ? 'concat' : 'stack', states, 0);

  return tidy(() => {
    const [hidden, cells] = [statesOf('h0', h0), statesOf('c0', c0)];
    let sequence = isSingle ? x.expandDims(1) : swaps ? x.swapaxes(0, 1) : x;
    let index = 0;
    for (const directions of layers) {
      const outputs = directions.map((parts, turn) => {
        const results = callAs(label, op, sequence, ...parts, hidden[index], cells[index], lengths, turn === 1);
        [, hidden[index], cells[index]] = results as [Tensor, Tensor, Tensor];
        ++index;
        return results[0] as Tensor;
      });
      sequence = outputs.length === 1 ? (outputs[0] as Tensor) : callAs(label, 'concat', outputs, 2);
    }
    const output = isSingle ? sequence.squeeze(1) : swaps ? sequence.swapaxes(0, 1).contiguous() : sequence;
    return { output, hn: join(hidden), ...(op === 'lstm' && { cn: join(cells) }) } as LstmResult<D>;
  });
}

/** PyTorch's `LSTM` over `[steps, batch?, inputs]`. The gates are in its order: input, forget, cell and output. */
export function lstm<D extends DType>(
  x: Tensor<D>,
  weights: RecurrentWeights,
  options?: LstmOptions,
): LstmResult<FloatOf[D]> {
  return runLayers('lstm', 'lstm', x, weights, checkOptions('lstm', options, [...OPTIONS, 'c0']));
}

/** PyTorch's `GRU` over `[steps, batch?, inputs]`. The gates are in its order: reset, update and new. */
export function gru<D extends DType>(
  x: Tensor<D>,
  weights: RecurrentWeights,
  options?: RecurrentOptions,
): RecurrentResult<FloatOf[D]> {
  return runLayers('gru', 'gru', x, weights, checkOptions('gru', options, OPTIONS));
}

/** PyTorch's `RNN` over `[steps, batch?, inputs]`. */
export function rnn<D extends DType>(
  x: Tensor<D>,
  weights: RecurrentWeights,
  options?: RnnOptions,
): RecurrentResult<FloatOf[D]> {
  const checked = checkOptions('rnn', options, [...OPTIONS, 'nonlinearity']);
  const isRelu = checkChoice('rnn', 'nonlinearity', checked.nonlinearity ?? 'tanh', ['tanh', 'relu']) === 1;
  return runLayers('rnn', isRelu ? 'rnnRelu' : 'rnnTanh', x, weights, checked);
}
