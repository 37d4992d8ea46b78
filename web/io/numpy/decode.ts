// From an array's data, as it lies in the file, to tensors.
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import { countOf } from '../../shapes.js';
import { elementBytes } from '../../tensor/elements.js';
import type { Tensor } from '../../tensor/tensor.js';
import { fillTensor, type Layout } from '../entries.js';
import { checkLimit } from '../limits.js';
import type { Column, Run } from './columns.js';
import type { NpyHeader } from './header.js';
import { unitBytesOf } from './scalars.js';

/** A column's values in the order of the file. Strings are a matrix with a row of bytes or code points for each. */
export function valuesLayoutOf({ dtype, shape }: Layout, { scalar: { kind, bytes } }: Column): Layout {
  const count = countOf(shape);
  if (dtype !== 'string') return { dtype, shape: [count] };
  return { dtype: kind === 'U' ? 'uint32' : 'uint8', shape: [count, count && bytes / unitBytesOf(kind)] };
}

/** Turns a column's stored values, which it frees, into its tensor. */
export function decodeColumn(stored: Tensor, { shape, isFortran }: NpyHeader, column: Column): Tensor {
  try {
    return tidy(() => {
      const { kind, isBigEndian } = column.scalar;
      if (isBigEndian) call('swapBytes', stored);
      const values = kind === 'S' || kind === 'U' ? call('stringsFromRows', stored) : stored;
      if (!isFortran) return values.reshape([...shape, ...column.shape]);
      // A subarray is row-major, whatever the order of the items.
      const axes = [...shape.keys()];
      return values
        .reshape([...shape.toReversed(), ...column.shape])
        .moveaxis(axes, axes.toReversed())
        .contiguous();
    });
  } finally {
    stored.dispose();
  }
}

/** Copies one column's stored values out of the bytes of all the records. */
export function gatherColumn(records: Tensor, header: NpyHeader, column: Column, stored: Layout): Promise<Tensor> {
  return fillTensor(stored, (target) => {
    if (target.length === 0) return;
    const all: Run[] = [[countOf(header.shape), header.itemBytes], ...column.runs, [column.scalar.bytes, 1]];
    const runs = all.filter(([count]) => count > 1);
    checkLimit('axes', runs.length, 'a field, with the bytes of its values,');
    tidy(() => {
      const [counts, strides] = [runs.map(([count]) => count), runs.map(([, stride]) => stride)];
      target.set(elementBytes(records.asStrided(counts, strides, column.offset).contiguous(), target.length));
    });
  });
}
