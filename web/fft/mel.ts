import type { FloatDType } from '../dtype.js';
import { fail } from '../errors.js';
import { where } from '../functions/broadcast.js';
import { linspace } from '../functions/create.js';
import { checkChoice, checkCount, checkOptions, checkRange } from '../options.js';
import { runAs } from '../tensor/composed.js';
import type { Tensor } from '../tensor/tensor.js';
import { asFloats } from './checks.js';
import { counting, triangles } from './curves.js';
import { binCount } from './rows.js';
import type { FloatOptions } from './types.js';

/** The options of {@link melFilters}. The defaults are librosa's, which Whisper uses. */
export interface MelOptions<D extends FloatDType> extends FloatOptions<D> {
  /** In hertz. */
  sampleRate: number;
  /** The length of the transform whose bins the filters weigh. */
  nFft: number;
  /** How many filters. The default is 128. */
  nMels?: number;
  /** Where the first filter starts, in hertz. The default is 0. */
  fMin?: number;
  /** Where the last one ends. The default is half the sample rate. */
  fMax?: number;
  /** `'slaney'`, the default, is linear up to 1 kHz and then logarithmic. `'htk'` is `2595 log10(1 + f / 700)`. */
  scale?: 'slaney' | 'htk';
  /** `'slaney'`, the default, gives each filter an area of 1. With null, each has a height of 1. */
  norm?: 'slaney' | null;
}

/** From 1 kHz, which is 15 mels, each 27 more multiply the frequency by 6.4. */
const SLANEY_GROWTH = Math.log(6.4) / 27;

/** The filters are evenly spaced, so a scale's unit does not matter. */
const SCALES = {
  slaney: {
    pitchOf: (hertz: number) => (hertz < 1000 ? (hertz * 15) / 1000 : 15 + Math.log(hertz / 1000) / SLANEY_GROWTH),
    hertzOf: (mels: Tensor): Tensor =>
      where(mels.lt(15), mels.mul(1000 / 15), mels.sub(15).mul(SLANEY_GROWTH).exp().mul(1000)),
  },
  htk: {
    pitchOf: (hertz: number) => Math.log1p(hertz / 700),
    hertzOf: (pitches: Tensor): Tensor => pitches.expm1().mul(700),
  },
};

const OPTIONS = ['sampleRate', 'nFft', 'nMels', 'fMin', 'fMax', 'scale', 'norm', 'dtype', 'device'] as const;

/** Triangular filters as `[nMels, nFft / 2 + 1]`. Their product with a power spectrogram is a mel spectrogram. */
export function melFilters<D extends FloatDType = 'float32'>(options: MelOptions<D>): Tensor<NoInfer<D>> {
  const op = 'melFilters';
  const given = checkOptions(op, options, OPTIONS);
  const rate = checkRange(op, 'sampleRate', given.sampleRate);
  const nFft = checkCount(op, 'nFft', given.nFft);
  const { nMels = 128, fMin = 0, fMax = rate / 2, scale = 'slaney', norm = 'slaney' } = given;
  checkCount(op, 'nMels', nMels);
  checkChoice(op, 'scale', scale, ['slaney', 'htk']);
  checkChoice(op, 'norm', norm, ['slaney', null]);
  if (rate === 0) fail('ARGUMENT', op, 'sampleRate must not be 0');
  if (checkRange(op, 'fMin', fMin) >= checkRange(op, 'fMax', fMax))
    fail('ARGUMENT', op, `fMin must be below fMax, got ${String(fMin)} and ${String(fMax)}`);
  const { pitchOf, hertzOf } = SCALES[scale];
  return runAs(op, () => {
    const edges = hertzOf(linspace(pitchOf(fMin), pitchOf(fMax), nMels + 2, { dtype: 'float64' }));
    const filters = triangles(edges, counting(binCount(nFft)).mul(rate).div(nFft));
    const areas = edges.slice('2:', null).sub(edges.slice(':-2', null)).div(2);
    return asFloats(op, norm ? filters.div(areas) : filters, given);
  });
}
