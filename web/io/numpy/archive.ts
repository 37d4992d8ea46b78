// Lists an .npz under the names that np.load gives its members.
import { refuse, type ByteSource, type Contents } from '../format.js';
import { uniqueNames, withoutMetadata } from '../formats/common.js';
import { checkMembers, isFile, obstacleOf, titleOfMember } from '../formats/zip-member.js';
import { readDirectory, type ZipMember } from '../formats/zip.js';
import { checkLimit } from '../limits.js';
import type { Loading } from '../loading.js';
import { append, Lister, listTrailer, nameWithin, onlySkipped, renamed, type Listing } from './listing.js';
import { dataOf, probeMember, probeSpanOf, trailerOf, verifyMember, type ProbedMember } from './member.js';

export const SUFFIX = '.npy';

const hasSuffix = ({ name }: ZipMember): boolean => name.endsWith(SUFFIX);

/** Each member's name, in the order of their data. Of members with one name, the directory's last counts. */
function nameMembers(files: readonly ZipMember[]): Map<ZipMember, string> {
  const byName = new Map(files.toSorted((a, b) => a.index - b.index).map((member) => [member.name, member]));
  const nameOf = (member: ZipMember): string => {
    const stem = hasSuffix(member) ? member.name.slice(0, -SUFFIX.length) : member.name;
    return byName.has(stem) ? member.name : stem;
  };
  return new Map(files.filter((member) => byName.get(member.name) === member).map((each) => [each, nameOf(each)]));
}

/** The names, and those of all the arrays that they could be fields of. */
function withOwners(names: readonly string[]): Set<string> {
  const ownersOf = (name: string): string[] => Array.from(name.matchAll(/\.|$/g), ({ index }) => name.slice(0, index));
  return new Set(names.flatMap(ownersOf));
}

async function probeAll(source: ByteSource, members: readonly ZipMember[]): Promise<Map<ZipMember, ProbedMember>> {
  // Other files are hardly unpacked, so what they claim matters only once they prove to be arrays.
  checkMembers(members.filter(hasSuffix));
  source.plan(members.map(probeSpanOf));
  const probed = new Map<ZipMember, ProbedMember>();
  let columns = 0;
  for (const member of members) {
    const found = await probeMember(source, member);
    checkLimit('tensors', (columns += found.header?.columns.length ?? 0));
    probed.set(member, found);
  }
  checkMembers(members.filter((member) => hasSuffix(member) || probed.get(member)?.header));
  return probed;
}

async function listMember(source: ByteSource, probed: ProbedMember, lister: Lister): Promise<Listing> {
  const { member, header } = probed;
  if (!header) {
    // Damage to an array's first bytes must not pass for another kind of file.
    if (hasSuffix(member)) await verifyMember(source, probed);
    return onlySkipped('', 'it is not a .npy file');
  }
  const listing = lister.list(header, dataOf(source, probed, header));
  append(listing, listTrailer(await trailerOf(source, probed, header)));
  return listing;
}

/** Lists those of the members whose names `isChosen` takes. Also tells whether any of them is an array. */
async function listMembers(
  source: ByteSource,
  names: ReadonlyMap<ZipMember, string>,
  lister: Lister,
  isChosen: (name: string) => boolean,
): Promise<Listing & { readonly hasArrays: boolean }> {
  // Members have first claim on their names, so that a field's does not depend on which of them are listed.
  const unique = uniqueNames();
  for (const name of names.values()) unique(name);
  const chosen = [...names].filter(([, name]) => isChosen(name));
  const probed = await probeAll(
    source,
    chosen.map(([member]) => member).filter((member) => !obstacleOf(member)),
  );
  const all: Listing = { entries: [], skipped: [] };
  for (const [member, name] of chosen) {
    const found = probed.get(member);
    const listing = found ? await listMember(source, found, lister) : onlySkipped('', `it ${obstacleOf(member) ?? ''}`);
    append(
      all,
      renamed(listing, (part) => (part ? unique(nameWithin(name, part)) : name)),
    );
  }
  return { ...all, hasArrays: [...probed.values()].some(({ header }) => header) };
}

/** Each array's header costs a read, so where all of `wanted` are present, only their members are listed. */
async function listArchive(
  source: ByteSource,
  files: readonly ZipMember[],
  wanted: readonly string[] | undefined,
  lister: Lister,
): Promise<Listing> {
  const names = nameMembers(files);
  if (wanted) {
    const owners = withOwners(wanted);
    const some = await listMembers(source, names, lister, (name) => owners.has(name));
    const found = new Set(some.entries.map(({ name }) => name));
    if (wanted.every((name) => found.has(name))) return some;
  }
  const all = await listMembers(source, names, lister, () => true);
  for (const member of all.entries.length === 0 ? names.keys() : []) {
    const obstacle = obstacleOf(member);
    if (obstacle) refuse('FORMAT', `${titleOfMember(member)} ${obstacle}`);
  }
  if (files.length > 0 && !all.hasArrays) refuse('FORMAT', 'it is a zip archive with no .npy file in it');
  return all;
}

export async function openArchive(
  source: ByteSource,
  names: readonly string[] | undefined,
  loading: Loading,
): Promise<Contents> {
  const files = (await readDirectory(source, loading.dtype !== undefined)).filter(isFile);
  const lister = new Lister(loading.maxBytes);
  const { entries, skipped } = await listArchive(source, files, names, lister);
  const close = (): void => {
    lister.release();
  };
  return { ...withoutMetadata(entries), skipped, close };
}
