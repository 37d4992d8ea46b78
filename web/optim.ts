/**
 * Optimisers, learning-rate schedules and gradient clipping, with PyTorch's formulas and defaults.
 * @module flattensor/optim
 */
import './tensor/tensor.js';

export { Adam, AdamW, type AdamOptions } from './optim/adam.js';
export { clipGradNorm, clipGradValue, type ClipOptions } from './optim/clipping.js';
export type { GroupRate, Optimizer, OptimizerState, ScheduleOptions } from './optim/optimizer.js';
export type { ParameterGroup, ParameterSet } from './optim/parameters.js';
export { cosineSchedule, stepSchedule, warmupSchedule, type Schedule, type SchedulePhase } from './optim/schedules.js';
export { SGD, type SGDOptions } from './optim/sgd.js';
