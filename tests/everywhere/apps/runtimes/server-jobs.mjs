// A job for each entry that is one file, for Node and its like.
import 'flattensor/ort/register';

import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

async function runAsOnnxruntime() {
  const { InferenceSession, Tensor } = require('onnxruntime-node');
  const session = await InferenceSession.create('public/model.onnx');
  return [...(await session.run({ x: new Tensor('float32', [1, 2, 3], [1, 3]) })).y.data];
}

/** An engine without relaxed SIMD could not compile them both. */
const signatureOf = async (name) => (await readFile(require.resolve(name))).toString('latin1', 0, 4);

export const runServerJobs = async () => ({
  'flattensor/ort/register': await runAsOnnxruntime(),
  'flattensor/flattensor.wasm': await signatureOf('flattensor/flattensor.wasm'),
  'flattensor/flattensor-relaxed.wasm': await signatureOf('flattensor/flattensor-relaxed.wasm'),
  'flattensor/package.json': require('flattensor/package.json').name,
});
