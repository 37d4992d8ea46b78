import type { DType } from '../dtype.js';
import { BinaryMethods } from './binary.js';

/** Reductions and scans. */
export abstract class ReductionMethods<out D extends DType> extends BinaryMethods<D> {}
