// The native format, which docs/ften.md specifies. src/io/ften.cpp verifies and builds its index.
import { DTYPE_NAMES, dtypeCode, type DType } from '../../dtype.js';
import { quote } from '../../errors.js';
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import { elementBytes, elementsOf } from '../../tensor/elements.js';
import type { Tensor } from '../../tensor/tensor.js';
import { decodeText } from '../../text.js';
import { byteLengthOf, fillTensor, readTensor, titleOf, withTensor, writeElements } from '../entries.js';
import {
  refuse,
  type ByteSink,
  type ByteSource,
  type Contents,
  type Entry,
  type Metadata,
  type Span,
} from '../format.js';
import { checkLimit, LIMITS } from '../limits.js';
import { viewOf } from './common.js';

const PREFIX_BYTES = 4;
const CHECKSUM_BYTES = 8;
const ALIGNMENT = 64;
/** Less than this is not worth a call of its own into the checksum. */
const HASH_STEP_BYTES = 2 ** 16;

/** Where a tensor's data is. */
interface Place extends Span {
  readonly checksum: bigint;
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

async function readEntry(source: ByteSource, entry: Entry, paddingStart: number, place: Place): Promise<Tensor> {
  const { offset, length } = place;
  if (paddingStart < offset && (await source.read(paddingStart, offset - paddingStart)).some(Boolean)) {
    refuse('FORMAT', `the file is damaged: the padding before ${titleOf(entry)} is not zero`);
  }
  const isText = entry.dtype === 'string';
  if (isText) checkLimit('bytes in a tensor', length, titleOf(entry));
  await source.expect(offset, length);
  const stored = await fillTensor(isText ? { dtype: 'uint8', shape: [length] } : entry, async (bytes, tensor) => {
    const checksum = await checksumDuring(tensor, length, (onReady) => source.readInto(offset, bytes, onReady));
    if (checksum !== place.checksum) refuse('FORMAT', `${titleOf(entry)} is damaged: its checksum does not match`);
  });
  try {
    return isText ? call('decodeFtenStrings', stored, entry.shape) : stored;
  } finally {
    if (isText) stored.dispose();
  }
}

/** bindings/ops/files.cpp gives the order of the numbers. */
function listContents(source: ByteSource, head: Tensor): Contents {
  const [numberList, checksums]: [Tensor<'float64'>, Tensor<'uint64'>] = call(
    'decodeFtenHead',
    head,
    LIMITS.tensors,
    LIMITS['metadata entries'],
  );
  const bytes = elementBytes(head).slice();
  const numbers = elementsOf(numberList);
  let position = 0;
  const next = (): number => numbers[position++] ?? 0;
  const nextText = (): string => {
    const start = next();
    return decodeText(bytes.subarray(start, start + next()));
  };

  const metadata = Object.create(null) as Metadata;
  for (let texts = next(); texts > 0; texts -= 2) {
    const key = nextText();
    if (key in metadata) refuse('FORMAT', `the metadata key ${quote(key)} appears twice`);
    metadata[key] = nextText();
  }
  let end = bytes.length;
  const entries = Array.from(elementsOf(checksums), (checksum) => {
    const [name, dtype, requiresGrad] = [nextText(), DTYPE_NAMES[next()] as DType, next() !== 0];
    const place = { offset: next(), length: next(), checksum };
    const shape: number[] = [];
    for (let rank = next(); rank > 0; --rank) shape.push(next());
    const start = end;
    end = place.offset + place.length;
    const span = { offset: start, length: end - start };
    const entry: Entry = { name, dtype, shape, requiresGrad, span, read: () => readEntry(source, entry, start, place) };
    return entry;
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
  const fields = entries.flatMap(({ name, dtype, shape, requiresGrad }, position) => {
    const { offset = 0, length = 0, checksum = 0n } = places[position] ?? {};
    return [name, dtypeCode('save', dtype), shape, requiresGrad, BigInt(offset), BigInt(length), checksum];
  });
  return tidy(() => {
    const head: Tensor<'uint8'> = call('encodeFtenHead', Object.entries(metadata).flat(), fields);
    return head.toTypedArray();
  });
}

async function writeData(sink: ByteSink, tensor: Tensor): Promise<Place> {
  const stored = tensor.dtype === 'string' ? call('encodeFtenStrings', tensor) : tensor;
  try {
    const offset = aligned(sink.size);
    await sink.write(new Uint8Array(offset - sink.size));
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
  sink.reserve(contents.entries.reduce((end, entry) => aligned(end) + byteLengthOf(entry), blank.length));
  await sink.write(blank);
  const places: Place[] = [];
  for (const entry of contents.entries) places.push(await withTensor(entry, (tensor) => writeData(sink, tensor)));
  await sink.write(encodeHead(contents, places), 0);
}
