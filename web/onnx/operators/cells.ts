// One step of a recurrent operator, with all the variations that the standard allows. Gates are in PyTorch's order.
import { where } from '../../functions/broadcast.js';
import type { PackedWeight } from '../../nn/pack.js';
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import { quote } from '../../errors.js';
import { malformed, unsupported } from '../errors.js';
import type { Node } from '../node.js';

export type CellKind = 'LSTM' | 'GRU' | 'RNN';

/** A weight of [gates * units, inputs], or a function that multiplies by one and adds the bias. */
export type Projection = Tensor | PackedWeight | ((x: Tensor, bias: Tensor | undefined) => Tensor);

export const project = (weight: Projection, x: Tensor, bias: Tensor | undefined): Tensor =>
  typeof weight === 'function' ? weight(x, bias) : call('linear', x, weight, bias, undefined, undefined);

export type States = [hidden: Tensor, cell?: Tensor];

export interface Cell {
  /** The op that runs a whole sequence of such steps, if there is one. */
  readonly op: 'lstm' | 'gru' | 'earlyResetGru' | 'rnnTanh' | 'rnnRelu' | undefined;
  /** `recall` gives the sums from a hidden state. */
  readonly step: (fromInput: Tensor, states: States, recall: (hidden: Tensor) => Tensor, peepholes?: Tensor) => States;
}

type Activation = (x: Tensor) => Tensor;

/** Each function, and the defaults of the parameters that it takes. */
const ACTIVATIONS = new Map<string, [apply: (x: Tensor, alpha: number, beta: number) => Tensor, ...number[]]>([
  ['relu', [(x) => x.relu()]],
  ['tanh', [(x) => x.tanh()]],
  ['sigmoid', [(x) => x.sigmoid()]],
  ['affine', [(x, alpha, beta) => x.mul(alpha).add(beta), 1, 0]],
  ['leakyrelu', [(x, alpha) => call('leakyRelu', x, alpha, undefined), 0.01]],
  ['thresholdedrelu', [(x, alpha) => where(x.gt(alpha), x, 0), 1]],
  ['scaledtanh', [(x, alpha, beta) => x.mul(beta).tanh().mul(alpha), 1, 1]],
  ['hardsigmoid', [(x, alpha, beta) => call('hardsigmoid', x, alpha, beta), 0.2, 0.5]],
  ['elu', [(x, alpha) => call('elu', x, alpha, undefined), 1]],
  ['softsign', [(x) => x.div(x.abs().add(1))]],
  ['softplus', [(x) => x.logaddexp(0)]],
]);

const USUAL = { LSTM: ['sigmoid', 'tanh', 'tanh'], GRU: ['sigmoid', 'tanh'], RNN: ['tanh'] };

/** A cell for each direction. */
export function readCells(node: Node, kind: CellKind, directions: number): Cell[] {
  const usual = USUAL[kind];
  const listed = node.strings('activations', [...usual, ...usual]).map((name) => name.toLowerCase());
  const given = ['activation_alpha', 'activation_beta'].map((name) => [...node.floats(name, [])]);
  const limit = node.float('clip', Infinity);
  const isCoupled = kind === 'LSTM' && node.flag('input_forget');
  const resetsFirst = kind === 'GRU' && !node.flag('linear_before_reset');
  if (listed.length < directions * usual.length) malformed('there are too few activations');
  if (!(limit > 0)) malformed('clip is not positive');
  const clipped = (x: Tensor): Tensor => (limit === Infinity ? x : x.clip(-limit, limit));

  return Array.from({ length: directions }, (): Cell => {
    const names = listed.splice(0, usual.length);
    const [f, g, h] = names.map((name): Activation => {
      const [apply, ...defaults] = ACTIVATIONS.get(name) ?? unsupported(`the activation ${quote(name)}`);
      const [alpha = 0, beta = 0] = defaults.map((value, index) => given[index]?.shift() ?? value);
      return (x) => apply(x, alpha, beta);
    }) as [Activation, Activation, Activation];
    const isUnclipped = limit === Infinity;
    const isUsual = isUnclipped && !isCoupled && names.join() === usual.join();

    if (kind === 'RNN') {
      return {
        op: isUsual ? 'rnnTanh' : isUnclipped && names[0] === 'relu' ? 'rnnRelu' : undefined,
        step: (fromInput, [hidden], recall) => [f(clipped(fromInput.add(recall(hidden))))],
      };
    }
    if (kind === 'GRU') {
      return {
        op: isUsual ? (resetsFirst ? 'earlyResetGru' : 'gru') : undefined,
        step(fromInput, [hidden], recall) {
          const fromHidden = recall(hidden);
          const [reset, update] = f(clipped(fromInput.add(fromHidden))).split(3, 1) as [Tensor, Tensor];
          const last = (sums: Tensor): Tensor => sums.split(3, 1)[2] as Tensor;
          const recalled = resetsFirst ? last(recall(hidden.mul(reset))) : last(fromHidden).mul(reset);
          const candidate = g(clipped(last(fromInput).add(recalled)));
          return [hidden.sub(candidate).mul(update).add(candidate)];
        },
      };
    }
    return {
      op: isUsual ? 'lstm' : undefined,
      step(fromInput, states, recall, peepholes) {
        const [hidden, cell] = states as [Tensor, Tensor];
        if (isUsual && !peepholes) return call('lstmStep', fromInput, recall(hidden), cell);
        const sums = fromInput.add(recall(hidden)).split(4, 1) as [Tensor, Tensor, Tensor, Tensor];
        // These keep the standard's order: input, output, forget.
        const [toInput, toOutput, toForget] = peepholes?.split(3) ?? [];
        const gate = (sum: Tensor, seen: Tensor, weights?: Tensor): Tensor =>
          f(clipped(weights ? sum.add(seen.mul(weights)) : sum));
        const input = gate(sums[0], cell, toInput);
        const forget = isCoupled ? input.neg().add(1) : gate(sums[1], cell, toForget);
        const next = forget.mul(cell).add(input.mul(g(clipped(sums[2]))));
        return [gate(sums[3], next, toOutput).mul(h(next)), next];
      },
    };
  });
}
