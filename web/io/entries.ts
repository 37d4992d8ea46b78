// What most formats do with an entry.
import { dtypeCode } from '../dtype.js';
import { quote } from '../errors.js';
import { DTYPES } from '../generated/constants.js';
import { call } from '../runtime/call.js';
import { tidy } from '../runtime/handle.js';
import { countOf } from '../shapes.js';
import { elementBytes } from '../tensor/elements.js';
import { rowBytesOf, type Blocks } from '../tensor/packed-weight.js';
import type { Tensor } from '../tensor/tensor.js';
import { PIECE_BYTES, refuse, type ByteSink, type ByteSource, type Entry } from './format.js';
import { checkLimit } from './limits.js';

export type Layout = Pick<Entry, 'dtype' | 'shape'>;

/** Pieces of rows are about this long, which is little beside a model, also as floats. */
const ROWS_BYTES = 2 ** 17;

/** How messages refer to an entry. */
export const titleOf = ({ name }: Pick<Entry, 'name'>): string => (name ? `tensor ${quote(name)}` : 'the tensor');

/** The bytes that the elements take; 0 for strings. */
export const byteLengthOf = ({ dtype, shape }: Layout): number => countOf(shape) * DTYPES[dtype].bytes;

export const flattened = ({ dtype, shape }: Layout): Layout => ({ dtype, shape: [countOf(shape)] });

/** The tensor that an entry's bytes in a file amount to. */
export function storedLayoutOf({ dtype, shape, blocks }: Layout & Pick<Entry, 'blocks'>): Layout {
  if (!blocks) return { dtype, shape };
  // One row is measured, so that a tensor too large to hold can still be listed.
  const [rows = 0, ...row] = blocks.shape;
  checkLimit('quantised values', countOf(row.filter(Boolean)), 'a row');
  return { dtype: 'uint8', shape: [rows, rowBytesOf({ ...blocks, shape: [1, ...row] })] };
}

export const storedBytesOf = (entry: Layout & Pick<Entry, 'blocks'>): number => byteLengthOf(storedLayoutOf(entry));

/** Whether an entry is quantised, and can stay so as a packed weight. A vector cannot. */
export const isPacked = (entry: Entry): entry is Entry & { readonly blocks: Blocks } =>
  entry.blocks?.shape.length === entry.shape.length;

/** Cuts a layout into pieces of whole rows, of which there is at least one. Gives each piece's first row and layout. */
export function* piecesOf({ dtype, shape }: Layout): Iterable<readonly [first: number, piece: Layout]> {
  const [rows = 0, ...others] = shape;
  const step = Math.ceil(ROWS_BYTES / byteLengthOf({ dtype, shape: others }));
  for (let first = 0; first < (rows || 1); first += step) {
    yield [first, { dtype, shape: [Math.min(step, rows - first), ...others] }];
  }
}

/** Yields a tensor, and frees it when the next is asked for or the loop ends. */
export function* lend(tensor: Tensor): Iterable<Tensor> {
  try {
    yield tensor;
  } finally {
    tensor.dispose();
  }
}

/** A new tensor, whose bytes `fill` writes. It is freed if that fails. */
export async function fillTensor(
  layout: Layout,
  fill: (bytes: Uint8Array, tensor: Tensor) => Promise<void> | void,
): Promise<Tensor> {
  const tensor = call('empty', layout.shape, dtypeCode('empty', layout.dtype));
  try {
    await fill(elementBytes(tensor, byteLengthOf(layout)), tensor);
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

/** Copies pieces, which are contiguous and lent, into one new tensor. Memory is spent once the first has come. */
export async function joinPieces(layout: Layout, pieces: AsyncIterable<Tensor> | Iterable<Tensor>): Promise<Tensor> {
  let result: Tensor | undefined;
  let filled = 0;
  try {
    for await (const piece of pieces) {
      elementBytes((result ??= await fillTensor(layout, () => undefined))).set(elementBytes(piece), filled);
      filled += piece.byteLength;
    }
    return result as Tensor;
  } catch (error) {
    result?.dispose();
    throw error;
  }
}

/** Lends what `change` makes of each piece. */
export async function* mapPieces(
  pieces: AsyncIterable<Tensor> | Iterable<Tensor>,
  change: (piece: Tensor) => Tensor,
): AsyncIterable<Tensor> {
  for await (const piece of pieces) yield* lend(tidy(() => change(piece)));
}

/** Streams little-endian, row-major elements into a new tensor. */
export async function readTensor(source: ByteSource, offset: number, layout: Layout): Promise<Tensor> {
  await source.expect(offset, byteLengthOf(layout));
  return fillTensor(layout, (bytes) => source.readInto(offset, bytes));
}

/** The same, as an entry's `rows`. */
export async function* readRows(source: ByteSource, offset: number, layout: Layout): AsyncIterable<Tensor> {
  await source.expect(offset, byteLengthOf(layout));
  let position = offset;
  for (const [, piece] of piecesOf(layout)) {
    yield* lend(await fillTensor(piece, (bytes) => source.readInto(position, bytes)));
    position += byteLengthOf(piece);
  }
}

/** A tensor that is being saved moves to a copy before a write can reach it, unless there is no memory for one. */
export function refuseIfChanged(entry: Pick<Entry, 'name'>, tensor: Tensor): void {
  if (!call('hasChanged', tensor)) return;
  const problem = 'was changed while it was being saved, and there was no memory for a copy; await the save first';
  refuse('OUT_OF_MEMORY', `${titleOf(entry)} ${problem}`);
}

/** Reads an entry, lends its tensor to `use`, and frees it. */
export async function withTensor<T>(entry: Entry, use: (tensor: Tensor) => Promise<T> | T): Promise<T> {
  const tensor = await entry.read();
  try {
    const result = await use(tensor);
    refuseIfChanged(entry, tensor);
    return result;
  } finally {
    tensor.dispose();
  }
}

/** Writes a tensor's bytes, by default at the end. `onPiece` is told beforehand how far each write will reach. */
export async function writeElements(
  sink: ByteSink,
  tensor: Tensor,
  offset = sink.size,
  onPiece?: (end: number) => void,
): Promise<void> {
  const { byteLength } = tensor;
  for (let start = 0; start < byteLength; start += PIECE_BYTES) {
    // Found anew for each piece, since the tensor may have moved during the wait.
    const piece = elementBytes(tensor, byteLength).subarray(start, start + PIECE_BYTES);
    onPiece?.(start + piece.length);
    await sink.write(piece, offset + start);
  }
}
