import { jit, lax, nn, numpy as np } from '@jax-js/jax';

import { startJax } from '../../../lib/peers/jax.js';
import { kernelPage } from '../page.js';
import { permute } from '../relayout.js';
import type { Operation, Row } from '../rows.js';

export const OPERATIONS: Partial<Record<Operation, (operands: np.Array[], row: Row) => np.Array>> = {
  matmul: ([a, b], row) => np.matmul(row.transposeA ? a.transpose() : a, row.transposeB ? b.transpose() : b),
  linear: ([x, weight, bias], row) => np.matmul(x, row.transposeB ? weight.transpose() : weight).add(bias),
  conv([x, weight, bias], { stride, padding, groups }) {
    const sides: [number, number] = [padding, padding];
    const result = lax.convGeneralDilated(x, weight, [stride, stride], [sides, sides], { featureGroupCount: groups });
    return result.add(bias.reshape([-1, 1, 1]));
  },
  add: ([a, b]) => a.add(b),
  exp: ([x]) => np.exp(x),
  tanh: ([x]) => np.tanh(x),
  sum: ([x]) => x.sum(),
  columnSum: ([x]) => x.sum(0),
  softmax: ([x]) => nn.softmax(x),
  transpose([x]) {
    const view = x.transpose();
    // A transpose is a view until something needs its elements in order. This asks for that, without a copy out.
    view._realizeSource();
    return view;
  },
};

export const { start, prepare, time } = kernelPage<np.Array>({
  start: startJax,
  prepare(row, operands) {
    const dtype = row.dtype === 'float64' ? np.float64 : np.float32;
    const operation = OPERATIONS[row.operation];
    if (!operation) return undefined;
    // It has one kernel for each way that a weight can be stored.
    const forms = [{ form: row.operation === 'linear' ? { ...row, transposeB: true } : row, operands }];
    if (row.operation === 'linear') forms.push({ form: row, operands: operands.with(1, permute(operands[1], [1, 0])) });
    const held: { dispose(): void }[] = [];
    const ways = forms.flatMap(({ form, operands }) => {
      const arrays = operands.map(({ values, shape }) => np.array(values, { shape, dtype }));
      const eager = (inputs: np.Array[]) => operation(inputs, form);
      const compiled = jit(eager);
      held.push(...arrays, compiled);
      // Where there is nothing to fuse, `jit` may only add to the cost of a call.
      const functions =
        row.operation === 'add' ? [compiled, eager] : [row.operation === 'transpose' ? eager : compiled];
      return functions.map((compute) => () => compute(arrays.map((array) => array.ref)).blockUntilReady());
    });
    return {
      ways,
      release() {
        for (const value of held) value.dispose();
      },
    };
  },
  read: (result) => result.ref.data(),
  dispose(result) {
    result.dispose();
  },
});
