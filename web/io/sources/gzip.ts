// A file that is gzipped at rest, as the origin of what it inflates to.
import { messageOf, TensorError } from '../../errors.js';
import type { ByteSource } from '../format.js';
import { checkInflation, leastPackedSize, LIMITS } from '../limits.js';
import type { Origin } from './origin.js';

/** A browser inflates all that it is given at once, to as much as a thousand times the size. */
const STEP_BYTES = 2 ** 15;

export function gzipOrigin(source: ByteSource): Origin {
  const { readable, writable } = new DecompressionStream('gzip');
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  /** Packed steps that have been taken from the source, and are yet to be fed. */
  const steps: Uint8Array[] = [];
  let [taken, given, claimed] = [0, 0, 0];
  let isHungry = true;
  let wake = (): void => undefined;

  async function take(): Promise<boolean> {
    const step = (await source.readSome(taken, Infinity))?.subarray(0, STEP_BYTES);
    if (step) steps.push(step);
    taken += step?.length ?? 0;
    return step !== undefined;
  }

  /** Only reading ahead shows whether a stream is long enough for its claim. That goes as far as any load could need. */
  async function checkClaim(): Promise<void> {
    const needed = leastPackedSize(Math.min(claimed, LIMITS['bytes of tensors to load']));
    while (source.size === undefined && taken < needed) if (!(await take())) break;
    checkInflation(claimed, source.size ?? Infinity);
  }

  async function feed(): Promise<void> {
    const isLast = steps.length === 0 && !(await take());
    // A write that fails makes the read fail too.
    const settle = (): void => {
      isHungry = !isLast;
      wake();
    };
    isHungry = false;
    (isLast ? writer.close() : writer.write(steps.shift() as Uint8Array<ArrayBuffer>)).then(settle, settle);
  }

  // Piping would not do: Node's stream takes thousands of chunks before it pushes back. Nor would racing each read
  // with the write, which would keep all its chunks until it is done.
  async function inflate(): Promise<Uint8Array | undefined> {
    let result: { value?: Uint8Array } | TensorError | undefined;
    const settle = (outcome: typeof result): void => {
      result = outcome;
      wake();
    };
    reader.read().then(settle, (error: unknown) => {
      const problem = `its gzip data is cut off or damaged, or has more after its end (${messageOf(error)})`;
      settle(new TensorError('FORMAT', `file: ${problem}`));
    });
    while (!result) await (isHungry ? feed() : new Promise<void>((resolve) => (wake = resolve)));
    if (result instanceof TensorError) throw result;
    return result.value;
  }

  return {
    size: undefined,
    isLocal: false,
    canSeek: false,
    expect(end) {
      claimed = Math.max(claimed, end);
      checkInflation(claimed, source.size ?? Infinity);
    },
    async next() {
      await checkClaim();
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
