import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';

import type * as Ort from 'onnxruntime-web';

import { bytesOf, elementsOf, mapValues, type Value } from '../values.js';
import type { Runtime } from './runtime.js';

// It is installed with the benchmarks' other peers.
const ort = createRequire(new URL('../../../bench/package.json', import.meta.url))('onnxruntime-web') as typeof Ort;
ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'fatal';

function toNative(value: Value): Ort.Tensor {
  if (value === null || Array.isArray(value)) throw new Error('It takes only tensors.');
  return new ort.Tensor(value.dtype as Ort.Tensor.Type, elementsOf(value), value.shape);
}

const toPlain = ({ type, dims, data }: Ort.Tensor): Value => ({
  dtype: type,
  shape: dims,
  contents: Array.isArray(data) ? data : bytesOf(data),
});

export const run: Runtime['run'] = async (path, inputSets) => {
  const dataFiles = [`${path}.data`].filter((file) => existsSync(file));
  const externalData = dataFiles.map((file) => ({ path: basename(file), data: readFileSync(file) }));
  const session = await ort.InferenceSession.create(readFileSync(path), { externalData, logSeverityLevel: 4 });
  try {
    const results = [];
    for (const inputs of inputSets) results.push(mapValues(await session.run(mapValues(inputs, toNative)), toPlain));
    return results;
  } finally {
    await session.release();
  }
};

/** Its errors have no codes. */
export const isRefusal = (): boolean => true;
