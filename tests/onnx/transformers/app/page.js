import { env } from '@huggingface/transformers';

import { runTasks } from './tasks.js';

// By default, onnxruntime's binary comes from a CDN.
const { wasm } = env.backends.onnx;
if (wasm.wasmPaths) wasm.wasmPaths = '/onnxruntime/';

globalThis.runTasks = runTasks;
