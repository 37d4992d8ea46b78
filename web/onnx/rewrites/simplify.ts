// Nodes that do nothing, or that a cheaper one can replace.
import { isFloat } from '../../dtype.js';
import { DTYPE_OF } from '../../io/onnx/model.js';
import type { Rewrites } from '../editor.js';
import { eitherWay, match } from './pattern.js';

export const SIMPLIFICATIONS: Rewrites = [
  [
    'Identity Constant Dropout',
    (node, editor) => {
      const isTraining = node.inputs[2] && node.inputs[2].constant?.number !== 0;
      if (!isTraining && !node.wants(1)) editor.forward(node, node.inputs[0]);
    },
  ],
  [
    'Cast CastLike',
    (node, editor) => {
      const [x, like] = node.inputs;
      if (x?.dtype && x.dtype === node.outputs[0]?.dtype) editor.forward(node, x);
      else if (like?.dtype && like.dtype !== 'string')
        editor.replace(node, 'Cast', [x], { to: DTYPE_OF.indexOf(like.dtype) });
    },
  ],
  [
    'Mul Div',
    (node, editor) => {
      const [x] = eitherWay(node).find(([, one], order) => (order === 0 || node.op === 'Mul') && match(one, [1])) ?? [];
      if (x) editor.forward(node, x);
    },
  ],
  [
    'Pow',
    (node, editor) => {
      const [x, power] = node.inputs;
      if (match(power, [2]) && isFloat(power?.constant?.dtype)) editor.replace(node, 'Square', [x]);
    },
  ],
  [
    'Mul',
    (node, editor) => {
      if (node.inputs[0] === node.inputs[1]) editor.replace(node, 'Square', node.inputs.slice(1));
    },
  ],
  [
    'Sum',
    (node, editor) => {
      if (node.inputs.length === 2) editor.replace(node, 'Add', node.inputs);
    },
  ],
];
