// safetensors: a 64-bit length, that many bytes of JSON, and the data.
import type { DType } from '../../dtype.js';
import { quote } from '../../errors.js';
import { isPlainObject } from '../../options.js';
import { encodeText } from '../../text.js';
import { isShardIndex } from '../detect.js';
import { byteLengthOf, readRows, readTensor, refuseDType, titleOf, withTensor, writeElements } from '../entries.js';
import {
  refuse,
  type ByteSink,
  type ByteSource,
  type Contents,
  type Entry,
  type Metadata,
  type Span,
} from '../format.js';
import { checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import { fileNameOf } from '../siblings.js';
import { showShape, viewOf } from './common.js';
import { openShards } from './safetensors-index.js';
import { METADATA_KEY, readJsonObject } from './safetensors-scanner.js';

const PREFIX_BYTES = 8;

/** In the order in which the reference writer lays them out, which aligns every tensor. */
const DTYPES_BY_CODE = new Map<unknown, DType>([
  ['U64', 'uint64'],
  ['I64', 'int64'],
  ['F64', 'float64'],
  ['C64', 'complex64'],
  ['F32', 'float32'],
  ['U32', 'uint32'],
  ['I32', 'int32'],
  ['BF16', 'bfloat16'],
  ['F16', 'float16'],
  ['U16', 'uint16'],
  ['I16', 'int16'],
  ['I8', 'int8'],
  ['U8', 'uint8'],
  ['BOOL', 'bool'],
]);

const isSizeList = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((size) => Number.isInteger(size) && size >= 0 && !Object.is(size, -0));

function toMetadata(value: unknown): Metadata {
  if (!isPlainObject(value) || Object.values(value).some((text) => typeof text !== 'string')) {
    refuse('FORMAT', `${METADATA_KEY} is not an object of strings`);
  }
  checkLimit('metadata entries', Object.keys(value).length);
  return Object.assign(Object.create(null) as Metadata, value);
}

function toEntry(source: ByteSource, dataStart: number, name: string, record: unknown): Entry & { span: Span } {
  const complain = (problem: string): never => refuse('FORMAT', `${titleOf({ name })} ${problem}`);
  const { dtype: code, shape, data_offsets: offsets } = isPlainObject(record) ? record : {};
  if (typeof code !== 'string' || !isSizeList(shape) || !isSizeList(offsets) || offsets.length !== 2) {
    return complain('needs a dtype, a shape of whole numbers and two data_offsets');
  }
  const kind = /^F[468](_|$)/.test(code) ? `${code.charAt(1)}-bit float ` : '';
  const dtype = DTYPES_BY_CODE.get(code) ?? complain(`has the ${kind}dtype ${quote(code)}, which is not supported`);
  const [begin = 0, end = 0] = offsets;
  const layout = { dtype, shape };
  const length = byteLengthOf(layout);
  checkLimit('axes', shape.length, 'a tensor');
  if (![length, dataStart + end, ...shape].every(Number.isSafeInteger)) {
    refuse('LIMIT', `${titleOf({ name })} ends past the limit of 2^53 bytes`);
  }
  if (end - begin !== length) {
    complain(`has ${String(end - begin)} bytes, but ${dtype} of shape ${showShape(shape)} takes ${String(length)}`);
  }
  const offset = dataStart + begin;
  return {
    name,
    dtype,
    shape,
    requiresGrad: false,
    span: { offset, length },
    read: () => readTensor(source, offset, layout),
    rows: () => readRows(source, offset, layout),
  };
}

async function openFile(source: ByteSource): Promise<Contents> {
  const prefix = await source.read(0, PREFIX_BYTES);
  const headerBytes = Number(viewOf(prefix).getBigUint64(0, true));
  checkLimit('header bytes', headerBytes);
  const header = await readJsonObject(source.chunks(PREFIX_BYTES, headerBytes), 'header', 'metadata entries');
  const metadata = toMetadata(header[METADATA_KEY] ?? {});
  let end = PREFIX_BYTES + headerBytes;
  const entries = Object.keys(header)
    .filter((name) => name !== METADATA_KEY)
    .map((name) => toEntry(source, end, name, header[name]))
    .sort((a, b) => a.span.offset - b.span.offset || a.span.length - b.span.length);
  for (const entry of entries) {
    if (entry.span.offset !== end) {
      refuse(
        'FORMAT',
        `${titleOf(entry)} ${entry.span.offset < end ? 'overlaps another' : 'follows a gap in the data'}`,
      );
    }
    end += entry.span.length;
  }
  return { metadata, entries, size: end };
}

export async function open(source: ByteSource, _names: unknown, loading: Loading): Promise<Contents> {
  const isSharded = await isShardIndex(source, fileNameOf(loading.source));
  return isSharded ? openShards(source, loading, openFile) : openFile(source);
}

export async function write(sink: ByteSink, { metadata, entries }: Contents): Promise<void> {
  for (const entry of entries) {
    if (![...DTYPES_BY_CODE.values()].includes(entry.dtype))
      refuseDType('safetensors', entry, entry.dtype === 'complex128' ? 'complex64' : undefined);
    if (entry.name === METADATA_KEY) refuse('ARGUMENT', `safetensors reserves the name ${METADATA_KEY}`);
  }
  // An object would move names such as "10" to the front.
  const members = Object.keys(metadata).length > 0 ? [`"${METADATA_KEY}":${JSON.stringify(metadata)}`] : [];
  const offsets = new Map<Entry, number>();
  const byName = entries.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  let end = 0;
  for (const [code, dtype] of DTYPES_BY_CODE) {
    for (const entry of byName.filter((each) => each.dtype === dtype)) {
      offsets.set(entry, end);
      const record = { dtype: code, shape: entry.shape, data_offsets: [end, (end += byteLengthOf(entry))] };
      members.push(`${JSON.stringify(entry.name)}:${JSON.stringify(record)}`);
    }
  }
  const json = encodeText(`{${members.join(',')}}`);
  const head = new Uint8Array(PREFIX_BYTES + Math.ceil(json.length / 8) * 8).fill(' '.charCodeAt(0));
  checkLimit('header bytes', head.length - PREFIX_BYTES);
  viewOf(head).setBigUint64(0, BigInt(head.length - PREFIX_BYTES), true);
  head.set(json, PREFIX_BYTES);
  sink.reserve(head.length + end);
  await sink.write(head);
  for (const entry of entries) {
    await withTensor(entry, (tensor) => writeElements(sink, tensor, head.length + (offsets.get(entry) ?? 0)));
  }
}
