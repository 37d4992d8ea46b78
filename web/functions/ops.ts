export { canCast, finfo, iinfo, isdtype, type DTypeKind, type FloatInfo, type IntegerInfo } from '../dtype-queries.js';
export type { PadOptions, PadWidths } from '../tensor/shaping.js';
export type { Indices, Mask } from '../tensor/types.js';
export { einsum } from './einsum.js';
export { fromImageData, type ImageLike, type ImageOptions } from './image.js';
export { concat, meshgrid, stack, type MeshgridOptions } from './join.js';
export { categorical, normal, permutation, randint, uniform, type RandomOptions } from './random.js';
export { Rng, type RngState } from './rng.js';
