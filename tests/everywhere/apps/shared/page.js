import { run } from './run.js';

function runIn(worker, folder) {
  worker.postMessage(folder);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(`the app's worker failed: ${message}`));
  });
}

/** Runs the jobs here, and then in the worker that `startWorker` gives. Their files are at `path`. */
export function startJobs(startWorker, path = '.') {
  const folder = new URL(path, location.href).href;
  globalThis.results ??= run(folder).then(async (page) => ({ page, worker: await runIn(startWorker(), folder) }));
}
