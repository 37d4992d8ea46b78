// Starts libraries, checks their answers, and times them against each other.
import type { Page } from '../../lib/host.js';
import { versionOf } from '../../lib/peers/version.js';
import { messageOf } from '../../lib/report.js';
import { measure, type Timer, type Timing } from '../../lib/sampler.js';
import type { Context, Options } from '../../lib/suite.js';
import { graphPath } from './graphs.js';
import type { KernelPage } from './page.js';
import { checkedError, expectedOf } from './reference.js';
import type { Row } from './rows.js';

export interface Library {
  name: string;
  /** Its file in `libraries/`. `--libraries` takes this as well as the name. */
  id: string;
  /** A peer's name on npm. */
  npm?: string;
  needsGraphs?: boolean;
  note?: string;
}

export const OURS: Library = { name: 'flattensor', id: 'flattensor' };

export const TENSORFLOW: Library = {
  name: 'TensorFlow.js',
  id: 'tfjs',
  npm: '@tensorflow/tfjs-backend-wasm',
  note: "keeps a plain matmul's right operand packed between calls, which the others do only for weights.",
};

export const ONNXRUNTIME: Library = {
  name: 'onnxruntime-web',
  id: 'onnxruntime',
  npm: 'onnxruntime-web',
  needsGraphs: true,
  note: 'copies inputs into wasm memory and results out on every run. Its times include those copies.',
};

export const PEERS: Library[] = [
  { name: 'LiteRT.js', id: 'litert', npm: '@litertjs/core', needsGraphs: true, note: 'has its inputs in place.' },
  ONNXRUNTIME,
  TENSORFLOW,
  { name: 'jax-js', id: 'jax', npm: '@jax-js/jax', note: 'runs under `jit`.' },
  { name: 'numpy-ts', id: 'numpy', npm: 'numpy-ts', note: 'has no convolution, and builds softmax from five ops.' },
];

export interface Contender {
  library: Library;
  page: Page<KernelPage>;
  /** What it changes about each row. */
  variation?: Partial<Row>;
}

/** A contender's time on a row, and its error against the reference. */
export type Outcome = Timing & { error: number };

const REST_BETWEEN_THREADED_SAMPLES_MS = 25;
const PATIENCE_MS = 800;

export function wantsPeer(options: Options, { name, id }: Library): boolean {
  return options.wantsLibrary(name) || options.wantsLibrary(id);
}

/** One table's worth of pages, and the notes that they give rise to. */
export class Contest {
  readonly contenders: Contender[] = [];
  readonly #context: Context;
  readonly #notes: string[] = [];
  #restMs = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Adds a library, unless it was not asked for or cannot run here with that many threads. */
  async enter(library: Library, threads: number, variation?: Partial<Row>): Promise<void> {
    const { host, options } = this.#context;
    if (library !== OURS && !wantsPeer(options, library)) return;
    const page = await host.open<KernelPage>(new URL(`libraries/${library.id}.ts`, import.meta.url), threads);
    try {
      const started = await page.call('start', threads);
      if (started !== threads) throw new Error(`it has ${String(started)} of ${String(threads)} threads`);
    } catch (error) {
      await page.close();
      this.#complain(library, `does not run here: ${messageOf(error)}`);
      return;
    }
    if (threads > 1) this.#restMs = REST_BETWEEN_THREADED_SAMPLES_MS;
    this.contenders.push({ library, page, variation });
    if (library.npm) this.#notes.push(`${library.name} ${versionOf(library.npm)} ${library.note ?? ''}`);
  }

  /** An outcome for each contender that gets the row right, then a timing for each further timer. */
  async run(row: Row, ...others: Timer[]): Promise<{ outcomes: (Outcome | undefined)[]; others: Timing[] }> {
    const { host, options } = this.#context;
    const expected = expectedOf(row);
    const ready: { contender: Contender; error: number }[] = [];
    for (const contender of this.contenders) {
      const varied = { ...row, ...contender.variation };
      try {
        const actual = await contender.page.call('prepare', varied, host.urlOf(graphPath(row)));
        if (actual) ready.push({ contender, error: checkedError(varied, expected, actual) });
      } catch (error) {
        this.#complain(contender.library, `fails ${row.name}: ${messageOf(error)}`);
      }
    }
    const timers = ready.map(
      ({ contender }): Timer =>
        (count) =>
          contender.page.call('time', count),
    );
    const timings = await measure([...timers, ...others], {
      ...options.plan,
      restMs: this.#restMs,
      patienceMs: PATIENCE_MS,
    });
    const outcomes = new Map(ready.map(({ contender, error }, index) => [contender, { ...timings[index], error }]));
    return {
      outcomes: this.contenders.map((contender) => outcomes.get(contender)),
      others: timings.slice(ready.length),
    };
  }

  /** The notes that have come up since the last call. */
  takeNotes(): string[] {
    return this.#notes.splice(0);
  }

  async close(): Promise<void> {
    await Promise.all(this.contenders.map(({ page }) => page.close()));
  }

  #complain(library: Library, complaint: string): void {
    if (library === OURS) this.#context.report.fail(`${library.name} ${complaint}`);
    else this.#notes.push(`${library.name} ${complaint}`);
  }
}
