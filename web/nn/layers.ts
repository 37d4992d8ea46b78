export * from './activations.js';
export * from './attention.js';
export * from './embedding.js';
export * from './interpolate.js';
export * from './normalization.js';
export * from './pooling.js';
