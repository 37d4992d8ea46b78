import * as np from 'numpy-ts';

import { disposeAll, numericPage } from '../../../lib/numeric/page.js';
import { checkResults } from '../check.js';
import { type Method, operandsOf, type Row } from '../rows.js';

type Result = ReturnType<typeof np.linalg.inv>;
type Results = Record<string, Result>;

const METHODS: Record<Method, (a: np.NDArray, b: np.NDArray) => Result[]> = {
  solve: (a, b) => [np.linalg.solve(a, b)],
  inv: (a) => [np.linalg.inv(a)],
  matmul: (a) => [np.matmul(a, a)],
  cholesky: (a) => [np.linalg.cholesky(a)],
  qr(a) {
    const { q, r } = np.linalg.qr(a) as Results;
    return [q, r];
  },
  eigh(a) {
    const { w, v } = np.linalg.eigh(a);
    return [w, v];
  },
  svd(a) {
    const { u, s, vt } = np.linalg.svd(a) as Results;
    return [u, s, vt];
  },
};

export const { prepare, time } = numericPage<Row, Result[]>(
  () => undefined,
  (row) => {
    const operands = operandsOf(row).map(({ values, shape }) => {
      // Only a vector reaches its fast kernel for `solve`.
      const array = np.zeros(row.batch === 1 && shape[1] === 1 ? [row.size] : shape, row.dtype);
      (array.data as typeof values).set(values);
      return array;
    });
    return {
      run: () => METHODS[row.method](operands[0], operands[1]),
      check(results) {
        checkResults(
          row,
          results.map((each) => np.ascontiguousarray(each).data as Float64Array),
        );
      },
      dispose: disposeAll,
      release() {
        disposeAll(operands);
      },
    };
  },
);
