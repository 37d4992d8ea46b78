// Hands each library its operands in the layout that it prefers. None of this is timed.
import { type Operand, type Row, sizeOf } from './rows.js';

/** Moves an operand's axes, as NumPy's `transpose` does, into a new contiguous array. */
export function permute({ values, shape }: Operand, axes: number[]): Operand {
  const strides = axes.map((axis) => sizeOf(shape.slice(axis + 1)));
  const newShape = axes.map((axis) => shape[axis]);
  const moved = values.slice();
  let next = 0;
  const copy = (axis: number, offset: number) => {
    if (axis === axes.length) moved[next++] = values[offset];
    else for (let step = 0; step < newShape[axis]; step++) copy(axis + 1, offset + step * strides[axis]);
  };
  copy(0, 0);
  return { values: moved, shape: newShape };
}

/** The operands as TensorFlow lays them out: [in, out] for linear weights, NHWC and HWIO for convolution. */
export function toTensorFlowLayout(row: Row, operands: Operand[]): Operand[] {
  const [x, weight, bias] = operands;
  if (row.operation === 'linear') return [x, permute(weight, [1, 0]), bias];
  if (row.operation !== 'conv') return operands;
  return [permute(x, [0, 2, 3, 1]), permute(weight, row.groups > 1 ? [2, 3, 0, 1] : [2, 3, 1, 0]), bias];
}

/** A result's values in PyTorch's order, from TensorFlow's. */
export function fromTensorFlowLayout(row: Row, values: ArrayLike<number>): ArrayLike<number> {
  if (row.operation !== 'conv') return values;
  const channels = row.weights[0][0];
  return permute({ values: Float32Array.from(values), shape: [values.length / channels, channels] }, [1, 0]).values;
}
