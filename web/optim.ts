/**
 * Optimisers and gradient clipping, with PyTorch's formulas and defaults.
 * @module flattensor/optim
 */
import './tensor/tensor.js';

export { Adam, AdamW, type AdamOptions } from './optim/adam.js';
export { clipGradNorm, clipGradValue } from './optim/clipping.js';
export type { Optimizer, OptimizerState } from './optim/optimizer.js';
export type { ParameterSet } from './optim/parameters.js';
export { SGD, type SGDOptions } from './optim/sgd.js';
