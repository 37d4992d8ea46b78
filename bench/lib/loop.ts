// Loops in WebAssembly's text format, which find what the machine can do at best.
import loadWabt from 'wabt';

import type { Host } from './host.js';
import type * as LoopPage from './loop-page.js';
import type { Timer } from './sampler.js';

/** A timer for a module's `run` in a page of its own, or nothing if the engine lacks an instruction of it. */
export async function openLoop(host: Host, source: string): Promise<Timer | undefined> {
  const { buffer } = (await loadWabt()).parseWat('loop.wat', source, { relaxed_simd: true }).toBinary({});
  const page = await host.open<typeof LoopPage>(new URL('loop-page.ts', import.meta.url));
  return (await page.call('start', [...buffer])) ? (count) => page.call('time', count) : undefined;
}
