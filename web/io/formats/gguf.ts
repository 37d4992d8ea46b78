// GGUF, the format of llama.cpp: a header, and then each tensor's data at a multiple of the file's alignment.
import type { DType } from '../../dtype.js';
import { quote } from '../../errors.js';
import { countOf } from '../../shapes.js';
import { blocksOf, type QuantizedEncoding } from '../../tensor/packed-weight.js';
import { detectFormat, PART_NAME } from '../detect.js';
import { byteLengthOf, readRows, storedLayoutOf, titleOf } from '../entries.js';
import { refuse, type ByteSource, type Contents, type Entry, type Metadata, type Span } from '../format.js';
import { checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import { Parts } from '../parts.js';
import { fileNameOf } from '../sources/locate.js';
import { quantizedEntry, unreadableEntry } from '../weights.js';
import { refuseCutOff } from './common.js';
import { entryAt } from './elements.js';
import { readHeader, type TensorRecord } from './gguf-header.js';

const DEFAULT_ALIGNMENT = 32;
/** The format's own bound. */
const MAX_QUANTIZED_RANK = 4;
const SPLIT_KEYS = ['split.no', 'split.count', 'split.tensors.count'];

// By ggml's type code.
const DTYPES: Partial<Record<number, DType>> = {
  0: 'float32',
  1: 'float16',
  24: 'int8',
  25: 'int16',
  26: 'int32',
  27: 'int64',
  28: 'float64',
  30: 'bfloat16',
};
const ENCODINGS: Partial<Record<number, QuantizedEncoding>> = {
  2: 'Q4_0',
  3: 'Q4_1',
  6: 'Q5_0',
  7: 'Q5_1',
  8: 'Q8_0',
  10: 'Q2_K',
  11: 'Q3_K',
  12: 'Q4_K',
  13: 'Q5_K',
  14: 'Q6_K',
  20: 'IQ4_NL',
  23: 'IQ4_XS',
};
const OTHER_ENCODINGS: Partial<Record<number, string>> = {
  9: 'Q8_1',
  15: 'Q8_K',
  16: 'IQ2_XXS',
  17: 'IQ2_XS',
  18: 'IQ3_XXS',
  19: 'IQ1_S',
  21: 'IQ3_S',
  22: 'IQ2_S',
  29: 'IQ1_M',
  31: 'Q4_0_4_4',
  32: 'Q4_0_4_8',
  33: 'Q4_0_8_8',
  34: 'TQ1_0',
  35: 'TQ2_0',
  39: 'MXFP4',
  40: 'NVFP4',
  41: 'Q1_0',
  42: 'Q2_0',
};

/** `room` is the space up to the next tensor, which stands in for the length of an encoding that cannot be read. */
function toEntry(source: ByteSource, { name, shape, type }: TensorRecord, offset: number, room: number): Entry {
  const title = titleOf({ name });
  if (![offset + 8 * countOf(shape), ...shape].every(Number.isSafeInteger))
    refuse('LIMIT', `${title} ends past the limit of 2^53 bytes`);
  const encoding = ENCODINGS[type];
  const dtype = encoding && shape.includes(0) ? 'float32' : DTYPES[type];
  if (dtype) return entryAt(source, offset, { name, shape }, { dtype });
  if (!encoding) {
    const span = { offset, length: room };
    return unreadableEntry({ name, shape, span, encoding: OTHER_ENCODINGS[type] ?? `type ${String(type)}` });
  }
  const { blockSize } = blocksOf(encoding, [1, 1]);
  const width = shape.at(-1) ?? 1;
  if (width % blockSize !== 0)
    refuse('FORMAT', `${title} has rows of ${String(width)}, but ${encoding} has blocks of ${String(blockSize)}`);
  if (shape.length > MAX_QUANTIZED_RANK)
    refuse('FORMAT', `${title} is quantised and has ${String(shape.length)} axes; GGUF allows four`);
  const blocks = { encoding, blockSize, shape: shape.length > 1 ? shape : [width / blockSize, blockSize] };
  const stored = storedLayoutOf({ dtype: 'float32', shape, blocks });
  const span = { offset, length: byteLengthOf(stored) };
  return quantizedEntry({ name, shape, blocks, span, rows: () => readRows(source, offset, stored) });
}

/** A metadata value that must be a whole number, if it is there. */
function countIn(metadata: Metadata, key: string): number | undefined {
  const text = metadata[key];
  if (text === undefined) return undefined;
  return /^\d{1,10}$/.test(text) ? Number(text) : refuse('FORMAT', `${key} must be a whole number, got ${quote(text)}`);
}

async function openFile(source: ByteSource): Promise<Contents> {
  const { metadata, records, length } = await readHeader(source);
  const alignment = countIn(metadata, 'general.alignment') ?? DEFAULT_ALIGNMENT;
  if (!Number.isInteger(Math.log2(alignment)))
    refuse('FORMAT', `general.alignment must be a power of two, got ${String(alignment)}`);
  const aligned = (offset: number): number => Math.ceil(offset / alignment) * alignment;
  const start = aligned(length);
  records.sort((a, b) => a.offset - b.offset || countOf(a.shape) - countOf(b.shape));
  let end = length;
  const entries = records.map((record, index) => {
    const offset = start + record.offset;
    const next = start + (records[index + 1]?.offset ?? (source.size ?? 0) - start);
    const entry = toEntry(source, record, offset, Math.max(next - offset, 0));
    if (record.offset % alignment !== 0)
      refuse('FORMAT', `${titleOf(entry)} is not at a multiple of ${String(alignment)} bytes`);
    if (offset < end) refuse('FORMAT', `${titleOf(entry)} overlaps another`);
    end = offset + (entry.span as Span).length;
    return entry;
  });
  if (end > (source.size ?? end)) refuseCutOff(end, source.size ?? 0);
  // Writers differ in whether they pad the last tensor.
  return { metadata, entries, likelySize: source.size ?? aligned(end) };
}

/** Which part a file is, from 1, and of how many. */
function placeOf({ metadata }: Contents): [number: number, count: number] {
  return [(countIn(metadata, 'split.no') ?? 0) + 1, countIn(metadata, 'split.count') ?? 1];
}

const showPlace = (number: number, count: number): string => `part ${String(number)} of ${String(count)}`;

async function openParts(source: ByteSource, first: Contents, loading: Loading): Promise<Contents> {
  const [given, count] = placeOf(first);
  checkLimit('shards or parts', count);
  const [, stem, ending] = PART_NAME.exec(fileNameOf(loading.source)) ?? [];
  const digits = (number: number): string => String(number).padStart(5, '0');
  const nameOf = (number: number): string =>
    `${stem ?? 'NAME-'}${digits(number)}${ending ?? `-of-${digits(count)}.gguf`}`;
  if (given !== 1) refuse('ARGUMENT', `it is ${showPlace(given, count)}; give the first, ${quote(nameOf(1))}`);
  if (stem === undefined) {
    const remedy = `the others are found by name, so give a URL, path or File that is named ${nameOf(1)}`;
    refuse('ARGUMENT', `it is ${showPlace(1, count)}; ${remedy}`);
  }

  const total = countIn(first.metadata, 'split.tensors.count');
  const missing = loading.names && new Set(loading.names);
  let tensors = 0;
  const take = ({ entries }: Contents): readonly Entry[] => {
    tensors += entries.length;
    for (const { name } of entries) missing?.delete(name);
    return entries;
  };
  const openPart = async (part: ByteSource): Promise<Contents> => (await detectFormat(part, 'gguf'), openFile(part));
  const parts = new Parts(source, loading, { kind: 'part', open: openPart });
  take(first);
  parts.addOwn(first);
  let number = 2;
  for (; number <= count && missing?.size !== 0; ++number) {
    await parts.add(nameOf(number), (part) => {
      const [found, wanted] = [showPlace(...placeOf(part)), showPlace(number, count)];
      if (found !== wanted) refuse('FORMAT', `it is ${found}, not ${wanted}`);
      if (countIn(part.metadata, 'split.tensors.count') !== total) refuse('FORMAT', 'it belongs to another model');
      return take(part);
    });
  }
  if (number > count && tensors !== (total ?? tensors))
    refuse('FORMAT', `its parts have ${String(tensors)} tensors, but should have ${String(total)}`);
  for (const key of SPLIT_KEYS) Reflect.deleteProperty(first.metadata, key);
  return parts.join(first.metadata);
}

export async function open(source: ByteSource, _names: unknown, loading: Loading): Promise<Contents> {
  const contents = await openFile(source);
  return placeOf(contents)[1] > 1 ? openParts(source, contents, loading) : contents;
}

export const write = (): never =>
  refuse('UNSUPPORTED', 'GGUF files can be read but not written; use the ften format, which holds their encodings');
