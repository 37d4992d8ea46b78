// The most bytes that the engine can read from memory, which bounds how fast a model can generate.
import type { Host } from '../../lib/host.js';
import { openLoop } from '../../lib/loop.js';
import type { Timer } from '../../lib/sampler.js';

/** Several times the last cache of most CPUs. */
const BYTES = 2 ** 28;
const PAGE_BYTES = 2 ** 16;
/** One core fetches faster from several places at once. */
const STREAMS = 4;
const LINE_BYTES = 64;
const SAMPLES = 5;
const PASSES = 4;

const offsets = Array.from({ length: 4 * STREAMS }, (_, index) => ((index >> 2) * BYTES) / STREAMS + 16 * (index % 4));
const addTo = (offset: number) => `(v128.xor (v128.load offset=${String(offset)} (local.get $at)))`;

// Memory that was never written is all one page to the system.
const SOURCE = `(module (memory ${String(BYTES / PAGE_BYTES)})
  (func $fill (memory.fill (i32.const 0) (i32.const 1) (i32.const ${String(BYTES)}))) (start $fill)
  (func (export "run") (result i32) (local $at i32) (local $sum v128)
    (loop $again
      (local.get $sum) ${offsets.map(addTo).join(' ')} (local.set $sum)
      (local.set $at (i32.add (local.get $at) (i32.const ${String(LINE_BYTES)})))
      (br_if $again (i32.lt_u (local.get $at) (i32.const ${String(BYTES / STREAMS)}))))
    (v128.any_true (local.get $sum))))`;

/** Gives a function that measures bytes a millisecond at their best, with so many pages reading at once. */
export async function openBandwidth(host: Host, threads: number): Promise<() => Promise<number>> {
  const timers = (await Promise.all(Array.from({ length: threads }, () => openLoop(host, SOURCE)))) as Timer[];
  return async () => {
    let least = Infinity;
    for (let sample = 0; sample < SAMPLES; sample++) {
      least = Math.min(least, Math.max(...(await Promise.all(timers.map((timer) => timer(PASSES))))));
    }
    return (threads * PASSES * BYTES) / least;
  };
}
