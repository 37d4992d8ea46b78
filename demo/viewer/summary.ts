// A worker's side of the panel that shows one tensor.
import { dtypeInfo, noGrad, type Progress, type Tensor, tidy } from 'flattensor';

import { count, showShape } from '../shared/format.js';
import { type Picture, pictureOf } from './picture.js';
import { distributionOf } from './statistics.js';
import { type Corner, type Values, valuesOf } from './values.js';

export interface Summary {
  facts: Record<string, string>;
  /** Of the finite values, if there are any. */
  figures?: { histogram: number[]; min: string; max: string; picture: Picture };
  /** Missing for an empty tensor. */
  values?: Values;
}

export interface TensorApi {
  /** The tensor at this place in the list. */
  describe: (index: number, report: (progress: Progress) => void) => Promise<Summary>;
  /** Of the tensor that was described last. */
  values: (corner: Corner) => Values;
}

interface Reading {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

function summarize(x: Tensor): Summary {
  const facts = { dtype: x.dtype, shape: showShape(x.shape), elements: count(x.size) };
  if (x.size === 0) return { facts };
  const values = valuesOf(x, { row: 0, column: 0 });
  const { kind } = dtypeInfo(x.dtype);
  if (kind === 'string') return { facts, values };
  const real = kind === 'complex' ? x.abs() : kind === 'bool' ? x.astype('uint8') : x;
  const distribution = distributionOf(real.flatten());
  const others = x.size - (distribution?.finite ?? 0);
  const warning = others > 0 && { 'NaN or infinite': count(others) };
  if (!distribution) return { facts: { ...facts, ...warning }, values };
  const { range, mean, deviation, histogram } = distribution;
  const { min, max } = range;
  const subject = kind === 'complex' && { 'figures are of': 'magnitudes' };
  return {
    facts: { ...facts, ...subject, min, max, mean, deviation, ...warning },
    figures: { histogram, min, max, picture: pictureOf(real, distribution) },
    values,
  };
}

/** The calls for a worker to serve. `read` gives a tensor on the CPU, which is freed when the next is wanted. */
export function tensorSlot(read: (index: number, options: Reading) => Promise<Tensor>): TensorApi {
  let shown: Tensor | undefined;
  let reading = new AbortController();
  return {
    async describe(index, onProgress) {
      shown?.dispose();
      reading.abort();
      const { signal } = (reading = new AbortController());
      const x = await read(index, { signal, onProgress });
      if (signal.aborted) x.dispose();
      signal.throwIfAborted();
      shown = x;
      return tidy(() => noGrad(() => summarize(x)));
    },
    values(corner) {
      if (!shown) throw new Error('no tensor is open');
      return valuesOf(shown, corner);
    },
  };
}
