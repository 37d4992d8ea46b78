// The part of a library's page that is the same for every library.
import { measure, type Plan, type Timer, timerOf } from '../../lib/sampler.js';
import { type Excerpt, excerptOf } from './reference.js';
import { type Operand, operandsOf, type Row } from './rows.js';

/** A library's way of doing one row. */
export interface Job<Result> {
  /** Each of these computes the row. The fastest is the one that counts. */
  ways: (() => Result | Promise<Result>)[];
  /** Frees the operands. */
  release(): void | Promise<void>;
}

export interface Library<Result> {
  /** Gives the number of threads that the library really has. */
  start(threads: number): Promise<number>;
  /** Gives nothing if the library lacks the op. `graph` is the URL of the row's models, without an extension. */
  prepare(row: Row, operands: Operand[], graph: string): Job<Result> | undefined | Promise<Job<Result> | undefined>;
  /** Copies a result out, in row-major order and PyTorch's layout. It is not timed. */
  read(result: Result, row: Row): ArrayLike<number> | Promise<ArrayLike<number>>;
  dispose(result: Result): void;
}

export interface KernelPage {
  start: (threads: number) => Promise<number>;
  /** Makes a row the one that `time` runs, and gives its result for checking. */
  prepare: (row: Row, graph: string) => Promise<Excerpt | undefined>;
  time: Timer;
}

const AUDITION: Plan = { warmUpMs: 30, sampleMs: 5, samples: 3, budgetMs: 0, patienceMs: 150 };

export function kernelPage<Result>(library: Library<Result>): KernelPage {
  let job: Job<Result> | undefined;
  let timer: Timer;
  const dispose = library.dispose.bind(library);
  const timerFor = (way: () => Result | Promise<Result>) =>
    timerOf(() => {
      const result = way();
      if (result instanceof Promise) return result.then(dispose);
      dispose(result);
      return undefined;
    });

  async function fastestOf(ways: Job<Result>['ways']) {
    if (ways.length === 1) return ways[0];
    const medians = (await measure(ways.map(timerFor), AUDITION)).map(({ median }) => median);
    return ways[medians.indexOf(Math.min(...medians))];
  }

  return {
    start: (threads) => library.start(threads),
    async prepare(row, graph) {
      await job?.release();
      job = undefined; // Not to be released twice, if the next line throws.
      job = await library.prepare(row, operandsOf(row), graph);
      if (!job) return undefined;
      const way = await fastestOf(job.ways);
      timer = timerFor(way);
      const result = await way();
      const values = await library.read(result, row);
      const excerpt = excerptOf(values.length, (index) => values[index]);
      dispose(result);
      return excerpt;
    },
    time: (count) => timer(count),
  };
}
