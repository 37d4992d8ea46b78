// What `convert --dtype` does to each tensor.
import { showComplex } from '../complex.js';
import { canCast, iinfo } from '../dtype-queries.js';
import { isComplex, isFloat, isInexact, type DType, type IntegerDType } from '../dtype.js';
import { isPacked, titleOf, withTensor } from '../io/entries.js';
import { refuse, type Entry } from '../io/format.js';
import { tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';

/** Elements are checked this many at a time, so that the check needs next to no memory. */
const STEP = 2 ** 15;

/** Where a cast did more than round. */
function lostIn(values: Tensor, cast: Tensor): Tensor {
  if (cast.dtype === 'bool') return values.isnan();
  if (isInexact(cast.dtype)) return cast.isinf().ne(values.isinf());
  const whole = values.astype('float64').trunc();
  const changed = whole.ne(cast.astype('float64'));
  // A float just past a 64-bit range saturates to an integer that rounds back to it.
  const end = Number(iinfo(cast.dtype as IntegerDType).max) + 1;
  return isFloat(values.dtype) ? changed.logicalOr(whole.ge(end)) : changed;
}

function castWithoutLoss(entry: Entry, tensor: Tensor, dtype: DType): Tensor {
  tensor.requiresGrad = false;
  const result = tensor.astype(dtype);
  if (canCast(tensor.dtype, dtype)) return result;
  for (let start = 0; start < tensor.size; start += STEP) {
    const partOf = (whole: Tensor): Tensor => whole.flatten().slice(`${String(start)}:${String(start + STEP)}`);
    tidy(() => {
      const values = partOf(tensor);
      const lost = lostIn(values, partOf(result));
      if (!lost.any().item()) return;
      const first = values.maskedSelect(lost).get(0);
      const value = typeof first === 'object' ? showComplex(first) : String(first);
      refuse('DTYPE', `${titleOf(entry)} has the value ${value}, which ${dtype} cannot hold`);
    });
  }
  return result;
}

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
