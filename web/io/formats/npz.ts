// NumPy's .npz files: a zip archive with a .npy file for each array.
import { call } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import { encodeText } from '../../text.js';
import { byteLengthOf, fillTensor, writeElements } from '../entries.js';
import { refuse, type ByteSink, type ByteSource, type Contents, type Entry, type Span } from '../format.js';
import type { Loading } from '../loading.js';
import { entriesOnly, withoutMetadata } from './common.js';
import { readHeader } from './npy-header.js';
import { arrayFrom, checkWritable, withEncoded } from './npy.js';
import { checkMembers, crcOfBytes, INFLATE_STEP, isFile, titleOfMember, unpacker } from './zip-member.js';
import { damagedZip, dataOffsetOf, encodeDirectory, encodeMember, readDirectory, type ZipMember } from './zip.js';

const SUFFIX = '.npy';
/** Enough for a member's local header and its .npy header, nearly always. */
const PROBE_BYTES = 768;
/** A header is unpacked in doubling steps, since a few bytes too many can inflate to a megabyte. */
const FIRST_STEP_BYTES = 128;

const arrayNameOf = ({ name }: ZipMember): string => name.slice(0, -SUFFIX.length);

const crcOf = (header: Uint8Array, data: Tensor): number => call('crc32', data, crcOfBytes(header));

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
export async function open(
  source: ByteSource,
  names: readonly string[] | undefined,
  loading: Loading,
): Promise<Contents> {
  const files = (await readDirectory(source, loading.dtype !== undefined)).filter(isFile);
  let members = files.filter(({ name }) => name.endsWith(SUFFIX));
  if (files[0] && members.length === 0) refuse('FORMAT', 'it is a zip archive with no .npy file in it');
  const wanted = new Set(names);
  const chosen = members.filter((member) => wanted.has(arrayNameOf(member)));
  if (names && new Set(chosen.map(arrayNameOf)).size === wanted.size) members = chosen;

  checkMembers(members);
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
