import type { DType } from '../dtype.js';
import { ShapingMethods } from './shaping.js';

/** Matrix and tensor products. */
export abstract class ProductMethods<out D extends DType> extends ShapingMethods<D> {}
