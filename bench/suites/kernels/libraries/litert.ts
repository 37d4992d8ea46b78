import { loadAndCompile, loadLiteRt, Tensor } from '@litertjs/core';

import { kernelPage } from '../page.js';
import { fromTensorFlowLayout, toTensorFlowLayout } from '../relayout.js';

const WASM_FOLDER = '/bench/node_modules/@litertjs/core/wasm/';

let numThreads = 1;

export const { start, prepare, time } = kernelPage<Tensor[]>({
  async start(threads) {
    numThreads = threads;
    const { liteRtWasm } = await loadLiteRt(WASM_FOLDER, { threads: threads > 1 });
    return liteRtWasm.getThreadCount();
  },
  async prepare(row, operands, graph) {
    if (row.dtype !== 'float32') return undefined;
    const model = await loadAndCompile(`${graph}.tflite`, { accelerator: 'wasm', cpuOptions: { numThreads } });
    const laidOut = toTensorFlowLayout(row, operands);
    // The converter may reorder the inputs, but their names keep the position.
    const inputs = model.getInputDetails().map(({ name, shape }) => {
      const { values } = laidOut[Number(/input(\d)/.exec(name)?.[1])];
      return new Tensor(values as Float32Array<ArrayBuffer>, shape);
    });
    return {
      ways: [() => model.run(inputs)],
      release() {
        for (const held of [...inputs, model]) held.delete();
      },
    };
  },
  read: ([result], row) => fromTensorFlowLayout(row, result.toTypedArray()),
  dispose([result]) {
    result.delete();
  },
});
