// A file that is gzipped at rest, as the origin of what it inflates to.
import { messageOf, TensorError } from '../../errors.js';
import { refuse, type ByteSource } from '../format.js';
import { checkInflation } from '../limits.js';
import type { Origin } from './origin.js';

/** A decompressor inflates all that it is given at once, to as much as a thousand times the size. */
const MAX_STEP_BYTES = 2 ** 18;
const MIN_STEP_BYTES = 2 ** 12;
/** What a step should inflate to, going by the last one. */
const STEP_RESULT_BYTES = 2 ** 20;

export function gzipOrigin(source: ByteSource): Origin {
  const { readable, writable } = new DecompressionStream('gzip');
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  let [taken, given, givenBeforeStep] = [0, 0, 0];
  let step = MIN_STEP_BYTES;
  let isFed = false;
  /** A write that fails makes the read fail too. */
  let writing: Promise<undefined> = Promise.resolve(undefined);

  async function feed(): Promise<void> {
    const isModest = given - givenBeforeStep < STEP_RESULT_BYTES;
    step = isModest ? Math.min(2 * step, MAX_STEP_BYTES) : Math.max(step / 2, MIN_STEP_BYTES);
    givenBeforeStep = given;
    const packed = (await source.readSome(taken, Infinity))?.subarray(0, step);
    taken += packed?.length ?? 0;
    isFed = !packed;
    const settle = (): undefined => undefined;
    writing = (packed ? writer.write(packed as Uint8Array<ArrayBuffer>) : writer.close()).then(settle, settle);
  }

  // Piping would not do: Node's stream takes thousands of chunks before it pushes back.
  async function inflate(): Promise<Uint8Array | undefined> {
    const reading = reader.read().catch((error: unknown) => {
      const problem = `its gzip data is cut off or damaged, or has more after its end (${messageOf(error)})`;
      return new TensorError('FORMAT', `file: ${problem}`);
    });
    let result;
    while (!(result = await (isFed ? reading : Promise.race([reading, writing])))) await feed();
    if (result instanceof TensorError) throw result;
    return result.value;
  }

  return {
    size: undefined,
    isLocal: false,
    canSeek: false,
    expect(end) {
      checkInflation(end, source.size ?? Infinity);
    },
    async next() {
      const chunk = await inflate();
      if (!chunk) await source.finish();
      checkInflation((given += chunk?.length ?? 0), source.size ?? taken);
      return chunk;
    },
    close() {
      reader.cancel().catch(() => undefined);
    },
  };
}
