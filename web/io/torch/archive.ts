// The zip archives of torch.save and of libtorch, read through their directory.
import { quote } from '../../errors.js';
import { decodeText } from '../../text.js';
import { refuse, type ByteSource, type Span } from '../format.js';
import { checkMembers, crcOfBytes, isFile, STORED, titleOfMember, unpacker } from '../formats/zip-member.js';
import { damagedZip, dataOffsetOf, LOCAL_BYTES, pickleIn, readDirectory, type ZipMember } from '../formats/zip.js';
import { checkLimit } from '../limits.js';
import type { Checkpoint, OpenStorage } from './checkpoint.js';
import { Cursor } from './cursor.js';
import { TorchInterpreter } from './globals.js';
import { unpickle } from './pickle.js';
import { damagedPickle, type Storage, type Value } from './values.js';

/** PyTorch can be told to write zeros in place of checksums. */
export function checkCrc(member: Pick<ZipMember, 'name' | 'crc'>, crc: number): void {
  if (member.crc !== 0 && member.crc !== crc) damagedZip(`${titleOfMember(member)} fails its checksum`);
}

export function isBigEndianIn(byteOrder: Uint8Array): boolean {
  const text = decodeText(byteOrder);
  return text === 'big' || (text !== 'little' && damagedPickle(`its byte order is ${quote(text)}`));
}

const extentOf = ({ offset, end }: ZipMember): Span => ({ offset, length: end - offset });

const locate = async (source: ByteSource, member: ZipMember): Promise<number> =>
  dataOffsetOf(member, await source.read(member.offset, LOCAL_BYTES));

async function inflateWhole(source: ByteSource, member: ZipMember, offset: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(member.size);
  let filled = 0;
  const feed = unpacker(member, (part, at) => {
    bytes.set(part, at);
    filled = at + part.length;
  });
  for await (const packed of source.chunks(offset, member.packedSize)) feed(packed);
  return filled < member.size ? damagedZip(`${titleOfMember(member)} inflates to less than it declares`) : bytes;
}

async function unpackWhole(source: ByteSource, member: ZipMember): Promise<Uint8Array> {
  checkLimit('bytes held in memory', member.size, titleOfMember(member));
  const offset = await locate(source, member);
  const bytes = await (member.method === STORED
    ? source.read(offset, member.size)
    : inflateWhole(source, member, offset));
  checkCrc(member, crcOfBytes(bytes));
  return bytes;
}

/** The start of a member's data is known only from its local header, but lies within a few dozen bytes. */
function spanIn(member: ZipMember, start: number, end: number): Span {
  if (member.method !== STORED) return extentOf(member);
  return { offset: member.offset + start, length: member.end - member.size + end - member.offset - start };
}

export async function openArchive(source: ByteSource): Promise<Checkpoint> {
  const members = (await readDirectory(source, true)).filter(isFile);
  const folder = pickleIn(members) ?? refuse('FORMAT', 'it is a zip archive with no data.pkl in it');
  const byName = new Map<string, ZipMember>();
  for (const member of members) {
    if (byName.has(member.name)) damagedZip(`it has the ${titleOfMember(member)} twice`);
    byName.set(member.name, member);
  }
  const find = (name: string): ZipMember | undefined => byName.get(folder + name);
  const headers = ['data.pkl', 'constants.pkl', 'byteorder'].flatMap((name) => find(name) ?? []);
  const headerBytes = headers.reduce((sum, { size }) => sum + size, 0);
  checkLimit('header bytes', headerBytes);
  checkMembers(headers);
  source.plan(headers.map(extentOf));

  const places = new Map<Storage, ZipMember>();
  async function readPickle(name: string): Promise<Value | undefined> {
    const member = find(`${name}.pkl`);
    if (!member) return undefined;
    const interpreter = new TorchInterpreter();
    const value = await unpickle(Cursor.over(await unpackWhole(source, member)), interpreter);
    for (const [key, storage] of interpreter.storages) {
      const place = find(`${name}/${key}`) ?? damagedPickle(`it lacks the storage ${quote(key)}`);
      if (place.size < storage.byteLength)
        damagedPickle(`${titleOfMember(place)} has ${String(place.size)} bytes, not ${String(storage.byteLength)}`);
      places.set(storage, place);
    }
    return value;
  }
  const root = (await readPickle('data')) ?? null;
  const byteOrder = find('byteorder');
  const isBigEndian = byteOrder && isBigEndianIn(await unpackWhole(source, byteOrder));
  const constants = await readPickle('constants');
  checkMembers([...places.values()]);
  const placeOf = (storage: Storage): ZipMember => places.get(storage) as ZipMember;
  const storages = [...places.keys()].sort((a, b) => placeOf(a).offset - placeOf(b).offset);

  async function* read(wanted: ReadonlySet<Storage>): AsyncIterable<OpenStorage> {
    for (const storage of storages.filter((each) => wanted.has(each))) {
      const member = placeOf(storage);
      if (member.method !== STORED) {
        yield { storage, cursor: Cursor.over(await unpackWhole(source, member)) };
        continue;
      }
      const verify = (crc: number): void => {
        if (member.size === storage.byteLength) checkCrc(member, crc);
      };
      yield { storage, cursor: new Cursor(source, await locate(source, member)), verify };
    }
  }
  const spanOf: Checkpoint['spanOf'] = (storage, start, end) => spanIn(placeOf(storage), start, end);
  return { root, constants, isBigEndian, storages, likelySize: source.size, headerBytes, spanOf, read };
}
