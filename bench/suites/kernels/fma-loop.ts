// The most arithmetic that the engine can do on 128-bit vectors: fused multiply-adds that never leave the registers.
import type { Timer } from '../../lib/sampler.js';
import type { Host } from '../../lib/host.js';
import { openLoop } from '../../lib/loop.js';

// Enough independent sums to hide the latency on two ports, and few enough for x86's sixteen registers.
const SUMS = 12;
const UNROLL = 16;
const STEPS = 10_000;

/** The floating-point operations in one call of the timer's job. */
export const FMA_LOOP_FLOPS = STEPS * UNROLL * SUMS * 4 * 2;

const eachSum = (line: (sum: string, index: number) => string) =>
  Array.from({ length: SUMS }, (_, index) => line(`$sum${String(index)}`, index)).join('\n');

// The sums start apart and all reach the result, so that the compiler can neither merge nor drop them.
const SOURCE = `(module (func (export "run") (param $x f32) (param $y f32) (result f32)
  (local $steps i32) (local $a v128) (local $b v128) ${eachSum((sum) => `(local ${sum} v128)`)}
  (local.set $steps (i32.const ${String(STEPS)}))
  (local.set $a (f32x4.splat (local.get $x)))
  (local.set $b (f32x4.splat (local.get $y)))
  ${eachSum((sum, index) => `(local.set ${sum} (f32x4.splat (f32.const ${String(index)})))`)}
  (loop $again
    ${eachSum((sum) => `(local.set ${sum} (f32x4.relaxed_madd (local.get $a) (local.get $b) (local.get ${sum})))`).repeat(UNROLL)}
    (br_if $again (local.tee $steps (i32.sub (local.get $steps) (i32.const 1)))))
  ${eachSum((sum) => `(local.set $a (f32x4.add (local.get $a) (local.get ${sum})))`)}
  (f32x4.extract_lane 0 (local.get $a))))`;

/** A timer for the loop in a page of its own, or nothing where the engine has no relaxed SIMD. */
export const openFmaLoop = (host: Host): Promise<Timer | undefined> => openLoop(host, SOURCE);
