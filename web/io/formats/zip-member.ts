// The data of a zip archive's members: checks, unpacking and checksums.
import { Inflate } from 'fflate/browser';

import { messageOf, quote } from '../../errors.js';
import { fromBytes } from '../../functions/from-values.js';
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import { refuse } from '../format.js';
import { checkInflation } from '../limits.js';
import { damagedZip, type ZipMember } from './zip.js';

export const STORED = 0;
const DEFLATED = 8;
const OTHER_METHODS: Partial<Record<number, string>> = {
  9: 'Deflate64',
  12: 'bzip2',
  14: 'LZMA',
  93: 'Zstandard',
  95: 'xz',
  98: 'PPMd',
};
const ENCRYPTED = 1;
/** Deflate expands by at most this. */
const MAX_RATIO = 1032;
/** Deflated data is fed in by at most this much, so that one step makes at most a few megabytes. */
export const INFLATE_STEP = 8192;
/** Near a member's declared end the steps shrink, so that none can inflate further past it than this. */
const MAX_OVERSHOOT_BYTES = 2 ** 20;

export const titleOfMember = ({ name }: Pick<ZipMember, 'name'>): string => `member ${quote(name)}`;

/** An archive that a desktop made also has folders, and on macOS a file of attributes for each member. */
export const isFile = ({ name }: ZipMember): boolean => !/\/$|^__MACOSX\/(.*\/)?\._/.test(name);

/** What keeps a member from being unpacked, such as "is encrypted". */
export function obstacleOf({ flags, method }: Pick<ZipMember, 'flags' | 'method'>): string | undefined {
  if (flags & ENCRYPTED) return 'is encrypted';
  if (method === STORED || method === DEFLATED) return undefined;
  const name = OTHER_METHODS[method] ?? 'an unknown method';
  return `is compressed with ${name} (method ${String(method)}); only stored and deflated members can be read`;
}

/** Refuses members that cannot be unpacked, or that claim too much. */
export function checkMembers(members: readonly ZipMember[]): void {
  const total = (field: 'size' | 'packedSize'): number => members.reduce((sum, member) => sum + member[field], 0);
  checkInflation(total('size'), total('packedSize'));
  for (const member of members) {
    const { method, size, packedSize } = member;
    const obstacle = obstacleOf(member);
    if (obstacle) refuse('FORMAT', `${titleOfMember(member)} ${obstacle}`);
    if (method === STORED ? size !== packedSize : size > packedSize * MAX_RATIO) {
      const claim = `claims ${String(size)} bytes, which its ${String(packedSize)} cannot hold`;
      refuse('LIMIT', `${titleOfMember(member)} ${claim}`);
    }
  }
}

/** The checksum of bytes outside WASM memory. `before` is that of the bytes before them. */
export const crcOfBytes = (bytes: Uint8Array, before?: number): number =>
  tidy(() => call('crc32', fromBytes(bytes, { shape: bytes.length, dtype: 'uint8' }), before));

/** Returns a function that takes the member's packed bytes in order, and passes what they unpack to on to `emit`. */
export function unpacker(
  member: ZipMember,
  emit: (bytes: Uint8Array, offset: number) => void,
): (packed: Uint8Array) => void {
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
