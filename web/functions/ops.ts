export type { PadOptions, PadWidths } from '../tensor/shaping.js';
export type { Indices, Mask } from '../tensor/types.js';
export { concat, meshgrid, stack, type MeshgridOptions } from './join.js';
export { Rng, type RngState } from './rng.js';
