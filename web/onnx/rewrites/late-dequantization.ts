// Operators that only move or pick elements do so before those are dequantised.
import type { Tensor } from '../../tensor/tensor.js';
import type { Editor, Rewrites } from '../editor.js';
import type { Edge, Node } from '../node.js';
import { dequantizer, hasBytes, isUniform } from './qdq.js';

function move(node: Node, editor: Editor): void {
  const source = dequantizer(node.inputs[0]);
  if (!source || node.wants(1)) return;
  const [x, ...quantization] = source.inputs;
  const moved = (edge: Edge | undefined): Edge => editor.add(node.op, [edge, ...node.inputs.slice(1)], node.attributes);
  const dequantize = (others: Node['inputs'], changes = {}): void => {
    editor.forward(node, editor.add(source.op, [moved(x), ...others], { ...source.attributes, ...changes }));
  };
  if (isUniform(source)) {
    // Max pooling takes no wider integers.
    if (node.op !== 'MaxPool' || hasBytes(source)) dequantize(quantization);
    return;
  }
  const shape = x?.constant?.shape ?? [];
  if (
    shape.length !== 2 ||
    quantization.some((edge) => edge && !edge.constant) ||
    quantization[0]?.constant?.size === 1
  )
    return;
  const [byColumn, block] = [source.int('axis', 1) % 2 !== 0, source.int('block_size', 0)];
  if (node.op === 'Transpose' && !block && node.ints('perm', [1, 0])[0] === 1) {
    dequantize(quantization, { axis: byColumn ? 0 : 1 });
  } else if (node.op === 'Gather' && node.int('axis', 0) === 0 && (byColumn || !block)) {
    // A scale for each row is one for each block of a row's length.
    const byRow = (edge: Edge): Edge =>
      block ? edge : editor.constant((edge.constant?.tensor as Tensor).expandDims(-1));
    const picked = byColumn && !block ? quantization : quantization.map((edge) => edge && moved(byRow(edge)));
    dequantize(picked, { axis: -1, block_size: byColumn ? block : shape[1] });
  }
}

export const LATE_DEQUANTIZATION: Rewrites = [
  ['Reshape Transpose Flatten Squeeze Unsqueeze Slice Gather MaxPool', move],
  [
    'Shape',
    (node, editor) => {
      const source = dequantizer(node.inputs[0]);
      if (source) editor.replace(node, node.op, source.inputs.slice(0, 1), node.attributes);
    },
  ],
];
