// SmolLM2-135M-Instruct: from GGUF files beside wllama, and from an ONNX export beside onnxruntime-web.
import { statSync } from 'node:fs';

import { smolGguf } from '../../../tests/llm/prepare.js';
import { modelFolder } from '../../../tests/onnx/prepare.js';
import type { Page } from '../../lib/host.js';
import {
  formatMegabytes,
  formatRatio,
  formatShare,
  formatThreads,
  formatTime,
  formatTiming,
  messageOf,
} from '../../lib/report.js';
import { summarize, type Timing } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import { openBandwidth } from './bandwidth.js';
import { GENERATED_TOKENS, type Rates, samplerOf, type Sampler } from './counting.js';
import type * as OurPage from './libraries/flattensor.js';
import type { ModelPage } from './page.js';

interface Row {
  name: string;
  /** Files of `libraries/`: ours and the peer's. */
  libraries: [string, string];
  /** The least leads. */
  goals: Partial<Rates>;
}

const gguf = (name: string, goals: Rates): Row => ({ name, libraries: ['flattensor', 'wllama'], goals });
const ONNX: Row = { name: 'MatMulNBits', libraries: ['flattensor-ort', 'onnxruntime'], goals: { generating: 3 } };
const ROWS = [
  gguf('Q4_0', { generating: 5, reading: 8 }),
  gguf('Q4_K_M', { generating: 5, reading: 8 }),
  gguf('Q8_0', { generating: 3, reading: 5 }),
  ONNX,
];
const ONNX_MODEL = 'smollm-q4';

const [WARM_UP_PROMPT, PROMPT, LONG_PROMPT, CONTEXT] = [20, 100, 2000, 2048];
const WARM_UP_MS = 1000;
const ROUNDS = 3;
const MOST_OVER_FILE = 1.25;
/** Keys and values of 30 layers, each of 3 heads of 64, in float16. */
const CACHE_BYTES = 2 * 30 * 3 * 64 * 2 * CONTEXT;

const JOBS = ['generating', 'reading'] as const;
type Timings = Record<keyof Rates, Timing>;

interface Result {
  row: Row;
  fileBytes: number;
  ours: Timings;
  theirs?: Timings;
  /** With a full context, which takes a peer minutes to read. */
  long?: Rates;
  /** WASM memory after loading, and at the end. */
  peaks?: [number, number];
}

async function timeInTurns({ options }: Context, samplers: Sampler[]): Promise<Timings[]> {
  for (const sample of samplers) {
    const end = performance.now() + WARM_UP_MS;
    for (let call = 0; performance.now() < end; call++) await sample(WARM_UP_PROMPT, 8 + (call % 2), true);
  }
  const rates = samplers.map((): Rates[] => []);
  for (let round = 0; round < (options.quick ? 1 : ROUNDS); round++) {
    for (const [index, sample] of samplers.entries()) rates[index].push(await sample(PROMPT, 2 + round));
  }
  return rates.map((all) => ({
    generating: summarize(all.map(({ generating }) => generating)),
    reading: summarize(all.map(({ reading }) => reading)),
  }));
}

async function measureRow(context: Context, row: Row, threads: number): Promise<Result> {
  const { host, options } = context;
  const path = row === ONNX ? modelFolder(ONNX_MODEL) : smolGguf(row.name);
  const fileBytes = statSync(row === ONNX ? `${path}/model.onnx.data` : path).size;
  // wllama needs a browser.
  const libraries = row.libraries.filter(
    (name, isPeer) => !isPeer || (options.wantsLibrary(name) && (row === ONNX || !options.node)),
  );
  const pages: Page<ModelPage & typeof OurPage>[] = [];
  try {
    for (const library of libraries) {
      // wllama computes in a worker even on one thread, and a page of one thread has none.
      pages.push(await host.open(new URL(`libraries/${library}.ts`, import.meta.url), Math.max(threads, 2)));
      await pages.at(-1)?.call('load', host.urlOf(path), threads, CONTEXT);
    }
    const loaded = row === ONNX ? undefined : await pages[0].call('peakBytes');
    const samplers = pages.map((page, index) => samplerOf(libraries[index], page));
    const [ours, theirs] = await timeInTurns(context, samplers);
    const long = options.quick ? undefined : await samplers[0](LONG_PROMPT, 1);
    const peaks = loaded && long ? ([loaded, await pages[0].call('peakBytes')] as [number, number]) : undefined;
    return { row, fileBytes, ours, theirs, long, peaks };
  } finally {
    await Promise.all(pages.map((page) => page.close()));
  }
}

/** `bandwidth` is in bytes a millisecond. */
function reportSpeed({ report }: Context, setting: string, results: Result[], bandwidth: number): void {
  const peers = 'The peer is wllama for the GGUF files, and onnxruntime-web for MatMulNBits.';
  const notes = {
    generating: [
      `${String(GENERATED_TOKENS)} tokens after a prompt of ${String(PROMPT)}. ${peers}`,
      `Bandwidth is the file's size over our time, as a share of the ${(bandwidth / 1e6).toFixed(1)} GB/s that a loop reads.`,
    ],
    reading: [`The time to the first token, over the prompt's ${String(PROMPT)}.`],
  };
  for (const job of JOBS) {
    const lines = results.map(({ row, fileBytes, ours, theirs, long }) => {
      const [lead, goal] = [(theirs?.[job].median ?? NaN) / ours[job].median, row.goals[job]];
      if (goal) report.ratioTarget(`${row.name}, ${setting}: ${job}`, goal, lead);
      const share = job === 'generating' ? [formatShare(fileBytes / ours[job].median / bandwidth)] : [];
      const times = [formatTiming(ours[job]), formatTiming(theirs?.[job]), formatRatio(lead)];
      return [row.name, ...times, ...share, long ? formatTime(long[job]) : '–'];
    });
    const header = ['file', 'flattensor', 'peer', 'lead', ...(job === 'generating' ? ['bandwidth'] : [])];
    report.table(`A token, ${job}, ${setting}`, [...header, 'ours, 2,000 tokens'], lines, notes[job]);
  }
  report.record(setting, { bandwidth, results });
}

function reportMemory({ report }: Context, setting: string, results: Result[]): void {
  const lines = results.flatMap(({ row, fileBytes, peaks }) => {
    if (!peaks) return [];
    const ratio = (peaks[1] - CACHE_BYTES) / fileBytes;
    const goal = `under ${formatRatio(MOST_OVER_FILE)}`;
    report.target(`${row.name}, ${setting}: memory over the file`, goal, formatRatio(ratio), ratio < MOST_OVER_FILE);
    return [[row.name, ...[fileBytes, ...peaks].map(formatMegabytes), formatRatio(ratio)]];
  });
  const header = ['file', 'its size', 'after loading', 'after 2,000 tokens', 'over the file'];
  const note = `Each size is a peak. The ratio leaves out the cache's ${formatMegabytes(CACHE_BYTES)}, but not the activations.`;
  report.table(`WASM memory, ${setting}`, header, lines, [note]);
}

export async function run(context: Context): Promise<void> {
  const { host, options, report } = context;
  for (const threads of options.threads) {
    const setting = formatThreads(threads);
    const measureBandwidth = await openBandwidth(host, threads);
    const results = [];
    let bandwidth = 0;
    for (const row of ROWS.filter(({ name }) => options.wantsRow(name))) {
      try {
        results.push(await measureRow(context, row, threads));
      } catch (error) {
        report.fail(`${row.name}, ${setting}: ${messageOf(error)}`);
      }
      bandwidth = Math.max(bandwidth, await measureBandwidth());
    }
    reportSpeed(context, setting, results, bandwidth);
    reportMemory(context, setting, results);
  }
}
