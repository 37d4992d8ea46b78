import { run } from './run.js';

function runInWorker(folder) {
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.postMessage(folder);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(`the app's worker failed: ${message}`));
  });
}

const folder = new URL('.', location.href).href;
globalThis.results = run(folder).then(async (page) => ({ page, worker: await runInWorker(folder) }));
