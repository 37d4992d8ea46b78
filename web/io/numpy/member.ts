// One member of an .npz: whether it is an array, and the ways to its data.
import type { Tensor } from '../../tensor/tensor.js';
import { lend, piecesOf, type Layout } from '../entries.js';
import { refuse, type ByteSource, type Span } from '../format.js';
import { STORED, titleOfMember } from '../formats/zip-member.js';
import { dataOffsetOf, type ZipMember } from '../formats/zip.js';
import { beginsMagic, MAGIC, readHeader, type NpyHeader } from './header.js';
import type { ArrayData } from './listing.js';
import { MemberReader } from './member-reader.js';

/** Enough for a member's local header and its .npy header, nearly always. */
const PROBE_BYTES = 768;

/** What `probeMember` is going to read. */
export const probeSpanOf = ({ name, offset, end }: ZipMember): Span => ({
  offset,
  length: Math.min(end - offset, PROBE_BYTES + name.length),
});

export interface ProbedMember {
  readonly member: ZipMember;
  /** Its packed data. */
  readonly span: Span;
  /** A file that is no array has none. */
  readonly header?: NpyHeader;
}

export async function probeMember(source: ByteSource, member: ZipMember): Promise<ProbedMember> {
  const probe = await source.read(member.offset, probeSpanOf(member).length);
  const span = { offset: dataOffsetOf(member, probe), length: member.packedSize };
  const reader = new MemberReader(source, member, span.offset, probe.subarray(span.offset - member.offset));
  if (!beginsMagic(await reader.take(Math.min(MAGIC.length, member.size)))) return { member, span };
  const title = titleOfMember(member);
  const header = await readHeader((length) => reader.take(length), title);
  const needed = header.dataOffset + (header.dataBytes ?? 0);
  if (member.size < needed)
    refuse('FORMAT', `${title} has ${String(member.size)} bytes; its header needs ${String(needed)}`);
  return { member, span, header };
}

/** For a pass over a member while the archive is being listed. */
function plannedReader(source: ByteSource, { member, span }: ProbedMember): MemberReader {
  source.plan([span]);
  return new MemberReader(source, member, span.offset);
}

export const verifyMember = (source: ByteSource, probed: ProbedMember): Promise<void> =>
  plannedReader(source, probed).finish();

/** The first bytes of what follows the member's array, if anything does. */
export async function trailerOf(source: ByteSource, probed: ProbedMember, header: NpyHeader): Promise<Uint8Array> {
  const { member, span } = probed;
  const end = header.dataBytes === undefined ? member.size : header.dataOffset + header.dataBytes;
  const length = Math.min(MAGIC.length, member.size - end);
  if (length === 0) return new Uint8Array();
  if (member.method === STORED) return source.read(span.offset + end, length);
  const reader = plannedReader(source, probed);
  await reader.skip(end);
  return reader.take(length);
}

export function dataOf(source: ByteSource, { member, span }: ProbedMember, header: NpyHeader): ArrayData {
  const start = async (): Promise<MemberReader> => {
    const reader = new MemberReader(source, member, span.offset);
    await reader.skip(header.dataOffset);
    return reader;
  };
  return {
    span,
    async read(layout: Layout): Promise<Tensor> {
      const reader = await start();
      const tensor = await reader.tensor(layout);
      await reader.finish().catch((error: unknown) => {
        tensor.dispose();
        throw error;
      });
      return tensor;
    },
    async *rows(layout: Layout): AsyncIterable<Tensor> {
      const reader = await start();
      for (const [, piece] of piecesOf(layout)) yield* lend(await reader.tensor(piece));
      await reader.finish();
    },
  };
}
