// PyTorch's LSTMCell, which its exporters write out gate by gate.
import type { Rewrites } from '../editor.js';
import type { Edge, Node } from '../node.js';
import { match, type Pattern } from './pattern.js';

const CELL: Pattern = [
  'Add',
  ['Mul', ['Sigmoid', 'forget'], 'cell'],
  ['Mul', ['Sigmoid', 'input'], ['Tanh', 'candidate']],
];

/** The node that cuts sums into four even gates, if these edges are its outputs from `first` on. */
function splitOf(gates: readonly Edge[], first = 0): Node | undefined {
  const split = gates[0]?.producer;
  if (split?.op !== 'Split' || split.outputs.length !== 4) return undefined;
  const lengths = split.inputs[1];
  const isEven = !lengths || new Set(lengths.constant?.sizes?.values).size === 1;
  return isEven && gates.every((gate, index) => gate === split.outputs[first + index]) ? split : undefined;
}

export const LSTM_CELL_REWRITES: Rewrites = [
  [
    'Add',
    (node, editor) => {
      const gatesOf = ({ input, forget, candidate }: Record<'input' | 'forget' | 'candidate', Edge>) =>
        splitOf([input, forget, candidate]);
      const found = match<'input' | 'forget' | 'candidate' | 'cell'>(node.outputs[0], [CELL], gatesOf);
      const split = found && gatesOf(found);
      // The second output is the hidden state, for the next rewrite to find.
      if (split) editor.replace(node, 'LstmCell', [split.inputs[0], found.cell], { axis: split.int('axis', 0) }, 1);
    },
  ],
  [
    'Mul',
    (node, editor) => {
      const found = match<'output' | 'cell'>(node.outputs[0], [
        ['Mul', ['Sigmoid', 'output'], ['Tanh', ['LstmCell:cell']]],
      ]);
      const [cell, split] = [found?.cell.producer, found && splitOf([found.output], 3)];
      if (cell && split && cell.inputs[0] === split.inputs[0] && cell.int('axis') === split.int('axis', 0))
        editor.forward(node, cell.outputs[1]);
    },
  ],
];
