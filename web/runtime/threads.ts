import { coreCount, spawnWorker, whyNoThreads } from '#platform';

import { messageOf } from '../errors.js';
import type { MainModule } from '../generated/module.js';

const MAX_AUTO_THREADS = 8;
const MAX_THREADS = 64;
const START_TIMEOUT_MS = 10_000;

/** @internal Starts workers, and tells how many threads there are now. Fewer than asked for is no error. */
export async function startWorkers(
  asked: number | 'auto',
  native: MainModule,
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
): Promise<{ threads: number; threadsReason?: string }> {
  const wanted = asked === 'auto' ? Math.min(coreCount(), MAX_AUTO_THREADS) : asked;
  if (wanted === 1) return { threads: 1 };
  let threadsReason = whyNoThreads();
  if (threadsReason !== undefined) return { threads: 1, threadsReason };
  if (wanted > MAX_THREADS) threadsReason = `at most ${String(MAX_THREADS)} threads are used`;

  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, START_TIMEOUT_MS, new Error('it did not answer in time'));
  });
  let threads = 1;
  const startOne = async (): Promise<void> => {
    try {
      const stackTop = native.allocateStack();
      if (stackTop === 0) throw new Error('there is no memory for its stack');
      await Promise.race([spawnWorker({ module, memory, stackTop }), timeout]);
      ++threads;
    } catch (error) {
      threadsReason = `a worker could not start: ${messageOf(error)}`;
    }
  };
  await Promise.all(Array.from({ length: Math.min(wanted, MAX_THREADS) - 1 }, startOne));
  clearTimeout(timer);
  return threadsReason === undefined ? { threads } : { threads, threadsReason };
}
