// Elements that a file may store otherwise than a tensor does: big-endian, or as 8-bit floats.
import type { DType } from '../../dtype.js';
import { DTYPES } from '../../generated/constants.js';
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import { byteLengthOf, flattened, joinPieces, mapPieces, readRows, readTensor } from '../entries.js';
import type { ByteSource, Entry, Span } from '../format.js';
import { widen, type Float8Name } from './float8.js';

export interface Element {
  /** The dtype that it loads as. */
  readonly dtype: DType;
  readonly float8?: Float8Name;
  readonly isBigEndian?: boolean;
}

export const storedDTypeOf = ({ dtype, float8 }: Element): DType => (float8 ? 'uint8' : dtype);

/** The bytes of one in the file. */
export const widthOf = (element: Element): number => DTYPES[storedDTypeOf(element)].bytes;

/** The values of stored elements, which this may overwrite. Call it in a `tidy`. */
export function decodeElements(stored: Tensor, { float8, isBigEndian }: Element): Tensor {
  if (isBigEndian) call('swapBytes', stored);
  return float8 ? widen(stored, float8) : stored.contiguous();
}

/** The entry of row-major elements at this offset. */
export function entryAt(
  source: ByteSource,
  offset: number,
  { name, shape }: Pick<Entry, 'name' | 'shape'>,
  element: Element,
): Entry & { readonly span: Span } {
  const { dtype } = element;
  const stored = { dtype: storedDTypeOf(element), shape };
  const isPlain = !element.float8 && !element.isBigEndian;
  const rows = (isFlat?: boolean): AsyncIterable<Tensor> => {
    const pieces = readRows(source, offset, isFlat ? flattened(stored) : stored);
    return isPlain ? pieces : mapPieces(pieces, (piece) => decodeElements(piece, element));
  };
  return {
    name,
    dtype,
    shape,
    requiresGrad: false,
    span: { offset, length: byteLengthOf(stored) },
    read: () => (isPlain ? readTensor(source, offset, stored) : joinPieces({ dtype, shape }, rows(true))),
    rows,
  };
}
