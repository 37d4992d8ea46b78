// Tells apart the formats that have no signature, by reading the file as each of them.
import { TensorError } from '../../errors.js';
import { init } from '../../runtime/init.js';
import { refuse, type ByteSource } from '../format.js';
import { unpack } from './common.js';
import { SNIFFED_BYTES, startsAsFlatBuffer } from './flatbuffer.js';
import { isGob } from './gob.js';
import { isOldMatrix } from './spago-matrix.js';

// Telling them apart takes their readers, so a page fetches all of this at once.
export * as graphpipe from './graphpipe.js';
export * as spago from './spago.js';

const READERS = [
  { format: 'spago', title: 'a spaGO matrix', op: 'readSpago' },
  { format: 'graphpipe', title: 'a GraphPipe tensor', op: 'readGraphPipe' },
] as const;

/** A precision byte, and two 64-bit sizes whose high halves are zero. */
const startsAsOldMatrix = (start: Uint8Array): boolean => /^[01],(\d+,){4}0,0,0,0,(\d+,){4}0,0,0,0/.test(start.join());

function identifyFlatBuffer(file: Uint8Array): 'spago' | 'graphpipe' {
  const reasons: string[] = [];
  const codes: string[] = [];
  const [first, second] = READERS.filter(({ title, op }) => {
    try {
      unpack(op, file).dispose();
      return true;
    } catch (error) {
      if (!(error instanceof TensorError) || error.code === 'OUT_OF_MEMORY') throw error;
      codes.push(error.code);
      reasons.push(`${title} (${error.message.slice(`${op}: `.length)})`);
      return false;
    }
  });
  if (second) refuse('FORMAT', "it is valid both as spaGO and as GraphPipe; pass format: 'spago' or 'graphpipe'");
  return (
    first?.format ?? refuse(codes.includes('LIMIT') ? 'LIMIT' : 'FORMAT', `it is neither ${reasons.join(' nor ')}`)
  );
}

/** Undefined for a file that is none of them. That shows in its first bytes, so the rest is not fetched. */
export async function identify(source: ByteSource): Promise<'spago' | 'graphpipe' | undefined> {
  const start = await source.peek(SNIFFED_BYTES);
  // The spaGO reader refuses the old layout by name.
  if (isGob(start) || (startsAsOldMatrix(start) && isOldMatrix(await source.whole()))) return 'spago';
  if (!startsAsFlatBuffer(start)) return undefined;
  const [file] = await Promise.all([source.whole(), init()]);
  return identifyFlatBuffer(file);
}
