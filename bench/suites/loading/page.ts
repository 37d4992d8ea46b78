import * as ft from 'flattensor';

export interface Sample {
  milliseconds: number;
  /** How much WASM memory grew. It never shrinks, so this is its peak. */
  wasmBytes: number;
}

export interface Refusal extends Sample {
  code: string;
  /** The growth of the JavaScript heap, garbage included. */
  scriptBytes: number;
}

async function sample(job: () => Promise<unknown>): Promise<Sample> {
  await ft.init({ threads: 1 });
  const [before, start] = [ft.memory().heapBytes, performance.now()];
  await job();
  return { milliseconds: performance.now() - start, wasmBytes: ft.memory().heapBytes - before };
}

const download = async (url: string): Promise<ArrayBuffer> => (await fetch(url)).arrayBuffer();

export const timeFetch = (url: string): Promise<Sample> => sample(() => download(url));

export const timeLoad = (url: string, names?: string[]): Promise<Sample> => sample(() => ft.load(url, { names }));

/** The least of a few times to load a file that is already in memory. */
export async function timeParsing(url: string): Promise<number> {
  const bytes = await download(url);
  const times = [];
  for (let round = 0; round < 6; round++) {
    const { milliseconds } = await sample(async () => {
      (await ft.load(bytes)).dispose();
    });
    times.push(milliseconds);
  }
  return Math.min(...times);
}

function scriptHeapBytes(): number {
  const { memory } = performance as { memory?: { usedJSHeapSize: number } };
  if (memory) return memory.usedJSHeapSize;
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

export async function timeRefusal(url: string): Promise<Refusal> {
  await ft.init({ threads: 1 });
  const bytes = await download(url);
  const before = scriptHeapBytes();
  let code = 'none';
  const timed = await sample(() => ft.load(bytes).catch((error: unknown) => (code = (error as ft.TensorError).code)));
  return { ...timed, code, scriptBytes: Math.max(0, scriptHeapBytes() - before) };
}
