// NumPy's .npz files: a zip archive with a .npy file for each array.
import { Inflate } from 'fflate/browser';

import { messageOf, quote } from '../../errors.js';
import { fromBytes } from '../../functions/from-values.js';
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import type { Tensor } from '../../tensor/tensor.js';
import { encodeText } from '../../text.js';
import { byteLengthOf, fillTensor, writeElements } from '../entries.js';
import { refuse, type ByteSink, type ByteSource, type Contents, type Entry, type Span } from '../format.js';
import { checkLimit } from '../limits.js';
import { entriesOnly, withoutMetadata } from './common.js';
import { readHeader } from './npy-header.js';
import { arrayFrom, checkWritable, withEncoded } from './npy.js';
import { damagedZip, dataOffsetOf, encodeDirectory, encodeMember, readDirectory, type ZipMember } from './zip.js';

const SUFFIX = '.npy';
const [STORED, DEFLATED] = [0, 8];
const ENCRYPTED = 1;
/** Enough for a member's local header and its .npy header, nearly always. */
const PROBE_BYTES = 768;
/** A header is unpacked in doubling steps, since a few bytes too many can inflate to a megabyte. */
const FIRST_STEP_BYTES = 128;
/** Deflate expands by at most this. */
const MAX_RATIO = 1032;
/** Deflated data is fed in by at most this much, so that one step makes at most a few megabytes. */
const INFLATE_STEP = 8192;
/** Near a member's declared end the steps shrink, so that none can inflate further past it than this. */
const MAX_OVERSHOOT_BYTES = 2 ** 20;
/** Real data seldom shrinks by more. What members inflate to beyond it has a limit. */
const USUAL_RATIO = 100;

const titleOfMember = ({ name }: ZipMember): string => `member ${quote(name)}`;
const arrayNameOf = ({ name }: ZipMember): string => name.slice(0, -SUFFIX.length);
/** An archive that a desktop made also has folders, and on macOS a file of attributes for each member. */
const isFile = ({ name }: ZipMember): boolean => !/\/$|^__MACOSX\/(.*\/)?\._/.test(name);

function crcOf(header: Uint8Array, data: Tensor): number {
  const before = tidy(() => call('crc32', fromBytes(header, { shape: header.length, dtype: 'uint8' }), undefined));
  return call('crc32', data, before);
}

/** Returns a function that takes the member's packed bytes in order, and passes what they unpack to on to `emit`. */
function unpacker(member: ZipMember, emit: (bytes: Uint8Array, offset: number) => void): (packed: Uint8Array) => void {
  let size = 0;
  const accept = (bytes: Uint8Array): void => {
    if (size + bytes.length > member.size) {
      refuse('LIMIT', `${titleOfMember(member)} inflates past the ${String(member.size)} bytes that it declares`);
    }
    emit(bytes, size);
    size += bytes.length;
  };
  if (member.method === STORED) return accept;
  const inflated: Uint8Array[] = [];
  const inflater = new Inflate((bytes) => inflated.push(bytes));
  let left = member.packedSize;
  return (packed) => {
    for (let at = 0; at < packed.length;) {
      const length = Math.min(INFLATE_STEP, Math.floor((member.size - size + MAX_OVERSHOOT_BYTES) / MAX_RATIO));
      const step = packed.subarray(at, (at += length));
      try {
        inflater.push(step, (left -= step.length) === 0);
      } catch (error) {
        damagedZip(`${titleOfMember(member)} does not inflate: ${messageOf(error)}`);
      }
      inflated.splice(0).forEach(accept);
    }
  };
}

function checkMember(member: ZipMember): void {
  const { flags, method, size, packedSize } = member;
  if (flags & ENCRYPTED) refuse('FORMAT', `${titleOfMember(member)} is encrypted`);
  if (method !== STORED && method !== DEFLATED) {
    refuse('FORMAT', `${titleOfMember(member)} has compression method ${String(method)}, not stored or deflate`);
  }
  if (method === STORED ? size !== packedSize : size > packedSize * MAX_RATIO) {
    refuse(
      'LIMIT',
      `${titleOfMember(member)} claims ${String(size)} bytes, which its ${String(packedSize)} cannot hold`,
    );
  }
}

const probeOf = ({ name, offset, end }: ZipMember): Span => ({
  offset,
  length: Math.min(end - offset, PROBE_BYTES + name.length),
});

/** A function that gives the first bytes of the unpacked member, reading little more than they take. */
function startOf(source: ByteSource, member: ZipMember, span: Span, known: Uint8Array) {
  let start = new Uint8Array();
  let filled = 0;
  const feed = unpacker(member, (bytes, offset) => {
    filled = offset + bytes.length;
    if (filled > start.length) start = grown(start, 2 * filled);
    start.set(bytes, offset);
  });
  let used = 0;
  return async (length: number): Promise<Uint8Array> => {
    while (filled < length) {
      if (used === span.length) refuse('FORMAT', `${titleOfMember(member)} is too short to be a .npy file`);
      const step = Math.min(span.length - used, used + FIRST_STEP_BYTES, INFLATE_STEP);
      const packed =
        used < known.length ? known.subarray(used, used + step) : await source.read(span.offset + used, step);
      feed(packed);
      used += packed.length;
    }
    return start.slice(0, length);
  };
}

function grown(bytes: Uint8Array, length: number): Uint8Array<ArrayBuffer> {
  const larger = new Uint8Array(length);
  larger.set(bytes);
  return larger;
}

async function describeMember(source: ByteSource, member: ZipMember): Promise<Entry> {
  const title = titleOfMember(member);
  const probe = await source.read(member.offset, probeOf(member).length);
  const span = { offset: dataOffsetOf(member, probe), length: member.packedSize };
  const header = await readHeader(startOf(source, member, span, probe.subarray(span.offset - member.offset)), title);
  const skipped = header.bytes.length;
  const expected = skipped + byteLengthOf(header.stored);
  const checkSize = (size: number): void => {
    if (size !== expected) refuse('FORMAT', `${title} has ${String(size)} bytes; its header needs ${String(expected)}`);
  };
  checkSize(member.size);

  const fill = async (target: Uint8Array, stored: Tensor): Promise<void> => {
    let size = 0;
    const feed = unpacker(member, (bytes, offset) => {
      size = offset + bytes.length;
      if (size > skipped) target.set(bytes.subarray(Math.max(skipped - offset, 0)), Math.max(offset - skipped, 0));
    });
    for await (const packed of source.chunks(span.offset, span.length)) feed(packed);
    checkSize(size);
    if (crcOf(header.bytes, stored) !== member.crc) damagedZip(`${title} fails its checksum`);
  };
  const read = async (): Promise<Tensor> => arrayFrom(await fillTensor(header.stored, fill), header);
  return { name: arrayNameOf(member), dtype: header.dtype, shape: header.shape, requiresGrad: false, span, read };
}

/** Each array's header costs a read, so where all of `names` are present, only they are listed. */
export async function open(source: ByteSource, names?: readonly string[]): Promise<Contents> {
  const files = (await readDirectory(source)).filter(isFile);
  let members = files.filter(({ name }) => name.endsWith(SUFFIX));
  if (files[0] && members.length === 0) {
    const isTorch = files.some(({ name }) => name.endsWith('data.pkl'));
    const what = isTorch
      ? 'a PyTorch checkpoint, which is a pickle; export it with safetensors'
      : 'a zip archive with no .npy file in it';
    refuse('FORMAT', `it is ${what}`);
  }
  const wanted = new Set(names);
  const chosen = members.filter((member) => wanted.has(arrayNameOf(member)));
  if (names && new Set(chosen.map(arrayNameOf)).size === wanted.size) members = chosen;

  const excess = members.reduce((sum, { size, packedSize }) => sum + size - USUAL_RATIO * packedSize, 0);
  checkLimit('bytes inflated beyond a ratio of 100', excess);
  members.forEach(checkMember);
  source.plan(members.map(probeOf));
  const entries: Entry[] = [];
  for (const member of members) entries.push(await describeMember(source, member));
  return withoutMetadata(entries);
}

export async function write(sink: ByteSink, contents: Contents): Promise<void> {
  const entries = entriesOnly('an .npz file', contents);
  entries.forEach(checkWritable);
  const headers: Uint8Array[] = [];
  for (const entry of entries) {
    // NumPy's name for an array that was given none.
    const name = encodeText((entries.length === 1 ? entry.name || 'arr_0' : entry.name) + SUFFIX);
    await withEncoded(entry, async (header, data) => {
      const size = header.length + data.byteLength;
      const [local, central] = encodeMember(name, crcOf(header, data), size, sink.size);
      headers.push(central);
      for (const bytes of [local, header]) await sink.write(bytes);
      await writeElements(sink, data);
    });
  }
  for (const bytes of encodeDirectory(headers, sink.size)) await sink.write(bytes);
}
