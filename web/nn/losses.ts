import type { DType } from '../dtype.js';
import { checkChoice, checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Operand } from '../tensor/types.js';

/** The option that every loss takes. */
export interface LossOptions {
  /** How the losses of the examples are combined. The default is `'mean'`. */
  reduction?: 'mean' | 'sum' | 'none';
}

/** The options of {@link crossEntropy}. */
export interface CrossEntropyOptions extends LossOptions {
  /** A weight for each class. With integer targets, the mean divides by the sum of their weights. */
  weight?: Tensor;
  /** An integer target that counts for nothing. The default is -100. */
  ignoreIndex?: number;
  /** The share of each target, from 0 (the default) to 1, that is spread evenly over all classes. */
  labelSmoothing?: number;
}

/** The options of {@link binaryCrossEntropyWithLogits}. Both weights broadcast to the logits. */
export interface BinaryCrossEntropyOptions extends LossOptions {
  /** Scales each element's loss. */
  weight?: Operand;
  /** Scales the part of the loss that comes from positive targets. */
  posWeight?: Operand;
}

function reductionOf(op: string, { reduction = 'mean' }: LossOptions): string {
  checkChoice(op, 'reduction', reduction, ['mean', 'sum', 'none']);
  return reduction;
}

/**
 * The cross-entropy of `softmax(logits)` against the targets. `logits` is `[classes]`, `[batch, classes]` or
 * `[batch, classes, …]`. `targets` holds integer classes, in that shape without its axis of classes; or float
 * probabilities, in that very shape.
 */
export function crossEntropy<D extends DType>(
  logits: Tensor<D>,
  targets: Tensor | number | ArrayLike<number>,
  options?: CrossEntropyOptions,
): Tensor<D> {
  const op = 'crossEntropy';
  const checked = checkOptions(op, options, ['weight', 'ignoreIndex', 'labelSmoothing', 'reduction']);
  const { weight, ignoreIndex, labelSmoothing = 0 } = checked;
  return call(op, logits, targets, weight, ignoreIndex, labelSmoothing, reductionOf(op, checked));
}

/** The squared difference. `target` must broadcast to the input's shape, so `[n]` against `[n, 1]` is an error. */
export function mseLoss<D extends DType>(input: Tensor<D>, target: Operand, options?: LossOptions): Tensor<D> {
  return call('mseLoss', input, target, reductionOf('mseLoss', checkOptions('mseLoss', options, ['reduction'])));
}

/** The cross-entropy of `sigmoid(logits)` against probabilities, which stays precise for logits of any size. */
export function binaryCrossEntropyWithLogits<D extends DType>(
  logits: Tensor<D>,
  target: Operand,
  options?: BinaryCrossEntropyOptions,
): Tensor<D> {
  const op = 'binaryCrossEntropyWithLogits';
  const checked = checkOptions(op, options, ['weight', 'posWeight', 'reduction']);
  return call(op, logits, target, checked.weight, checked.posWeight, reductionOf(op, checked));
}
