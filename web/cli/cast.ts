// What `convert --dtype` does to each tensor.
import { isComplex, isFloat, isInexact, type DType } from '../dtype.js';
import { castWithoutLoss } from '../io/cast.js';
import { isPacked, titleOf, withTensor } from '../io/entries.js';
import { refuse, type Entry } from '../io/format.js';
import { tidy } from '../runtime/handle.js';

/** Halving a model's weights must not turn its indices and masks into floats. */
export function castEntries(entries: readonly Entry[], dtype: DType): Entry[] {
  const isFloatsOnly = isFloat(dtype) && entries.some((entry) => isFloat(entry.dtype));
  return entries.map((entry) => {
    if (entry.dtype === dtype || entry.dtype === 'string' || isPacked(entry)) return entry;
    if (isFloatsOnly && !isFloat(entry.dtype)) return entry;
    if (isComplex(entry.dtype) && !isComplex(dtype))
      refuse('DTYPE', `${titleOf(entry)} is ${entry.dtype}, and ${dtype} has no room for its imaginary parts`);
    const requiresGrad = entry.requiresGrad && isInexact(dtype);
    const read: Entry['read'] = () => withTensor(entry, (tensor) => tidy(() => castWithoutLoss(entry, tensor, dtype)));
    return { name: entry.name, dtype, shape: entry.shape, requiresGrad, read };
  });
}
