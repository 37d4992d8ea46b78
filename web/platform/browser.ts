// What differs in browsers. The build points `#platform` at this file or at node.ts.
import { fetchAndCompile } from './fetch-wasm.js';
import type { WorkerSetup } from './worker.js';

export function compileWasm(location: string | undefined, isRelaxed: boolean): Promise<WebAssembly.Module> {
  // Bundlers find assets by this exact form of expression.
  return fetchAndCompile(
    location ??
      (isRelaxed
        ? new URL('../flattensor-relaxed.wasm', import.meta.url)
        : new URL('../flattensor.wasm', import.meta.url)),
  );
}

export const coreCount = (): number => navigator.hardwareConcurrency;

export function whyNoThreads(): string | undefined {
  if (globalThis.crossOriginIsolated) return undefined;
  return 'the page is not cross-origin isolated; serve it with Cross-Origin-Opener-Policy: same-origin and Cross-Origin-Embedder-Policy: require-corp';
}

export function spawnWorker(setup: WorkerSetup): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
    worker.onmessage = resolve;
    worker.onerror = (event): void => {
      event.preventDefault();
      reject(new Error(event.message || 'its script did not load'));
    };
    worker.postMessage(setup);
  });
}
