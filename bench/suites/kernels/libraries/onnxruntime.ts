import { type InferenceSession, Tensor } from 'onnxruntime-web';

import { openSession } from '../../../lib/peers/onnxruntime.js';
import { kernelPage } from '../page.js';

let threadCount = 1;

export const { start, prepare, time } = kernelPage<InferenceSession.ReturnType>({
  start(threads) {
    threadCount = threads;
    return Promise.resolve(threads);
  },
  async prepare(row, operands, graph) {
    const session = await openSession(`${graph}.onnx`, threadCount);
    const feeds = Object.fromEntries(
      session.inputNames.map((name, index) => [name, new Tensor(row.dtype, operands[index].values, row.inputs[index])]),
    );
    return { ways: [() => session.run(feeds)], release: () => session.release() };
  },
  read: ({ result }) => result.data as Float32Array | Float64Array,
  dispose({ result }) {
    result.dispose();
  },
});
