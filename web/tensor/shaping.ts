import type { DType } from '../dtype.js';
import { IndexingMethods } from './indexing.js';

/** Copies that rearrange elements. */
export abstract class ShapingMethods<out D extends DType> extends IndexingMethods<D> {}
