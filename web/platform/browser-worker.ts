import { runWorker, type WorkerSetup } from './worker.js';

onmessage = (event: MessageEvent<WorkerSetup>): void => {
  runWorker(event.data, () => {
    postMessage(null);
  });
};
