/**
 * Layers of neural networks, with PyTorch's functional names, layouts and defaults.
 * @module flattensor/nn
 */
import './tensor/tensor.js';

export { loadWeights } from './io/load.js';
export * from './nn/activations.js';
export * from './nn/attention.js';
export * from './nn/boxes.js';
export * from './nn/convolution.js';
export { dropout, type DropoutOptions } from './nn/dropout.js';
export * from './nn/embedding.js';
export * from './nn/initializers.js';
export * from './nn/interpolate.js';
export * from './nn/linear.js';
export * from './nn/losses.js';
export * from './nn/normalization.js';
export * from './nn/pack.js';
export type { Padding } from './nn/padding.js';
export * from './nn/pooling.js';
export * from './nn/recurrent.js';
export * from './nn/sampling.js';
