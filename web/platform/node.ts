// What differs in Node. It has the same exports as browser.ts.
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';

import { fail, messageOf } from '../errors.js';
import { fetchAndCompile } from './fetch-wasm.js';
import type { WorkerSetup } from './worker.js';

export async function compileWasm(location: string | undefined, isRelaxed: boolean): Promise<WebAssembly.Module> {
  const path = location ?? join(__dirname, '..', isRelaxed ? 'flattensor-relaxed.wasm' : 'flattensor.wasm');
  if (/^(https?|data|blob):/i.test(path)) return fetchAndCompile(path);
  const bytes = await readFile(path.startsWith('file:') ? fileURLToPath(path) : path).catch((cause: unknown) =>
    fail('IO', 'init', `cannot read the wasm binary (${messageOf(cause)}); pass its location as init({ wasm })`, {
      cause,
    }),
  );
  return WebAssembly.compile(bytes);
}

export const coreCount = availableParallelism;

export const whyNoThreads = (): string | undefined => undefined;

export function spawnWorker(setup: WorkerSetup): Promise<unknown> {
  return new Promise((resolve, reject) => {
    // The parent's flags and preloads are not meant for this script.
    const worker = new Worker(join(__dirname, 'worker.cjs'), { workerData: setup, execArgv: [], env: {} });
    worker.once('error', reject).once('message', () => {
      // So that the process can exit while its workers sleep.
      worker.unref();
      resolve(undefined);
    });
  });
}
