import { once } from 'node:events';
import process from 'node:process';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

import { runServerJobs } from './server-jobs.mjs';
import { run } from './src/run.js';

const folder = isMainThread ? process.argv[2] : workerData;
const results = { portable: await run(folder), server: await runServerJobs() };
if (isMainThread) {
  const [worker] = await once(new Worker(new URL(import.meta.url), { workerData: folder }), 'message');
  console.log(JSON.stringify({ main: results, worker }));
} else parentPort.postMessage(results);
