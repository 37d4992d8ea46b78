// The records of a zip archive, as PKWARE's APPNOTE lays them out, with zip64.
import { decodeText } from '../../text.js';
import { joinBytes, refuse, viewOf, type ByteSource } from '../format.js';
import { checkLimit } from '../limits.js';

export interface ZipMember {
  readonly name: string;
  /** Its place in the directory. */
  readonly index: number;
  readonly flags: number;
  readonly method: number;
  readonly crc: number;
  readonly packedSize: number;
  readonly size: number;
  /** Where its local header starts. */
  readonly offset: number;
  /** Where the next member, or the directory, starts. */
  end: number;
}

export const LOCAL = 0x04034b50;
export const CENTRAL = 0x02014b50;
export const END = 0x06054b50;
const END_64 = 0x06064b50;
const LOCATOR = 0x07064b50;

export const LOCAL_BYTES = 30;
const CENTRAL_BYTES = 46;
export const END_BYTES = 22;
const END_64_BYTES = 56;
const LOCATOR_BYTES = 20;

const MAX_16 = 0xffff;
/** A 32-bit field with this value is given in full elsewhere. */
export const MAX_32 = 0xffffffff;
const ZIP_64_EXTRA = 1;
/** The flag of a name in UTF-8. */
const UTF_8 = 0x800;

export const damagedZip = (what: string): never => refuse('FORMAT', `the zip archive is damaged: ${what}`);

const uint64 = (view: DataView, at: number): number => Number(view.getBigUint64(at, true));

/** The upper half of code page 437. TextDecoder lacks it. */
const CP437 =
  'ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\xa0';

/** Unix tools write UTF-8 without its flag, and a name in zip's own code page is hardly ever valid as that. */
export function decodeName(bytes: Uint8Array, flags: number): string {
  const text = decodeText(bytes);
  if (flags & UTF_8 || !text.includes('\ufffd')) return text;
  return Array.from(bytes, (byte) => (byte < 0x80 ? String.fromCharCode(byte) : CP437.charAt(byte - 0x80))).join('');
}

/** The end record is last, but for a comment that few archives have. `tail` starts at `start`, and has it `at`. */
async function findEnd(source: ByteSource, size: number): Promise<{ tail: DataView; start: number; at: number }> {
  for (const comment of [0, MAX_16]) {
    const length = Math.min(size, END_64_BYTES + LOCATOR_BYTES + END_BYTES + comment);
    const tail = viewOf(await source.read(size - length, length));
    for (let at = length - END_BYTES; at >= Math.max(0, length - END_BYTES - comment); --at) {
      const isEnd = tail.getUint32(at, true) === END && at + END_BYTES + tail.getUint16(at + 20, true) <= length;
      if (isEnd) return { tail, start: size - length, at };
    }
  }
  return refuse(
    'FORMAT',
    `the zip archive is cut off: expected a directory at its end, got ${String(size)} bytes without`,
  );
}

/** The directory's count, length and offset as they are stated, and where it really ends. */
async function locateDirectory(
  source: ByteSource,
  size: number,
): Promise<[count: number, length: number, offset: number, end: number]> {
  const { tail, start, at } = await findEnd(source, size);
  const locator = at - LOCATOR_BYTES;
  if (locator < 0 || tail.getUint32(locator, true) !== LOCATOR) {
    return [tail.getUint16(at + 10, true), tail.getUint32(at + 12, true), tail.getUint32(at + 16, true), start + at];
  }
  const isAdjacent = locator >= END_64_BYTES && tail.getUint32(locator - END_64_BYTES, true) === END_64;
  const place = isAdjacent ? start + locator - END_64_BYTES : uint64(tail, locator + 8);
  const end = viewOf(await source.read(place, END_64_BYTES));
  if (end.getUint32(0, true) !== END_64) damagedZip('its zip64 end record is missing');
  return [uint64(end, 32), uint64(end, 40), uint64(end, 48), place];
}

/** Replaces each field that overflowed with its value in the zip64 block, where they come in this order. */
function widen(fields: number[], extras: DataView): number[] {
  let at = 0;
  const hasBlock = (): boolean => at + 4 <= extras.byteLength;
  while (hasBlock() && extras.getUint16(at, true) !== ZIP_64_EXTRA) at += 4 + extras.getUint16(at + 2, true);
  at -= 4;
  return fields.map((field) => {
    if (field !== MAX_32) return field;
    at += 8;
    return at + 8 <= extras.byteLength ? uint64(extras, at) : damagedZip('a member lacks its zip64 sizes');
  });
}

async function parseDirectory(source: ByteSource, size: number): Promise<ZipMember[]> {
  const [count, length, stated, end] = await locateDirectory(source, size);
  checkLimit('tensors', count);
  checkLimit('header bytes', length);
  if (stated + length > end) damagedZip('its directory runs past its end');
  let start = end - length;
  let directory = await source.read(start, length);
  // Offsets count from the archive's start, and other bytes may come before that. Or they lie after the directory.
  if (start > stated && length >= CENTRAL_BYTES && viewOf(directory).getUint32(0, true) !== CENTRAL)
    directory = await source.read((start = stated), length);
  const view = viewOf(directory);
  const members: ZipMember[] = [];
  // The count can be too low: without zip64, some writers let it wrap at 16 bits.
  for (let at = 0; at + CENTRAL_BYTES <= length && view.getUint32(at, true) === CENTRAL;) {
    checkLimit('tensors', members.length + 1, 'the start of the directory');
    const [short, long] = [
      (field: number) => view.getUint16(at + field, true),
      (field: number) => view.getUint32(at + field, true),
    ];
    const extrasAt = at + CENTRAL_BYTES + short(28);
    const commentAt = extrasAt + short(30);
    if (commentAt > length) damagedZip('a name runs past its directory');
    const name = decodeName(directory.subarray(at + CENTRAL_BYTES, extrasAt), short(8));
    const extras = viewOf(directory.subarray(extrasAt, commentAt));
    const [size = 0, packedSize = 0, offset = 0] = widen([long(24), long(20), long(42)], extras);
    const place = { index: members.length, offset: offset + start - stated, end: start };
    members.push({ name, flags: short(8), method: short(10), crc: long(16), packedSize, size, ...place });
    at = commentAt + short(32);
  }
  if (members.length < count) damagedZip('its directory lacks a member');
  members.sort((a, b) => a.offset - b.offset);
  for (const [index, member] of members.entries()) {
    member.end = members[index + 1]?.offset ?? start;
    checkLimit('bytes in a tensor', member.size, 'a member');
    if (member.end === member.offset) refuse('LIMIT', 'members of the zip archive share their data, as in a zip bomb');
    if (member.offset + LOCAL_BYTES + member.packedSize > member.end) damagedZip('its members overlap');
  }
  return members;
}

/** Telling an archive's format and reading it both need its directory. */
const directories = new WeakMap<ByteSource, readonly ZipMember[]>();

/**
 * The members, in the order of their data. Sizes come from here, since local headers need not have them.
 * `isFrugal` is as for `seekable`.
 */
export async function readDirectory(source: ByteSource, isFrugal?: boolean): Promise<readonly ZipMember[]> {
  const members = directories.get(source) ?? (await parseDirectory(source, await source.seekable(isFrugal)));
  directories.set(source, members);
  return members;
}

/** The folder of a PyTorch archive, with its slash; or undefined for another kind. */
export function pickleIn(members: readonly ZipMember[]): string | undefined {
  return members.find(({ name }) => /^[^/]+\/data\.pkl$/.test(name))?.name.replace(/data\.pkl$/, '');
}

/** Where the member's data starts in the file. `local` holds at least the fixed part of its local header. */
export function dataOffsetOf(member: ZipMember, local: Uint8Array): number {
  const view = viewOf(local);
  const offset = member.offset + LOCAL_BYTES + view.getUint16(26, true) + view.getUint16(28, true);
  const isSound = view.getUint32(0, true) === LOCAL && offset + member.packedSize <= member.end;
  return isSound ? offset : damagedZip('a member is not where its directory says');
}

type Field = readonly [bytes: 2 | 4 | 8, value: number];

function record(fields: readonly Field[], ...tails: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(fields.reduce((sum, [width]) => sum + width, 0));
  let at = 0;
  for (const [width, value] of fields)
    for (let byte = 0; byte < width; ++byte) bytes[at++] = (value / 256 ** byte) % 256;
  return joinBytes([bytes, ...tails]);
}

/** Zip 4.5, which brought zip64, and midnight on 1 January 1980, so that equal tensors give equal files. */
const [VERSION, DATE] = [45, 0x21];

/** The local and the central header of a stored member, which is under 4 GiB, as every tensor is. */
export function encodeMember(name: Uint8Array, crc: number, size: number, offset: number): [Uint8Array, Uint8Array] {
  if (name.length > MAX_16)
    refuse('LIMIT', `a name has ${String(name.length)} bytes; zip's limit is ${String(MAX_16)}`);
  // prettier-ignore
  const shared: Field[] = [[2, VERSION], [2, UTF_8], [2, 0], [2, 0], [2, DATE], [4, crc], [4, size], [4, size], [2, name.length]];
  // prettier-ignore
  const extra = record(offset < MAX_32 ? [] : [[2, ZIP_64_EXTRA], [2, 8], [8, offset]]);
  // prettier-ignore
  return [
    record([[4, LOCAL], ...shared, [2, 0]], name),
    record([[4, CENTRAL], [2, VERSION], ...shared, [2, extra.length], [2, 0], [8, 0], [4, Math.min(offset, MAX_32)]], name, extra),
  ];
}

/** The central headers, which start at `offset`, and the records that end the archive. */
// prettier-ignore
export function encodeDirectory(headers: readonly Uint8Array[], offset: number): Uint8Array[] {
  const count = headers.length;
  const length = headers.reduce((sum, header) => sum + header.length, 0);
  checkLimit('header bytes', length);
  const wide: Field[] = count < MAX_16 && offset + length < MAX_32 ? [] : [
    [4, END_64], [8, END_64_BYTES - 12], [2, VERSION], [2, VERSION], [8, 0], [8, count], [8, count], [8, length], [8, offset],
    [4, LOCATOR], [4, 0], [8, offset + length], [4, 1],
  ];
  const shortCount: Field = [2, Math.min(count, MAX_16)];
  const end: Field[] = [[4, END], [4, 0], shortCount, shortCount, [4, length], [4, Math.min(offset, MAX_32)], [2, 0]];
  return [...headers, record([...wide, ...end])];
}
