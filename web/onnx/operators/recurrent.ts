// LSTM, GRU and RNN. Their usual forms run in C++ from end to end, and the others a step at a time.
import { where } from '../../functions/broadcast.js';
import { zeros, zerosLike } from '../../functions/create.js';
import { stack } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import { sameShape, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, reject, unsupported } from '../errors.js';
import type { Node, Operator, Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, optional, parameter, TENSOR, WEIGHT, type Parameter } from '../parameters.js';
import { dim, toTensor, widened } from '../values.js';
import { project, readCells, type Cell, type CellKind, type Projection, type States } from './cells.js';
import { below } from './indexing.js';
import { splitInto } from './shaping.js';

/** Where each of PyTorch's gates is among the standard's. */
const ORDERS = { LSTM: [0, 2, 3, 1], GRU: [1, 0, 2], RNN: [0] };

/** Puts the gates along the first axis in PyTorch's order. */
export const inGateOrder = (kind: CellKind, x: Tensor): Tensor =>
  x.reshape([ORDERS[kind].length, -1]).take(ORDERS[kind], 0).reshape(x.shape);

/** For each direction, the input's bias and the hidden state's. */
export const biasesOf = (kind: CellKind): Parameter<Tensor[][] | undefined> =>
  optional(
    parameter((value) =>
      widened(toTensor(value))
        .unstack()
        .map((both) => both.split(2).map((bias) => inGateOrder(kind, bias))),
    ),
  );

/** Weights and biases have an entry for each direction. The rest are as the node takes them. */
export interface Recurrence {
  x: Tensor;
  inputWeights: readonly Projection[];
  hiddenWeights: readonly Projection[];
  units: number;
  biases: Tensor[][] | undefined;
  lengths: Tensor | undefined;
  hidden: Tensor | undefined;
  cell?: Tensor | undefined;
  peepholes?: Tensor | undefined;
}

/** Gives the outputs, and the last states. */
function stepThrough(
  fromInputs: Tensor,
  first: States,
  advance: (fromInput: Tensor, states: States) => States,
  given: Tensor | undefined,
  isReversed: boolean,
): Tensor[] {
  const steps = dim(fromInputs, 0);
  const lengths =
    given && below(steps + 1, given, () => reject('ARGUMENT', `lengths must be from 0 to ${String(steps)}`));
  const outputs: Tensor[] = [];
  let states = first;
  for (let turn = 0; turn < steps; ++turn) {
    const step = isReversed ? steps - 1 - turn : turn;
    const [output, ...next] = tidy(() => {
      const made = advance(fromInputs.slice(step), states) as Tensor[];
      const moves = lengths?.gt(step).expandDims(1);
      const kept = (fresh: Tensor, old: Tensor | number): Tensor => (moves ? where(moves, fresh, old) : fresh);
      return [kept(made[0] as Tensor, 0), ...made.map((state, index) => kept(state, states[index] as Tensor))];
    });
    outputs[step] = output;
    states = next as States;
  }
  const none = (): Tensor => zeros([0, ...first[0].shape], { dtype: first[0].dtype });
  return [steps === 0 ? none() : stack(outputs), ...(states as Tensor[])];
}

export function readRecurrence(node: Node, kind: CellKind): (given: Recurrence) => Tensor[] {
  const direction = node.choice('direction', ['forward', 'reverse', 'bidirectional']);
  const cells = readCells(node, kind, direction === 'bidirectional' ? 2 : 1);
  const [isBatchFirst, stated] = [node.flag('layout'), node.int('hidden_size', 0)];
  const arranged = (x: Tensor): Tensor => (isBatchFirst ? x.swapaxes(0, 1) : x);

  return ({ x, inputWeights, hiddenWeights, units, biases, lengths, hidden, cell, peepholes }) => {
    const sequence = arranged(widened(x));
    const shape = [cells.length, dim(sequence, 1), units];
    const [hiddens, memories] = [hidden && arranged(hidden), cell && arranged(cell)];
    checkShape(
      x.ndim === 3 &&
        (stated || units) === units &&
        [inputWeights, hiddenWeights, biases ?? cells].every((list) => list.length === cells.length) &&
        [hiddens, memories].every((state) => !state || sameShape(state.shape, shape)) &&
        (!lengths || sameShape(lengths.shape, [dim(sequence, 1)])) &&
        (!peepholes || sameShape(peepholes.shape, [cells.length, 3 * units])),
      () => `an input does not suit the directions, batch and units ${showShape(shape)}`,
    );

    const runDirection = ({ op, step }: Cell, index: number): (Tensor | undefined)[] => {
      const [onInput, onHidden] = [inputWeights[index], hiddenWeights[index]] as [Projection, Projection];
      const [inputBias, hiddenBias] = biases?.[index] ?? [];
      const [h, c] = [hiddens?.slice(index), memories?.slice(index)];
      const isReversed = index === 1 || direction === 'reverse';
      if (op && !peepholes && typeof onInput !== 'function' && typeof onHidden !== 'function')
        return call(op, sequence, onInput, onHidden, inputBias, hiddenBias, h, c, lengths, isReversed);
      const start = (state: Tensor | undefined): Tensor => state ?? zeros(shape.slice(1), { dtype: sequence.dtype });
      const recall = (state: Tensor): Tensor => project(onHidden, widened(state), hiddenBias);
      return stepThrough(
        project(onInput, sequence, inputBias),
        kind === 'LSTM' ? [start(h), start(c)] : [start(h)],
        (fromInput, states) => step(fromInput, states, recall, peepholes?.slice(index)),
        lengths,
        isReversed,
      );
    };
    const results = cells.map(runDirection);
    const joined = (output: number, axis: number): Tensor => {
      const parts = results.map((each) => each[output] as Tensor);
      return cast(parts.length > 1 ? stack(parts, axis) : (parts[0] as Tensor).expandDims(axis), x.dtype);
    };
    const outputs = isBatchFirst ? joined(0, 2).swapaxes(0, 1) : joined(0, 1);
    // As in onnxruntime, a sample without steps ends in zeros.
    const last = (output: number): Tensor =>
      arranged(lengths ? where(lengths.expandDims(1), joined(output, 0), 0) : joined(output, 0));
    return kind === 'LSTM' ? [outputs, last(1), last(2)] : [outputs, last(1)];
  };
}

function recurrent(kind: CellKind): Operator {
  const weights = parameter((value, isConstant) => {
    const all = toTensor(value);
    checkShape(all.ndim === 3, () => `a weight must have 3 axes, got shape ${showShape(all.shape)}`);
    // Widened, since every step reads the whole weight.
    const each = all.unstack().map((weight) => WEIGHT.convert(inGateOrder(kind, widened(weight)), isConstant));
    return { each, columns: dim(all, 2) };
  });
  const shared = [TENSOR, weights, weights, biasesOf(kind), MAYBE_TENSOR, MAYBE_TENSOR] as const;
  return (node) => {
    const run = readRecurrence(node, kind);
    if (kind !== 'LSTM' && node.inputs.slice(shared.length).some(Boolean)) unsupported('more than 6 inputs');
    return kernel([...shared, MAYBE_TENSOR, MAYBE_TENSOR], (x, w, r, biases, lengths, hidden, cell, peepholes) =>
      run({
        x,
        inputWeights: w.each,
        hiddenWeights: r.each,
        units: r.columns,
        biases,
        lengths,
        hidden,
        cell,
        peepholes,
      }),
    );
  };
}

export const RECURRENT: Operators = { LSTM: recurrent('LSTM'), GRU: recurrent('GRU'), RNN: recurrent('RNN') };

export const FUSED_RECURRENT: Operators = {
  /** From the gates' sums and a cell, the next cell and the hidden state. */
  LstmCell(node) {
    const axis = node.int('axis');
    return kernel([TENSOR, TENSOR], (sums, cell) => {
      const units = Math.ceil(dim(sums, axis) / 4);
      const isUsual =
        Math.abs(axis) === 1 &&
        sums.dtype === 'float32' &&
        cell.dtype === 'float32' &&
        sameShape(sums.shape, [dim(sums, 0), 4 * units]) &&
        sameShape(cell.shape, [dim(sums, 0), units]);
      if (isUsual) return call('lstmStep', sums, zerosLike(sums), cell).reverse();
      const lengths = [units, units, units, dim(sums, axis) - 3 * units];
      const [input, forget, candidate, output] = splitInto(sums, lengths, axis) as [Tensor, Tensor, Tensor, Tensor];
      const next = forget.sigmoid().mul(cell).add(input.sigmoid().mul(candidate.tanh()));
      return [next, node.wants(1) ? output.sigmoid().mul(next.tanh()) : undefined];
    });
  },
};
