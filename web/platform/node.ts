// What differs in Node. It has the same exports as browser.ts.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';

import { fail, messageOf } from '../errors.js';
import { fetchAndCompile } from './fetch-wasm.js';
import type { WorkerSetup } from './worker.js';

/**
 * A bundler such as Next.js's moves this code away from the binaries, and may make up `__dirname`. They are then looked
 * for where the package is installed: in a node_modules at or above the bundle, the program or the working folder.
 */
function packagedWasm(name: string): string {
  const here = typeof __dirname === 'string' ? __dirname : '.';
  const beside = join(here, '..', 'browser', name);
  if (existsSync(beside)) return beside;
  const installed = [here, process.argv[1] ?? '.', '.']
    .flatMap((start) => foldersAbove(resolve(start)))
    .map((folder) => join(folder, 'node_modules', 'flattensor', 'dist', 'browser', name));
  return installed.find((path) => existsSync(path)) ?? beside;
}

const foldersAbove = (path: string): string[] => [path, ...(dirname(path) === path ? [] : foldersAbove(dirname(path)))];

export async function compileWasm(location: string | undefined, isRelaxed: boolean): Promise<WebAssembly.Module> {
  const path = location ?? packagedWasm(isRelaxed ? 'flattensor-relaxed.wasm' : 'flattensor.wasm');
  if (/^(https?|data|blob):/i.test(path)) return fetchAndCompile(path);
  const bytes = await readFile(path.startsWith('file:') ? fileURLToPath(path) : path).catch((cause: unknown) =>
    fail('IO', 'init', `cannot read the wasm binary (${messageOf(cause)}); pass its location as init({ wasm })`, {
      cause,
    }),
  );
  return WebAssembly.compile(bytes);
}

export const coreCount = (): number => availableParallelism();

export const maySleep = true;

export function whyNoThreads(): string | undefined {
  const { permission } = process as Partial<NodeJS.Process>;
  return permission?.has('worker') === false ? "Node's permission model needs --allow-worker" : undefined;
}

/**
 * Ends a worker once nothing can give it work, as when Jest drops a test file's copy of the package. The listener, and so
 * the registry, lives as long as the worker.
 */
function endWith(memory: WeakKey, worker: Worker): void {
  // eslint-disable-next-line @typescript-eslint/no-misused-promises -- A closure would hold this module, and so the memory.
  const registry = new FinalizationRegistry(worker.terminate.bind(worker));
  registry.register(memory, undefined, worker);
  worker.once('exit', registry.unregister.bind(registry, worker));
}

/** The process can exit while workers start or sleep, unless `isAwaited` holds it until this one has started. */
export function spawnWorker(setup: WorkerSetup, isAwaited: boolean): Promise<unknown> {
  return new Promise((announce, reject) => {
    // The parent's flags and preloads are not meant for this script.
    const worker = new Worker(WORKER_SOURCE, { eval: true, workerData: setup, execArgv: [], env: {} });
    endWith(setup.memory, worker);
    worker.on('error', reject).once('message', () => {
      worker.unref();
      announce(undefined);
    });
    if (!isAwaited) worker.unref();
  });
}
