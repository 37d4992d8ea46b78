// What the fused products share: activation(sums + bias + residual).
import { isHalf } from '../../dtype.js';
import type { ACTIVATIONS } from '../../generated/constants.js';
import type { PackedWeight } from '../../nn/pack.js';
import { call } from '../../runtime/call.js';
import { Tensor } from '../../tensor/tensor.js';
import type { Node } from '../node.js';
import { broadcastsTo, widened } from '../values.js';

/** Those that a rewrite moves into a layer. */
export type Activation = Exclude<(typeof ACTIVATIONS)[number], 'elu' | 'softplus'>;

export const activationOf = (node: Node): Activation | undefined =>
  node.has('activation') ? (node.string('activation') as Activation) : undefined;

export function activate(x: Tensor, activation: Activation | undefined): Tensor {
  if (activation === 'hardsigmoid') return call(activation, x, 1 / 6, 0.5);
  if (activation === 'leakyRelu') return call(activation, x, 0.01, undefined);
  return activation ? call(activation, x) : x;
}

/**
 * @internal Runs a layer whose sums have the shape that `shapeOf` gives. A residual that would broadcast them to a larger one
 * is added afterwards.
 */
export function finish(
  layer: (residual: Tensor | undefined, activation: Activation | undefined) => Tensor,
  shapeOf: () => readonly number[],
  residual: Tensor | undefined,
  activation: Activation | undefined,
): Tensor {
  if (!residual) return layer(undefined, activation);
  const fits = broadcastsTo(residual.shape, shapeOf());
  return fits ? layer(residual, activation) : activate(layer(undefined, undefined).add(residual), activation);
}

/** The activation that one of onnxruntime's own fused operators names. */
export function contribActivation(node: Node, parameters: readonly (number | undefined)[]): (x: Tensor) => Tensor {
  const name = node.choice('activation', ['', 'Relu', 'Sigmoid', 'Tanh', 'LeakyRelu', 'HardSigmoid', 'Clip']);
  const [first, second] = parameters;
  if (name === 'Clip') return (x) => x.clip(first, second);
  if (name === 'LeakyRelu') return (x) => call('leakyRelu', x, first ?? 0.01, undefined);
  if (name === 'HardSigmoid') return (x) => call('hardsigmoid', x, first ?? 0.2, second ?? 0.5);
  return (x) => activate(x, (name.toLowerCase() || undefined) as Activation | undefined);
}

/** A model of 16-bit weights computes in float32 from its first layer on, which is faster and more precise. */
export const inputFor = (x: Tensor, weight: Tensor | PackedWeight): Tensor =>
  !(weight instanceof Tensor) && isHalf(weight.dtype) ? widened(x) : x;
