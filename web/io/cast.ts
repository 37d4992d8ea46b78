// Casts of a file's tensors, for the `dtype` of the loaders and of the command line.
import { showComplex } from '../complex.js';
import { canCast, iinfo } from '../dtype-queries.js';
import { isFloat, isInexact, type DType, type IntegerDType } from '../dtype.js';
import { tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { byteLengthOf, joinPieces, mapPieces, titleOf, withTensor } from './entries.js';
import { PIECE_BYTES, refuse, type Entry } from './format.js';
import { valuesOf } from './weights.js';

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

/** A cast that may round, and refuses a value out of the dtype's range. Call it in a `tidy`. */
export function castWithoutLoss(entry: Pick<Entry, 'name'>, tensor: Tensor, dtype: DType): Tensor {
  tensor.requiresGrad = false;
  const result = tensor.astype(dtype);
  if (canCast(tensor.dtype, dtype)) return result;
  for (let start = 0; start < tensor.size; start += STEP) {
    const partOf = (whole: Tensor): Tensor => whole.flatten().slice(`${String(start)}:${String(start + STEP)}`);
    tidy(() => {
      const cast = partOf(result);
      if (isInexact(dtype) && !cast.isinf().any().item()) return;
      const values = partOf(tensor);
      const lost = lostIn(values, cast);
      if (!lost.any().item()) return;
      const first = values.maskedSelect(lost).get(0);
      const value = typeof first === 'object' ? showComplex(first) : String(first);
      refuse('DTYPE', `${titleOf(entry)} has the value ${value}, which ${dtype} cannot hold`);
    });
  }
  return result;
}

/** The dtype that a loader gives for one of the file's, when it is asked for `wanted`. */
export const loadedDType = (own: DType, wanted: DType | undefined): DType => (wanted && isFloat(own) ? wanted : own);

/** The entry as a loader gives it. It is cast piece by piece if it has `rows`, and blocks stay as they are. */
export function castEntry(entry: Entry, wanted: DType | undefined): Entry {
  const dtype = loadedDType(entry.dtype, wanted);
  if (dtype === entry.dtype) return entry;
  const cast = (tensor: Tensor): Tensor => castWithoutLoss(entry, tensor, dtype);
  const read = (): Promise<Tensor> =>
    entry.rows && byteLengthOf(entry) > PIECE_BYTES
      ? joinPieces({ dtype, shape: entry.shape }, mapPieces(entry.blocks ? valuesOf(entry) : entry.rows(true), cast))
      : withTensor(entry, (tensor) => tidy(() => cast(tensor)));
  return { ...entry, dtype, read, rows: entry.blocks && entry.rows };
}
