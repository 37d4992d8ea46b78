import { blockUntilReady, jit, numpy as np } from '@jax-js/jax';

import { disposeAll, numericPage } from '../../../lib/numeric/page.js';
import { startJax } from '../../../lib/peers/jax.js';
import { checkResults } from '../check.js';
import { type Method, operandsOf, type Row } from '../rows.js';

const METHODS: Partial<Record<Method, (operands: np.Array[]) => np.Array[]>> = {
  solve: ([a, b]) => [np.linalg.solve(a, b)],
  inv: ([a]) => [np.linalg.inv(a)],
  matmul: ([a]) => [np.matmul(a.ref, a)],
  // Like ours, these then read one triangle.
  cholesky: ([a]) => [np.linalg.cholesky(a, { symmetrizeInput: false })],
  eigh: ([a]) => np.linalg.eigh(a, { symmetrizeInput: false }),
  svd: ([a]) => np.linalg.svd(a),
};

export const { prepare, time } = numericPage<Row, np.Array[]>(startJax, (row) => {
  const method = METHODS[row.method];
  if (!method) return undefined;
  const dtype = row.dtype === 'float64' ? np.float64 : np.float32;
  const operands = operandsOf(row).map(({ values, shape }) => np.array(values, { shape, dtype }));
  const compiled = jit(method);
  // Its `jit` refuses these two.
  const compute = row.method === 'solve' || row.method === 'inv' ? method : compiled;
  return {
    run: () => blockUntilReady(compute(operands.map((each) => each.ref))),
    async check(results) {
      checkResults(row, await Promise.all(results.map((each) => each.ref.data())));
    },
    dispose: disposeAll,
    release() {
      disposeAll([...operands, compiled]);
    },
  };
});
