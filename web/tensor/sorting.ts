import type { DType } from '../dtype.js';
import { ReductionMethods } from './reductions.js';

/** Sorting, searching and counting. */
export abstract class SortingMethods<out D extends DType> extends ReductionMethods<D> {}
