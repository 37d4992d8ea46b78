// NumPy's .npy files, which are also the members of an .npz.
import { DTYPES } from '../../generated/constants.js';
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import type { Tensor } from '../../tensor/tensor.js';
import { byteLengthOf, readTensor, refuseDType, withTensor, writeElements } from '../entries.js';
import type { ByteSink, ByteSource, Contents, Entry } from '../format.js';
import { onlyEntry, refuseCutOff, withoutMetadata } from './common.js';
import { encodeHeader, readHeader, typeCodeOf, type NpyHeader } from './npy-header.js';

/** Turns the data as it was stored, which it frees, into the array. */
export function arrayFrom(stored: Tensor, { dtype, shape, isFortran, isBigEndian }: NpyHeader): Tensor {
  try {
    return tidy(() => {
      if (isBigEndian) call('swapBytes', stored);
      const elements = dtype === 'string' ? call('stringsFromRows', stored) : stored;
      return isFortran ? elements.reshape(shape.toReversed()).transpose().contiguous() : elements.reshape(shape);
    });
  } finally {
    stored.dispose();
  }
}

export function checkWritable(entry: Entry): void {
  if (entry.dtype === 'bfloat16') refuseDType('NumPy', entry, 'float32');
}

/** Lends `use` the header and the data of the entry's .npy file. */
export function withEncoded<T>(entry: Entry, use: (header: Uint8Array, data: Tensor) => Promise<T>): Promise<T> {
  return withTensor(entry, async (tensor) => {
    const { dtype, shape } = tensor;
    if (dtype !== 'string')
      return use(encodeHeader((DTYPES[dtype].bytes > 1 ? '<' : '|') + typeCodeOf(dtype), shape), tensor);
    const rows = call('rowsFromStrings', tensor);
    try {
      return await use(encodeHeader(`${rows.dtype === 'uint8' ? '|S' : '<U'}${String(rows.shape[1])}`, shape), rows);
    } finally {
      rows.dispose();
    }
  });
}

export async function open(source: ByteSource): Promise<Contents> {
  const header = await readHeader(async (length) => {
    const start = await source.peek(length);
    return start.length < length ? refuseCutOff(length, start.length) : start;
  }, 'the array');
  const { dtype, shape, stored } = header;
  const span = { offset: header.bytes.length, length: byteLengthOf(stored) };
  const read = async (): Promise<Tensor> => arrayFrom(await readTensor(source, span.offset, stored), header);
  return {
    ...withoutMetadata([{ name: '', dtype, shape, requiresGrad: false, span, read }]),
    size: span.offset + span.length,
  };
}

export async function write(sink: ByteSink, contents: Contents): Promise<void> {
  const entry = onlyEntry('a .npy file', contents);
  checkWritable(entry);
  await withEncoded(entry, async (header, data) => {
    sink.reserve(header.length + data.byteLength);
    await sink.write(header);
    await writeElements(sink, data);
  });
}
