// What differs in browsers. The build points `#platform` at this file or at node.ts.
import { fetchAndCompile } from './fetch-wasm.js';
import type { WorkerSetup } from './worker.js';

function packagedWasm(isRelaxed: boolean): string {
  try {
    // Bundlers find assets by this exact form of expression.
    const url = isRelaxed
      ? new URL('./flattensor-relaxed.wasm', import.meta.url)
      : new URL('./flattensor.wasm', import.meta.url);
    // Before version 8, Vite's development server moves a package's code and leaves its assets behind.
    return url.href.replace('/node_modules/.vite/deps/flattensor', '/node_modules/flattensor/dist/browser/flattensor');
  } catch {
    // A bundle that is a classic script has no URL of its own, so the page's serves.
    return isRelaxed ? 'flattensor-relaxed.wasm' : 'flattensor.wasm';
  }
}

export const compileWasm = (location: string | undefined, isRelaxed: boolean): Promise<WebAssembly.Module> =>
  fetchAndCompile(location ?? packagedWasm(isRelaxed));

/** Some edge runtimes have no `navigator`. */
export const coreCount = (): number => (globalThis.navigator as Navigator | undefined)?.hardwareConcurrency ?? 1;

/** A page's main thread may not. */
export const maySleep = typeof document === 'undefined';

export function whyNoThreads(): string | undefined {
  // WebKitGTK isolates pages, yet shares no memory.
  if (globalThis.crossOriginIsolated)
    return typeof SharedArrayBuffer === 'undefined' ? 'this browser has no SharedArrayBuffer' : undefined;
  return 'the page is not cross-origin isolated; serve it with Cross-Origin-Opener-Policy: same-origin and Cross-Origin-Embedder-Policy: require-corp';
}

function start(worker: Worker, setup: WorkerSetup): Promise<unknown> {
  return new Promise((resolve, reject) => {
    worker.onmessage = resolve;
    worker.onerror = (event): void => {
      event.preventDefault();
      reject(new Error(event.message || 'its script is missing, or the Content-Security-Policy forbids it'));
    };
    worker.postMessage(setup);
  });
}

/**
 * The file comes first, since a strict Content-Security-Policy allows nothing else. A worker's file must be on the
 * page's own origin, though, and some bundlers do not copy it. Its name must not be that of a worker of the app's own.
 */
export const spawnWorker: (setup: WorkerSetup, isAwaited: boolean) => Promise<unknown> = async (setup) => {
  try {
    return await start(new Worker(new URL('./flattensor-worker.js', import.meta.url), { type: 'module' }), setup);
  } catch {
    const url = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }));
    try {
      return await start(new Worker(url), setup);
    } finally {
      URL.revokeObjectURL(url);
    }
  }
};
