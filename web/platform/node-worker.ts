import { parentPort, workerData } from 'node:worker_threads';

import { runWorker, type WorkerSetup } from './worker.js';

runWorker(workerData as WorkerSetup, () => parentPort?.postMessage(null));
