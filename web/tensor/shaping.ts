import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { IndexingMethods } from './indexing.js';
import type { Tensor } from './tensor.js';
import type { Axes, Indices, Scalar } from './types.js';
import { requireOneList } from './views.js';

/** How much to pad: one width for every side, `[before, after]` for every axis, or such a pair for each axis. */
export type PadWidths = number | readonly number[] | readonly (readonly number[])[];

/** Options of `pad`. */
export interface PadOptions {
  /**
   * What follows `1 2 3`: `constant` (the default) gives `0 0`, `edge` gives `3 3`, `reflect` gives `2 1`,
   * `symmetric` gives `3 2` and `wrap` gives `1 2`.
   */
  mode?: 'constant' | 'edge' | 'reflect' | 'symmetric' | 'wrap';
  /** The constant. The default is zero, or the empty string. */
  value?: Scalar;
}

/** Copies that rearrange elements. */
export abstract class ShapingMethods<out D extends DType> extends IndexingMethods<D> {
  /** The whole tensor, repeated along each axis. The last count belongs to the last axis. */
  tile(repeats: number | readonly number[]): Tensor<D> {
    requireOneList('tile', arguments.length);
    return call('tile', this, repeats);
  }

  /** Each entry of an axis, repeated by one count or by its own. Without an axis, flattens first. */
  repeat(counts: Indices, axis?: number | null): Tensor<D> {
    return call('repeat', this, counts, axis);
  }

  /** Entries shifted along axes, and those that fall off the end put at the start. Without an axis, as if flattened. */
  roll(shift: number | readonly number[], axis?: Axes | null): Tensor<D> {
    return call('roll', this, shift, axis);
  }

  /** This tensor with a border. */
  pad(widths: PadWidths, options?: PadOptions): Tensor<D> {
    const { mode = 'constant', value } = checkOptions('pad', options, ['mode', 'value']);
    const isNested = Array.isArray(widths) && Array.isArray(widths[0]);
    return call('pad', this, isNested ? widths : [widths], mode, value);
  }

  /** Each matrix with zeros above the diagonal that lies `k` above the main one. */
  tril(k = 0): Tensor<D> {
    return call('tril', this, k);
  }

  /** Each matrix with zeros below the diagonal that lies `k` above the main one. */
  triu(k = 0): Tensor<D> {
    return call('triu', this, k);
  }

  /** For a vector, the matrix that has it `k` above the main diagonal. For a matrix, a copy of that diagonal. */
  diag(k = 0): Tensor<D> {
    return call('diag', this, k);
  }
}
