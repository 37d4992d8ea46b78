// Packed weights. Each has one allocation, under its body's address. One of floats is a contiguous copy.
import { countOf } from '../../shapes.js';
import { lacks } from '../faults.js';
import { copy, eachKernel } from '../kernels/each.js';
import { allocateFor, memoryOf } from '../owners.js';
import type { Attributes, Optional, Primitive } from '../primitive.js';
import { checkCount, denseView, sizeOf, splitAxis, widthOf, type Stored, type View } from '../views.js';
import { hasBlocks, importRows, lengthOf, makeBlocks, type BlockWeight, type Weight } from './blocks/layout.js';
import { quantizeRows } from './blocks/quantize.js';
import { blockFactor } from './blocks/reader.js';
import { factorSource, named, type Factor, type Reading } from './factors.js';
import { makeIntegers } from './integer-weights.js';
import { strided } from './strided.js';

const floatsOf = ({ address, encoding, shape }: Weight): View =>
  denseView(memoryOf(address), encoding as Stored, shape);

/** @internal Gives the bytes that it takes. */
export function makeWeight({ packed }: Attributes<'MakeWeight'>, [values, zeros]: readonly Optional[]): number {
  const weight = packed as Weight;
  if (hasBlocks(weight)) return makeBlocks(weight);
  if (weight.encoding === 'integers') return makeIntegers(weight, values as View, zeros);
  checkCount(countOf(weight.shape));
  const { bytes } = allocateFor(weight.address, countOf(weight.shape) * widthOf(weight.encoding as Stored));
  copy(floatsOf(weight), values as View);
  return bytes;
}

/** @internal */
export function appendRows({ packed }: Attributes<'AppendRows'>, operands: readonly Optional[]): void {
  const rows = operands[0] as View;
  if (sizeOf(rows) > 0) (rows.dtype === 'uint8' ? importRows : quantizeRows)(packed as BlockWeight, rows);
}

/** @internal A layer's weight, packed or plain, with a matrix for each group and a line for each output. */
export function weightFactor(packed: Weight | undefined, plain: Optional, groups: number): Factor {
  if (packed && hasBlocks(packed)) return blockFactor(packed, groups);
  return strided(splitAxis(plain ?? floatsOf(packed as Weight), 0, groups), [1, 1], 'f32');
}

// An index that is out of range has failed its check already.
const rowsKernel = eachKernel<Reading>(
  () => 'result.value = w_one(w_line(0, clamp(row, 0, p.w_lines - 1)), k);',
  (reading, signature) => `alias Term = f32;${factorSource('w', reading, signature)}`,
);

/** @internal */
export const unpack: Primitive<'Unpack', [Optional]> = ({ packed }, [indices], result) => {
  const weight = packed as Weight;
  if (weight.encoding === 'integers') lacks('way to unpack integers');
  if (!indices && !hasBlocks(weight)) {
    copy(result, floatsOf(weight));
    return;
  }
  const [depth, rows = 0] = [lengthOf(weight), weight.shape[0]];
  if (rows === 0) return;
  const { reading, reads, ints } = weightFactor(weight, undefined, 1);
  const leading = indices?.shape ?? [rows];
  const value = denseView(result.memory, result.dtype, [...leading, depth], result.offset);
  const k = [...leading.map(() => 0), 1];
  rowsKernel(reading, {
    shape: value.shape,
    reads: { row: indices && { ...indices, shape: [...leading, 1], strides: [...indices.strides, 0], lane: 'i32' } },
    places: indices ? { k } : { k, row: [1, 0] },
    tables: named('w', reads),
    writes: { value: { ...value, lane: 'f32' } },
    ints: { ...named('w', ints), depth },
  });
};
