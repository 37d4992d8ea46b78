import * as np from 'numpy-ts';

import { kernelPage } from '../page.js';
import { permute } from '../relayout.js';
import type { Operand, Operation, Row } from '../rows.js';

type Result = np.NDArray | number;

/** Frees a step's result once the next has used it. */
function after<T>(step: np.NDArray, next: (step: np.NDArray) => T): T {
  const result = next(step);
  step.dispose();
  return result;
}

const transpose = (x: np.NDArray) => after(x.T, np.ascontiguousarray);

const OPERATIONS: Partial<Record<Operation, (operands: np.NDArray[], row: Row) => Result>> = {
  matmul([a, b], row) {
    if (row.transposeA) return after(a.T, (left) => np.matmul(left, b));
    return row.transposeB ? after(b.T, (right) => np.matmul(a, right)) : np.matmul(a, b);
  },
  linear: ([x, weight, bias]) => after(np.matmul(x, weight), (product) => np.add(product, bias)),
  add: ([a, b]) => np.add(a, b),
  exp: ([x]) => np.exp(x),
  tanh: ([x]) => np.tanh(x),
  sum: ([x]) => np.sum(x) as number,
  columnSum: ([x]) => np.sum(x, 0) as np.NDArray,
  softmax([x]) {
    const shifted = after(np.max(x, 1, true) as np.NDArray, (peaks) => np.subtract(x, peaks));
    return after(after(shifted, np.exp), (powers) =>
      after(np.sum(powers, 1, true) as np.NDArray, (totals) => np.divide(powers, totals)),
    );
  },
  transpose: ([x]) => transpose(x),
};

export const { start, prepare, time } = kernelPage<Result>({
  start: () => Promise.resolve(1),
  prepare(row, operands) {
    const operation = OPERATIONS[row.operation];
    if (!operation) return undefined;
    const held: np.NDArray[] = [];
    const resident = ({ values, shape }: Operand) => {
      const array = np.zeros(shape, row.dtype);
      (array.data as Operand['values']).set(values);
      held.push(array);
      return array;
    };
    const isLinear = row.operation === 'linear';
    const arrays = (isLinear ? operands.with(1, permute(operands[1], [1, 0])) : operands).map(resident);
    const ways = [() => operation(arrays, row)];
    if (row.transposeA || row.transposeB) {
      // Only contiguous operands reach its fast kernel, so it can pay to transpose first.
      const [a, b] = arrays;
      const product = (plain: np.NDArray) => (row.transposeA ? np.matmul(plain, b) : np.matmul(a, plain));
      ways.push(() => after(transpose(row.transposeA ? a : b), product));
    }
    if (isLinear && row.inputs[0][0] === 1) {
      // It has a kernel of its own for a matrix times a vector.
      const [weight, x] = [operands[1], { ...operands[0], shape: [row.inputs[0][1]] }].map(resident);
      ways.push(() => after(np.matvec(weight, x), (product) => np.add(product, arrays[2])));
    }
    return {
      ways,
      release() {
        for (const array of held) array.dispose();
      },
    };
  },
  read: (result) => (typeof result === 'number' ? [result] : (result.data as Operand['values'])),
  dispose(result) {
    if (typeof result !== 'number') result.dispose();
  },
});
