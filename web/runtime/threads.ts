import { coreCount, maySleep, spawnWorker, whyNoThreads } from '#platform';

import { messageOf } from '../errors.js';
import type { MainModule } from '../generated/module.js';
import type { WorkerSetup } from '../platform/worker.js';

const MAX_DEFAULT_THREADS = 4;
const MAX_AUTO_THREADS = 8;
const MAX_THREADS = 64;
/** Some ops take a workspace for each thread, which a small memory would miss. */
const BYTES_PER_DEFAULT_THREAD = 2 ** 25;
const START_TIMEOUT_MS = 10_000;

/**
 * @internal Tells how many threads there are, and why there are not as many as were asked for, which is no error. The
 * first count that is asked for replaces the default, and later ones can only raise it.
 */
export type AskForThreads = (asked?: number | 'auto') => Promise<[threads: number, reason?: string]>;

/** @internal Until a count is asked for, the default's workers start when C++ finds work for them. */
export function manageThreads(native: MainModule, setup: WorkerSetup, maxMemory: number): AskForThreads {
  const obstacle = whyNoThreads();
  /** Those that are starting or running. */
  const workers = new Set<Promise<unknown>>();
  const affordable = Math.floor(maxMemory / BYTES_PER_DEFAULT_THREAD) || 1;
  let threads = obstacle ? 1 : Math.min(coreCount(), MAX_DEFAULT_THREADS, affordable);
  let reason: string | undefined;
  let mostAsked = 0;
  let starting: Promise<unknown> | undefined;

  function plan(count: number): void {
    threads = native._set_threads(count, Number(maySleep));
  }

  /** It spawns before it returns, since C++ may be in the middle of an op. */
  function start(wanted: number, ...deadline: Promise<never>[]): Promise<unknown> {
    plan(wanted);
    if (threads < wanted) reason = 'a worker could not start: there is no memory for its stack';
    while (workers.size + 1 < threads) workers.add(spawnWorker(setup, mostAsked > 0));
    return Promise.all(
      Array.from(workers, (worker) =>
        Promise.race([worker, ...deadline]).catch((error: unknown) => {
          workers.delete(worker);
          if (workers.size + 1 >= threads) return;
          plan(workers.size + 1);
          reason = `a worker could not start: ${messageOf(error)}`;
        }),
      ),
    );
  }

  async function startNow(wanted: number): Promise<void> {
    reason = obstacle ?? (wanted > MAX_THREADS ? `at most ${String(MAX_THREADS)} threads are used` : undefined);
    if (obstacle) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const deadline = new Promise<never>((_, reject) => {
      timer = setTimeout(reject, START_TIMEOUT_MS, new Error('it did not answer in time'));
    });
    await start(Math.min(wanted, MAX_THREADS), deadline);
    clearTimeout(timer);
  }

  // bindings/workers.cpp calls this.
  Object.assign(native, { startWorkers: () => mostAsked || start(threads) });

  return async (asked) => {
    const wanted = asked === 'auto' ? Math.min(coreCount(), MAX_AUTO_THREADS) : asked;
    if (wanted && wanted > mostAsked) starting = startNow((mostAsked = wanted));
    await starting;
    if ((wanted ?? mostAsked) > threads) return [threads, reason];
    return [threads, wanted && wanted < threads ? 'threads came too late: another init() asked for more' : undefined];
  };
}
