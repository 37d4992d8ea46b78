import { init, type Tensor, tensor } from 'flattensor';
import { cholesky, eigh, inv, qr, solve, svd } from 'flattensor/linalg';

import { disposeAll, numericPage } from '../../../lib/numeric/page.js';
import { checkResults } from '../check.js';
import { type Method, operandsOf, type Row } from '../rows.js';

type Matrix = Tensor<Row['dtype']>;

const METHODS: Record<Method, (a: Matrix, b: Matrix) => Matrix[]> = {
  solve: (a, b) => [solve(a, b)],
  inv: (a) => [inv(a)],
  matmul: (a) => [a.matmul(a)],
  cholesky: (a) => [cholesky(a)],
  qr(a) {
    const { Q, R } = qr(a);
    return [Q, R];
  },
  eigh(a) {
    const { eigenvalues, eigenvectors } = eigh(a);
    return [eigenvalues, eigenvectors];
  },
  svd(a) {
    const { U, S, Vh } = svd(a);
    return [U, S, Vh];
  },
};

export const { prepare, time } = numericPage<Row, Matrix[]>(
  () => init({ threads: 1 }),
  (row) => {
    const operands = operandsOf(row).map(({ values, shape }) => tensor(values, { shape, dtype: row.dtype }));
    return {
      run: () => METHODS[row.method](operands[0], operands[1]),
      check(results) {
        checkResults(
          row,
          results.map(({ data }) => data),
        );
      },
      dispose: disposeAll,
      release() {
        disposeAll(operands);
      },
    };
  },
);
