// The part of a library's page that the suites of numerical methods share.
import { type Timer, timerOf } from '../sampler.js';

/** A library's way of doing one row. */
export interface Job<Result> {
  run(): Result | Promise<Result>;
  /** Throws if a result is wrong. It is not timed. */
  check(result: Result): void | Promise<void>;
  dispose(result: Result): void;
  /** Frees the operands. */
  release(): void;
}

export function disposeAll(values: { dispose(): void }[]): void {
  for (const value of values) value.dispose();
}

export interface NumericPage<Row> {
  /** Makes a row the one that `time` runs, and checks its result. It is false if the library lacks the op. */
  prepare: (row: Row) => Promise<boolean>;
  time: Timer;
}

/** `start` readies the library for one thread. `jobOf` gives nothing if the library lacks the op. */
export function numericPage<Row, Result>(
  start: () => unknown,
  jobOf: (row: Row) => Job<Result> | undefined,
): NumericPage<Row> {
  let started: Promise<unknown> | undefined;
  let current: Job<Result> | undefined;
  let timer: Timer;
  return {
    async prepare(row) {
      await (started ??= Promise.resolve(start()));
      current?.release();
      current = undefined; // Not to be released twice, if the next line throws.
      const job = (current = jobOf(row));
      if (!job) return false;
      const dispose = job.dispose.bind(job);
      timer = timerOf(() => {
        const result = job.run();
        if (result instanceof Promise) return result.then(dispose);
        dispose(result);
        return undefined;
      });
      const result = await job.run();
      try {
        await job.check(result);
      } finally {
        dispose(result);
      }
      return true;
    },
    time: (count) => timer(count),
  };
}
