// The dtypes that a graph's values have by the model's own rules, where that is plain. Casts that do nothing can then go.
import type { DType } from '../dtype.js';
import type { Node } from './node.js';

/** Their first output has the dtype of their first input. */
const KEEPING = new Set(
  `Abs Add Attend Clip Concat Conv Convolve Cos Div Erf Exp Expand Flatten Gather Gelu Gemm HardSwish LayerNormalization
  LeakyRelu Linear Log LstmCell MatMul Max Min Mul Neg Normalize Pad Pow Range Reciprocal ReduceMax ReduceMean ReduceSum Relu Relu6
  Reshape Sigmoid Sin Slice Softmax Split Sqrt Square Squeeze Sub SwapLast Swish Tanh Tile Transpose Ungroup Unsqueeze
  com.microsoft.MatMulNBits`.split(/\s+/),
);

function firstDtype(node: Node): DType | undefined {
  const { op, inputs } = node;
  if (op === 'Cast' || op === 'Embed') return node.dtype('to');
  if (op === 'QuantizeLinear')
    return inputs[2] ? inputs[2].dtype : node.int('output_dtype', 0) ? node.dtype('output_dtype') : 'uint8';
  if (op === 'com.microsoft.GatherBlockQuantized') return inputs[2]?.dtype;
  if (op === 'Shape' || op === 'Size') return 'int64';
  if (op === 'Where' || op === 'CastLike' || op === 'ConstantOfShape') return inputs[1]?.dtype;
  return KEEPING.has(op) ? inputs[0]?.dtype : undefined;
}

export function inferDtypes(node: Node): void {
  const dtype = firstDtype(node);
  for (const output of node.op === 'Split' || node.op === 'LstmCell' ? node.outputs : node.outputs.slice(0, 1))
    if (output) output.dtype ??= dtype;
}
