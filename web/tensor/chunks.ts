// Runs work whose temporaries would be far larger than its inputs and its result, a part at a time.
import { call } from '../runtime/call.js';
import { tidy } from '../runtime/handle.js';
import { recordUserRule, runPass, withRecording } from './pass.js';
import type { Tensor } from './tensor.js';

/** Elements in a temporary that stays in the second-level cache. */
const CHUNK_SIZE = 2 ** 17;

/** Two operands, and then any indices or masks. */
type Inputs = [Tensor, Tensor, ...Tensor[]];

/**
 * Joins along `axis` what `compute` gives for each range of `count` items, each of which takes `itemSize` elements of
 * temporaries. The tape keeps only the inputs, and a backward pass computes each part again, so `compute` must close
 * over no tensor.
 */
export function inChunks<Given extends Inputs>(
  op: string,
  inputs: Given,
  [count, itemSize, axis]: [number, number, number],
  compute: (range: [number, number], ...inputs: Given) => Tensor,
): Tensor {
  const [a, b] = inputs;
  // Each part makes whole gradients of both operands, which must not outweigh its own work.
  const budget = CHUNK_SIZE + (a.requiresGrad || b.requiresGrad ? a.size + b.size : 0);
  const step = Math.ceil(budget / (itemSize || 1));
  const parts = Array.from({ length: Math.ceil(count / step) || 1 }, (_, index) => {
    const run = (isRecorded: boolean, given: Tensor[]): Tensor =>
      withRecording(op, isRecorded, () => compute([index * step, (index + 1) * step], ...(given as Given)));
    const part = tidy(() => run(false, inputs));
    recordUserRule(op, part, inputs, (seed, saved) => {
      const leaves = saved.map((each) => each.detach());
      const targets = leaves.slice(0, 2);
      for (const target of targets) target.requiresGrad = true;
      const { gradients } = runPass(op, run(true, leaves), { seed, targets });
      return leaves.map((_, place) => gradients[place]);
    });
    return part;
  });
  return call('concat', parts, axis);
}
