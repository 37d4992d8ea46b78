// Copies that rearrange elements.
import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from './tensor.js';
import type { Scalar } from './types.js';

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

const isPerAxis = (widths: PadWidths): widths is readonly (readonly number[])[] =>
  Array.isArray(widths) && Array.isArray(widths[0]);

export function pad<D extends DType>(x: Tensor<D>, widths: PadWidths, options?: PadOptions): Tensor<D> {
  const { mode = 'constant', value } = checkOptions('pad', options, ['mode', 'value']);
  return call('pad', x, isPerAxis(widths) ? widths : [widths], mode, value);
}
