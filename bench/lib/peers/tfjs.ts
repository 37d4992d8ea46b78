import { getThreadsCount, setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import { enableProdMode, env, setBackend } from '@tensorflow/tfjs-core';

/** Starts TensorFlow.js's wasm back end, and gives the number of threads that it has. */
export async function startTensorFlow(threads: number): Promise<number> {
  enableProdMode();
  if ('document' in globalThis) {
    setWasmPaths('/bench/node_modules/@tensorflow/tfjs-backend-wasm/dist/');
    // It takes half of the cores for hyperthreads, and would refuse to use them.
    Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 * threads });
  }
  if (threads === 1) env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  setThreadsCount(threads);
  if (!(await setBackend('wasm'))) throw new Error('Its wasm back end did not start.');
  return getThreadsCount();
}
