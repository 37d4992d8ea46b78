import type { DType } from '../dtype.js';
import { SortingMethods } from './sorting.js';

/** Gathering and scattering by index or mask. */
export abstract class IndexingMethods<out D extends DType> extends SortingMethods<D> {}
