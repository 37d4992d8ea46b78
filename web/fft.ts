/**
 * Fourier transforms of any length, short-time transforms, windows and mel filters.
 * @module flattensor/fft
 */
import './tensor/tensor.js';

export * from './fft/frequencies.js';
export * from './fft/mel.js';
export * from './fft/short-time.js';
export * from './fft/transforms.js';
export type * from './fft/types.js';
export * from './fft/windows.js';
