import { foundGradients } from '../autograd/tree.js';
import { isFloat } from '../dtype.js';
import { describe, fail, quote } from '../errors.js';
import { where } from '../functions/broadcast.js';
import { zeros } from '../functions/create.js';
import { stack } from '../functions/join.js';
import { checkFlag, checkOptions, checkRange } from '../options.js';
import { call } from '../runtime/call.js';
import { tidy } from '../runtime/handle.js';
import { cast, runAs } from '../tensor/composed.js';
import { withRecording } from '../tensor/pass.js';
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
    if (!isFloat(dtype)) fail('GRAD', op, `gradient ${quote(name)} is ${dtype}, not a float`);
    if (isReadOnly) fail('READ_ONLY', op, `gradient ${quote(name)} is a read-only view`);
  }
  return tidy(() => {
    const leaves = Array.from(tensors.values(), (gradient) => standIn(gradient, gradient));
    const result = clip(leaves);
    for (const leaf of leaves) leaf.detach().copyFrom(leaf.grad as Tensor);
    return result;
  });
}

/** Reads no value, so the GPU need not be waited for. */
function scaleOnDevice(leaves: Tensor[], limit: number, ord: number): Tensor {
  const gradients = leaves.flatMap(({ grad }) => (grad?.size ? grad : []));
  if (gradients.length === 0) return zeros([], { device: leaves[0]?.device });
  const norms = gradients.map((each) =>
    cast(each, each.dtype === 'float64' ? each.dtype : 'float32').norm(null, { ord }),
  );
  const total = stack(norms).norm(null, { ord });
  // PyTorch's guard against a zero norm.
  const ratio = total.add(1e-6).reciprocal().mul(limit);
  const scale = where(ratio.lt(1), ratio, 1);
  for (const each of gradients) each.copyFrom(each.mul(scale));
  return total;
}

/**
 * Scales the parameters' gradients in place, so that their norm, taken all together, is at most `maxNorm`. Returns
 * the norm that they had, which is not finite if any gradient is not. `normType` is 2 unless given, and may be Infinity.
 */
export function clipGradNorm(
  parameters: ParameterSet | Iterable<ParameterGroup>,
  maxNorm: number,
  options?: ClipOptions & { normType?: number; asTensor?: false },
): number;
/** With `asTensor`, the norm is a new 0-d tensor beside the gradients. The GPU needs that, since it cannot answer at once. */
export function clipGradNorm(
  parameters: ParameterSet | Iterable<ParameterGroup>,
  maxNorm: number,
  options: ClipOptions & { normType?: number; asTensor: true },
): Tensor;
export function clipGradNorm(
  parameters: ParameterSet | Iterable<ParameterGroup>,
  maxNorm: number,
  options?: ClipOptions & { normType?: number; asTensor?: boolean },
): number | Tensor {
  const op = 'clipGradNorm';
  const checked = checkOptions(op, options, ['normType', 'areGradients', 'asTensor']);
  const { normType = 2, areGradients = false, asTensor = false } = checked;
  if (checkRange(op, 'normType', normType, Infinity) === 0) fail('ARGUMENT', op, 'normType must be more than 0');
  checkRange(op, 'maxNorm', maxNorm, Infinity);
  checkFlag(op, 'asTensor', asTensor);
  return clipWith(op, parameters, areGradients, (leaves) => {
    if (asTensor)
      return runAs<Tensor>(op, () => withRecording(op, false, () => scaleOnDevice(leaves, maxNorm, normType)));
    if (leaves.some(({ device }) => device === 'gpu'))
      fail('DEVICE', op, 'the GPU cannot give the norm as a number at once; pass { asTensor: true }');
    return call(op, leaves, maxNorm, normType);
  });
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
