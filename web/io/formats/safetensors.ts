// safetensors: a 64-bit length, that many bytes of JSON, and the data.
import type { DType } from '../../dtype.js';
import { quote } from '../../errors.js';
import { isPlainObject } from '../../options.js';
import { countOf, showShape } from '../../shapes.js';
import { encodeText } from '../../text.js';
import { byteLengthOf, titleOf, withTensor, writeElements } from '../entries.js';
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
import { checkLimit } from '../limits.js';
import type { SkippedTensor } from '../types.js';
import { refuseDType } from './common.js';
import { entryAt, widthOf, type Element } from './elements.js';
import type { Float8Name } from './float8.js';
import { readJsonObject } from './json-header.js';

const PREFIX_BYTES = 8;
const METADATA_KEY = '__metadata__';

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

const FLOAT8_BY_CODE = new Map<string, Float8Name>([
  ['F8_E4M3', 'e4m3fn'],
  ['F8_E4M3FNUZ', 'e4m3fnuz'],
  ['F8_E5M2', 'e5m2'],
  ['F8_E5M2FNUZ', 'e5m2fnuz'],
  ['F8_E8M0', 'e8m0fnu'],
]);

function elementOf(code: string): Element | undefined {
  const [dtype, float8] = [DTYPES_BY_CODE.get(code), FLOAT8_BY_CODE.get(code)];
  return float8 ? { dtype: 'float32', float8 } : dtype && { dtype };
}

const isSizeList = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((size) => Number.isInteger(size) && size >= 0 && !Object.is(size, -0));

function toMetadata(value: unknown): Metadata {
  if (!isPlainObject(value) || Object.values(value).some((text) => typeof text !== 'string')) {
    refuse('FORMAT', `${METADATA_KEY} is not an object of strings`);
  }
  checkLimit('metadata entries', Object.keys(value).length);
  return Object.assign(Object.create(null) as Metadata, value);
}

/** A member of a dtype that no tensor has gives the reason in place of an entry. */
type Member = (Entry | SkippedTensor) & { readonly span: Span };

function toMember(source: ByteSource, dataStart: number, name: string, record: unknown): Member {
  const complain = (problem: string): never => refuse('FORMAT', `${titleOf({ name })} ${problem}`);
  const { dtype: code, shape, data_offsets: offsets } = isPlainObject(record) ? record : {};
  if (typeof code !== 'string' || !isSizeList(shape) || !isSizeList(offsets) || offsets.length !== 2) {
    return complain('needs a dtype, a shape of whole numbers and two data_offsets');
  }
  const [begin = 0, end = 0] = offsets;
  const element = elementOf(code);
  const [, bits] = /^F([46])(_E\dM\d)?$/.exec(code) ?? [];
  if (!element && !bits) complain(`has the dtype ${quote(code)}, which is not supported`);
  const length = countOf(shape) * (element ? widthOf(element) : Number(bits) / 8);
  checkLimit('axes', shape.length, 'a tensor');
  if (![Math.ceil(length), dataStart + end, ...shape].every(Number.isSafeInteger)) {
    refuse('LIMIT', `${titleOf({ name })} ends past the limit of 2^53 bytes`);
  }
  if (end - begin !== length) {
    const type = DTYPES_BY_CODE.get(code) ?? code;
    complain(`has ${String(end - begin)} bytes, but ${type} of shape ${showShape(shape)} takes ${String(length)}`);
  }
  const offset = dataStart + begin;
  if (element) return entryAt(source, offset, { name, shape }, element);
  return { name, reason: `there is no dtype for ${String(bits)}-bit floats (${code})`, span: { offset, length } };
}

export async function open(source: ByteSource): Promise<Contents> {
  const prefix = await source.read(0, PREFIX_BYTES);
  const headerBytes = Number(viewOf(prefix).getBigUint64(0, true));
  checkLimit('header bytes', headerBytes);
  const header = await readJsonObject(
    source.chunks(PREFIX_BYTES, headerBytes),
    'safetensors header',
    'metadata entries',
  );
  const metadata = toMetadata(header[METADATA_KEY] ?? {});
  let end = PREFIX_BYTES + headerBytes;
  const members = Object.keys(header)
    .filter((name) => name !== METADATA_KEY)
    .map((name) => toMember(source, end, name, header[name]))
    .sort((a, b) => a.span.offset - b.span.offset || a.span.length - b.span.length);
  const [entries, skipped]: [Entry[], SkippedTensor[]] = [[], []];
  for (const member of members) {
    const { name, span } = member;
    if (span.offset !== end)
      refuse('FORMAT', `${titleOf(member)} ${span.offset < end ? 'overlaps another' : 'follows a gap in the data'}`);
    end += span.length;
    if ('reason' in member) skipped.push({ name, reason: member.reason });
    else entries.push(member);
  }
  return { metadata, entries, skipped, size: end, headerBytes: PREFIX_BYTES + headerBytes };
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
