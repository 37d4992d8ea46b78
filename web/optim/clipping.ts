import { checkRange } from '../autograd/checks.js';
import { foundGradients } from '../autograd/tree.js';
import { dtypeInfo } from '../dtype.js';
import { describe, fail, quote } from '../errors.js';
import { checkFlag, checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { findTensors, leavesOf, standIn, type Grouped, type ParameterGroup, type ParameterSet } from './parameters.js';

/** The options of {@link clipGradValue} and {@link clipGradNorm}. */
export interface ClipOptions {
  /** Says that the tensors are themselves the gradients, as `grad` gives them, and not parameters that have a `grad`. */
  areGradients?: boolean;
}

/** Runs `clip` on leaves whose `grad` is to change. */
function clipWith<T>(op: string, given: Grouped, areGradients: boolean, clip: (leaves: Tensor[]) => T): T {
  checkFlag(op, 'areGradients', areGradients);
  const tensors = findTensors(op, 'the first argument', given);
  if (tensors.size === 0) fail('ARGUMENT', op, `needs at least one tensor, got ${describe(given)} with none`);
  if (!areGradients) {
    if ([...tensors.values()].some((each) => foundGradients.has(each) && !(each.requiresGrad && each.isLeaf))) {
      fail('GRAD', op, 'got results of grad(), which have no grad of their own; pass { areGradients: true }');
    }
    return clip([...leavesOf(op, tensors).keys()]);
  }
  for (const [name, { dtype, isReadOnly }] of tensors) {
    if (dtypeInfo(dtype).kind !== 'float') fail('GRAD', op, `gradient ${quote(name)} is ${dtype}, not a float`);
    if (isReadOnly) fail('READ_ONLY', op, `gradient ${quote(name)} is a read-only view`);
  }
  return tidy(() => {
    const leaves = Array.from(tensors.values(), (gradient) => standIn(gradient, gradient));
    const result = clip(leaves);
    for (const leaf of leaves) leaf.detach().copyFrom(leaf.grad as Tensor);
    return result;
  });
}

/**
 * Scales the parameters' gradients in place, so that their norm, taken all together, is at most `maxNorm`. Returns
 * the norm that they had, which is not finite if any gradient is not. `normType` is 2 unless given, and may be Infinity.
 */
export function clipGradNorm(
  parameters: ParameterSet | Iterable<ParameterGroup>,
  maxNorm: number,
  options?: ClipOptions & { normType?: number },
): number {
  const op = 'clipGradNorm';
  const { normType = 2, areGradients = false } = checkOptions(op, options, ['normType', 'areGradients']);
  if (checkRange(op, 'normType', normType, Infinity) === 0) fail('ARGUMENT', op, 'normType must be more than 0');
  checkRange(op, 'maxNorm', maxNorm, Infinity);
  return clipWith(op, parameters, areGradients, (leaves) => call(op, leaves, maxNorm, normType));
}

/** Clips each element of the parameters' gradients, in place, to between `-limit` and `limit`. */
export function clipGradValue(
  parameters: ParameterSet | Iterable<ParameterGroup>,
  limit: number,
  options?: ClipOptions,
): void {
  const op = 'clipGradValue';
  const { areGradients = false } = checkOptions(op, options, ['areGradients']);
  checkRange(op, 'limit', limit, Infinity);
  clipWith(op, parameters, areGradients, (leaves) => {
    call(op, leaves, limit);
  });
}
