import type { DType } from '../dtype.js';
import { ProductMethods } from './products.js';

/** Reverse-mode gradients. */
export abstract class GradientMethods<out D extends DType> extends ProductMethods<D> {}
