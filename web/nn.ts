/**
 * Layers of neural networks, with PyTorch's functional names, layouts and defaults.
 * @module flattensor/nn
 */
import './tensor/tensor.js';

export * from './nn/convolution.js';
export * from './nn/layers.js';
export * from './nn/linear.js';
export * from './nn/pack.js';
export * from './nn/training.js';
