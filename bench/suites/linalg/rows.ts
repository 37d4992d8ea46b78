// The methods that are timed, and their inputs.
import type { NumericRow } from '../../lib/numeric/table.js';
import { fillRandom } from '../../lib/random.js';

export type Method = 'solve' | 'cholesky' | 'qr' | 'eigh' | 'svd' | 'inv' | 'matmul';

export interface Row extends NumericRow {
  method: Method;
  dtype: 'float32' | 'float64';
  /** Matrices of `size` x `size` each. */
  batch: number;
  size: number;
}

export interface Operand {
  shape: number[];
  values: Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer>;
}

const isSymmetric = (method: Method) => method === 'cholesky' || method === 'eigh';

function rowOf(method: Method, dtype: Row['dtype'], size: number, batch = 1): Row {
  const [n, count] = [String(size), String(batch)];
  const setup = [
    `a = rng.uniform(-1, 1, (${count}, ${n}, ${n})).squeeze()`,
    isSymmetric(method) ? 'a = (a + a.mT) / 2' : '',
    method === 'cholesky' ? `a += ${n} * np.eye(${n})` : '',
    `a = a.astype('${dtype}')`,
    'b = a[..., :1].copy()',
  ];
  const operands = method === 'solve' ? 'a, b' : method === 'matmul' ? 'a, a' : 'a';
  return {
    name: `${method} ${batch === 1 ? n : `${count} x ${n} x ${n}`}, ${dtype}`,
    native: { setup: setup.join('\n'), statement: `np.linalg.${method}(${operands})` },
    series: { name: `${method} ${dtype}`, work: batch * size ** 3 },
    ...{ method, dtype, batch, size },
  };
}

const METHODS = ['solve', 'cholesky', 'qr', 'eigh', 'svd'] as const;
const SIZES = [64, 256, 1000];

export const singleRows = (dtype: Row['dtype']): Row[] =>
  METHODS.flatMap((method) => SIZES.map((size) => rowOf(method, dtype, size)));

/** `solve` is held against the rate of the product. */
export const RATE_ROWS = [rowOf('matmul', 'float64', 1000), rowOf('solve', 'float64', 1000)];

export const BATCH_ROWS = (['solve', 'inv', 'eigh'] as const).flatMap((method) =>
  [3, 4].map((size) => rowOf(method, 'float64', size, 10000)),
);

/** The matrices, and for `solve` one right-hand side for each. */
export function operandsOf({ method, dtype, batch, size }: Row): Operand[] {
  const random = (columns: number): Operand => {
    const count = batch * size * columns;
    const values = fillRandom(dtype === 'float32' ? new Float32Array(count) : new Float64Array(count), columns);
    return { shape: batch === 1 ? [size, columns] : [batch, size, columns], values };
  };
  const a = random(size);
  for (let first = 0; isSymmetric(method) && first < a.values.length; first += size * size) {
    for (let row = 0; row < size; row++) {
      for (let column = 0; column < row; column++)
        a.values[first + column * size + row] = a.values[first + row * size + column];
      if (method === 'cholesky') a.values[first + row * size + row] += size;
    }
  }
  return method === 'solve' ? [a, random(1)] : [a];
}
