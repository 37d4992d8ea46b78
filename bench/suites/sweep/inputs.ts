// Inputs are views of a few long vectors, so that thousands of sizes cost nothing to make.
import * as ft from 'flattensor';

import { fillRandom } from '../../lib/random.js';

export type Shape = readonly number[];

const POOL_SIZE = 5_000_000;
/** Far enough apart that two operands share no cache line, and near enough that the pool holds both. */
const OPERAND_GAP = POOL_SIZE / 2;

const DTYPES = ['float32', 'float16', 'bfloat16', 'float64', 'int16', 'int32'] as const;
export type Pooled = (typeof DTYPES)[number];

const pools = new Map<Pooled, ft.Tensor>();

export function fillPools(): void {
  const values = ft.tensor(fillRandom(new Float32Array(POOL_SIZE), 0));
  for (const dtype of DTYPES) {
    pools.set(
      dtype,
      ft.tidy(() => (dtype.startsWith('int') ? values.mul(30_000) : values).astype(dtype)),
    );
  }
}

function viewAt(start: number, shape: Shape, dtype: Pooled): ft.Tensor {
  const size = shape.reduce((product, each) => product * each, 1);
  return (pools.get(dtype) as ft.Tensor).slice(`${String(start)}:${String(start + size)}`).reshape(shape);
}

/** Floats from -1 to 1, or integers up to 30,000 in size. */
export const random = (shape: Shape, dtype: Pooled = 'float32'): ft.Tensor => viewAt(0, shape, dtype);
/** The same with other values, for a second operand. */
export const other = (shape: Shape, dtype: Pooled = 'float32'): ft.Tensor => viewAt(OPERAND_GAP, shape, dtype);

export const indices = (shape: Shape, end: number): ft.Tensor => ft.randint(0, end, shape, { rng: new ft.Rng(0) });
