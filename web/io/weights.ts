// Between entries and packed weights, a few rows at a time, so that no weight is held twice.
import { quote } from '../errors.js';
import { call, callAs } from '../runtime/call.js';
import { tidy } from '../runtime/handle.js';
import { blocksOf, emptyWeight, isQuantized, type Blocks, type PackedWeight } from '../tensor/packed-weight.js';
import type { Tensor } from '../tensor/tensor.js';
import { joinPieces, lend, mapPieces, piecesOf, storedLayoutOf, titleOf } from './entries.js';
import { refuse, type Entry } from './format.js';

export function refuseEncoding(entry: Pick<Entry, 'name' | 'encoding'>): never {
  return refuse(
    'UNSUPPORTED',
    `${titleOf(entry)} has the encoding ${quote(entry.encoding ?? '')}, which is not supported`,
  );
}

/** An entry's `rows`, or all of them at once if its format has no other way. */
export async function* rowsOf(entry: Entry): AsyncIterable<Tensor> {
  yield* entry.rows?.() ?? lend(await entry.read());
}

/** Reads a quantised entry as it is stored, or quantises a float one to the int8 or int4 of `blocks`. */
export async function readPacked(entry: Entry, blocks = entry.blocks as Blocks): Promise<PackedWeight> {
  let weight: PackedWeight | undefined;
  try {
    // Memory is spent only once the file has shown that it has the rows.
    for await (const rows of rowsOf(entry))
      callAs(titleOf(entry), 'appendRows', (weight ??= emptyWeight(blocks)), rows);
    // A kernel may move to another layout once it has all its rows.
    return Object.assign(weight as PackedWeight, { byteLength: call('weightBytes', weight as PackedWeight) });
  } catch (error) {
    weight?.dispose();
    throw error;
  }
}

/** An entry's values a few rows at a time. Those of a quantised one are float32. */
export function valuesOf(entry: Entry): AsyncIterable<Tensor> {
  const { blocks } = entry;
  if (!blocks) return rowsOf(entry);
  return mapPieces(rowsOf(entry), (rows) => {
    const piece = emptyWeight({ ...blocks, shape: blocks.shape.with(0, rows.shape[0] ?? 0) });
    call('appendRows', piece, rows);
    return piece.unpack().contiguous();
  });
}

/** The entry of a quantised tensor, whose `rows` are its blocks. */
export function quantizedEntry(
  parts: Pick<Entry, 'name' | 'shape' | 'span'> & Required<Pick<Entry, 'blocks' | 'rows'>>,
): Entry {
  const { blocks } = parts;
  const read = (): Promise<Tensor> => joinPieces(entry, valuesOf(entry));
  const entry: Entry = { ...parts, dtype: 'float32', requiresGrad: false, encoding: blocks.encoding, read };
  return entry;
}

/** The entry of a weight, which must outlive it. One that is not quantised is a plain tensor. */
export function entryOfWeight(name: string, weight: PackedWeight): Entry {
  const { encoding, shape, blockSize } = weight;
  if (!isQuantized(encoding)) {
    const read = (): Promise<Tensor> => Promise.resolve(tidy(() => weight.unpack().contiguous()));
    return { name, dtype: encoding, shape, requiresGrad: false, read };
  }
  const blocks = blocksOf(encoding, shape, blockSize);
  function* rows(): Iterable<Tensor> {
    for (const [first, piece] of piecesOf(storedLayoutOf({ dtype: 'float32', shape, blocks }))) {
      yield* lend(call('weightRows', weight, first, piece.shape[0] ?? 0));
    }
  }
  return quantizedEntry({ name, shape, blocks, rows });
}

/** The entry of a tensor that can be listed, but not read. */
export function unreadableEntry(parts: Pick<Entry, 'name' | 'shape' | 'span' | 'encoding'>): Entry {
  return { ...parts, dtype: 'float32', requiresGrad: false, read: () => refuseEncoding(parts) };
}
