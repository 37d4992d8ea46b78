// The native format, which docs/ften.md specifies. src/io/ften.cpp verifies and builds its index.
import { DTYPE_NAMES, dtypeCode, type DType } from '../../dtype.js';
import { messageOf, quote } from '../../errors.js';
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import { showShape } from '../../shapes.js';
import { elementBytes, elementsOf } from '../../tensor/elements.js';
import { blocksOf, isQuantized, type Blocks, type QuantizedEncoding } from '../../tensor/packed-weight.js';
import type { Tensor } from '../../tensor/tensor.js';
import { decodeText } from '../../text.js';
import {
  fillTensor,
  flattened,
  isPacked,
  readRows,
  readTensor,
  storedBytesOf,
  storedLayoutOf,
  titleOf,
  withTensor,
  writeElements,
} from '../entries.js';
import {
  refuse,
  viewOf,
  type ByteSink,
  type ByteSource,
  type Contents,
  type Entry,
  type Metadata,
  type Span,
} from '../format.js';
import { checkLimit, LIMITS } from '../limits.js';
import { quantizedEntry, rowsOf, unreadableEntry } from '../weights.js';

const PREFIX_BYTES = 4;
const CHECKSUM_BYTES = 8;
const ALIGNMENT = 64;
/** Less than this is not worth a call of its own into the checksum. */
const HASH_STEP_BYTES = 2 ** 16;

/** Where a tensor's data is. */
interface Place extends Span {
  readonly checksum: bigint;
}

/** What the index says of a tensor. Its span takes in the padding before its data. */
interface TensorRecord extends Pick<Entry, 'name' | 'dtype' | 'shape' | 'requiresGrad'> {
  readonly span: Span;
}

const aligned = (offset: number): number => Math.ceil(offset / ALIGNMENT) * ALIGNMENT;

/**
 * The checksum of a tensor's bytes, which `work` reports as ready from the start on. Each part is hashed at once,
 * while it is in the CPU's cache, and before other code can change it.
 */
async function checksumDuring(
  tensor: Tensor,
  byteLength: number,
  work: (onReady: (length: number) => void) => Promise<void>,
): Promise<bigint> {
  const state = byteLength > HASH_STEP_BYTES ? call('newChecksum') : undefined;
  let checksum: bigint | undefined;
  const finish = (): bigint => (checksum ??= call('finishChecksum', state, tensor));
  try {
    await work((length) => {
      if (length === byteLength) finish();
      else if (state) call('advanceChecksum', state, tensor, length);
    });
    return finish();
  } finally {
    state?.dispose();
  }
}

async function checkPadding(source: ByteSource, entry: TensorRecord, { offset }: Place): Promise<void> {
  const start = entry.span.offset;
  if (start < offset && (await source.read(start, offset - start)).some(Boolean)) {
    refuse('FORMAT', `the file is damaged: the padding before ${titleOf(entry)} is not zero`);
  }
}

function checkSum(entry: TensorRecord, place: Place, checksum: bigint): void {
  if (checksum !== place.checksum) refuse('FORMAT', `${titleOf(entry)} is damaged: its checksum does not match`);
}

async function* readCheckedRows(
  source: ByteSource,
  entry: TensorRecord & Pick<Entry, 'blocks'>,
  place: Place,
): AsyncIterable<Tensor> {
  await checkPadding(source, entry, place);
  const state = call('newChecksum');
  let left = place.length;
  try {
    for await (const rows of readRows(source, place.offset, storedLayoutOf(entry))) {
      const checksum: bigint = call('extendChecksum', state, rows);
      if ((left -= rows.byteLength) === 0) checkSum(entry, place, checksum);
      yield rows;
    }
  } finally {
    state.dispose();
  }
}

async function readEntry(source: ByteSource, entry: TensorRecord, place: Place): Promise<Tensor> {
  const { offset, length } = place;
  await checkPadding(source, entry, place);
  const isText = entry.dtype === 'string';
  if (isText) checkLimit('bytes in a tensor', length, titleOf(entry));
  await source.expect(offset, length);
  const stored = await fillTensor(isText ? { dtype: 'uint8', shape: [length] } : entry, async (bytes, tensor) => {
    checkSum(entry, place, await checksumDuring(tensor, length, (onReady) => source.readInto(offset, bytes, onReady)));
  });
  try {
    return isText ? call('decodeFtenStrings', stored, entry.shape) : stored;
  } finally {
    if (isText) stored.dispose();
  }
}

function checkedBlocks(record: TensorRecord, place: Place, encoding: QuantizedEncoding, blockSize: number): Blocks {
  // Sizes are left to the limits, so that a tensor too large to hold can be listed.
  const least = record.shape.map((size) => Math.min(size, 1));
  let blocks;
  try {
    blocks = { ...blocksOf(encoding, least, blockSize), shape: record.shape };
  } catch (error) {
    refuse('FORMAT', `${titleOf(record)} cannot be ${encoding}: ${messageOf(error).replace(/^\w+: /, '')}`);
  }
  const needed = storedBytesOf({ ...record, blocks });
  if (needed !== place.length) {
    const claim = `${encoding} of shape ${showShape(record.shape)} takes ${String(needed)}`;
    refuse('FORMAT', `${titleOf(record)} has ${String(place.length)} bytes, but ${claim}`);
  }
  return blocks;
}

function toQuantized(
  source: ByteSource,
  record: TensorRecord,
  place: Place,
  encoding: string,
  blockSize: number,
): Entry {
  if (!isQuantized(encoding)) return unreadableEntry({ ...record, encoding });
  const described = { ...record, blocks: checkedBlocks(record, place, encoding, blockSize) };
  return quantizedEntry({ ...described, rows: () => readCheckedRows(source, described, place) });
}

/** bindings/ops/files.cpp gives the order of the numbers. */
function listContents(source: ByteSource, head: Tensor): Contents {
  const [numberList, checksums, blockList]: [Tensor<'float64'>, Tensor<'uint64'>, Tensor<'uint32'>] = call(
    'decodeFtenHead',
    head,
    LIMITS.tensors,
    LIMITS['metadata entries'],
  );
  const bytes = elementBytes(head).slice();
  const [numbers, blocks] = [elementsOf(numberList), elementsOf(blockList)];
  let position = 0;
  const next = (): number => numbers[position++] ?? 0;
  const textAt = (start: number, length: number): string => decodeText(bytes.subarray(start, start + length));
  const nextText = (): string => textAt(next(), next());

  const metadata = Object.create(null) as Metadata;
  for (let texts = next(); texts > 0; texts -= 2) {
    const key = nextText();
    if (key in metadata) refuse('FORMAT', `the metadata key ${quote(key)} appears twice`);
    metadata[key] = nextText();
  }
  let end = bytes.length;
  const entries = Array.from(elementsOf(checksums), (checksum, index): Entry => {
    const [name, dtype, requiresGrad] = [nextText(), DTYPE_NAMES[next()] as DType, next() !== 0];
    const place = { offset: next(), length: next(), checksum };
    const shape: number[] = [];
    for (let rank = next(); rank > 0; --rank) shape.push(next());
    const start = end;
    end = place.offset + place.length;
    const span = { offset: start, length: end - start };
    const record = { name, dtype, shape, requiresGrad, span };
    const [textStart = 0, textLength = 0, blockSize = 0] = blocks.subarray(3 * index, 3 * index + 3);
    if (textStart > 0) return toQuantized(source, record, place, textAt(textStart, textLength), blockSize);
    return {
      ...record,
      read: () => readEntry(source, record, place),
      rows: (isFlat) => readCheckedRows(source, isFlat ? { ...record, ...flattened(record) } : record, place),
    };
  });
  return { metadata, entries, size: end };
}

export async function open(source: ByteSource): Promise<Contents> {
  await source.peek(12);
  const start = await source.read(0, 12);
  if (decodeText(start.subarray(8)) !== 'FTEN')
    refuse('FORMAT', 'it is not a .ften file: it lacks the identifier FTEN');
  const indexBytes = viewOf(start).getUint32(0, true);
  checkLimit('header bytes', indexBytes);
  const head = await readTensor(source, 0, { dtype: 'uint8', shape: [PREFIX_BYTES + indexBytes + CHECKSUM_BYTES] });
  try {
    return tidy(() => listContents(source, head));
  } finally {
    head.dispose();
  }
}

function encodeHead({ metadata, entries }: Contents, places: readonly Place[]): Uint8Array {
  const fields = entries.flatMap((entry, position) => {
    const { name, dtype, shape, requiresGrad } = entry;
    const type = isPacked(entry) ? [entry.blocks.encoding, entry.blocks.blockSize] : dtypeCode('save', dtype);
    const { offset = 0, length = 0, checksum = 0n } = places[position] ?? {};
    return [name, type, shape, requiresGrad, BigInt(offset), BigInt(length), checksum];
  });
  return tidy(() => {
    const head: Tensor<'uint8'> = call('encodeFtenHead', Object.entries(metadata).flat(), fields);
    return head.toTypedArray();
  });
}

async function pad(sink: ByteSink): Promise<number> {
  await sink.write(new Uint8Array(aligned(sink.size) - sink.size));
  return sink.size;
}

async function writeBlocks(sink: ByteSink, entry: Entry): Promise<Place> {
  const offset = await pad(sink);
  const state = call('newChecksum');
  let checksum = 0n;
  try {
    for await (const rows of rowsOf(entry)) {
      checksum = call('extendChecksum', state, rows);
      await writeElements(sink, rows);
    }
    return { offset, length: sink.size - offset, checksum };
  } finally {
    state.dispose();
  }
}

async function writeData(sink: ByteSink, tensor: Tensor): Promise<Place> {
  const stored = tensor.dtype === 'string' ? call('encodeFtenStrings', tensor) : tensor;
  try {
    const offset = await pad(sink);
    const length = stored.byteLength;
    const checksum = await checksumDuring(stored, length, (onReady) => writeElements(sink, stored, offset, onReady));
    return { offset, length, checksum };
  } finally {
    if (stored !== tensor) stored.dispose();
  }
}

/** The index is written twice: first to take its room, and then with the checksums. */
export async function write(sink: ByteSink, contents: Contents): Promise<void> {
  const blank = encodeHead(contents, []);
  checkLimit('header bytes', blank.length - PREFIX_BYTES - CHECKSUM_BYTES);
  sink.reserve(contents.entries.reduce((end, entry) => aligned(end) + storedBytesOf(entry), blank.length));
  await sink.write(blank);
  const places: Place[] = [];
  for (const entry of contents.entries) {
    places.push(
      await (isPacked(entry) ? writeBlocks(sink, entry) : withTensor(entry, (tensor) => writeData(sink, tensor))),
    );
  }
  await sink.write(encodeHead(contents, places), 0);
}
