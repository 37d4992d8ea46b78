// The three ported models, whole, beside onnxruntime-web. With FLATTENSOR_PROFILE set, our time by op instead.
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { download } from '../../../demo/models/node.js';
import { pythonEnvironment } from '../../../scripts/lib/python.js';
import { run as runProgram } from '../../../scripts/lib/shell.js';
import { formatRatio, formatThreads, formatTiming } from '../../lib/report.js';
import { measure, type Plan, type Timing } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import { ONNXRUNTIME, wantsPeer } from '../kernels/contest.js';
import { downloadModel, weightsFile } from './checkpoints.js';
import { openProfilePage, printProfile } from './profile.js';
import { type ModelName, type ModelPage, type Precision, type Row, ROWS } from './rows.js';

interface Entrant {
  library: 'flattensor' | 'onnxruntime';
  precision: Precision;
  /** On one thread, taking turns with the others, so that a drift in the machine's speed is no part of the gain. */
  isAlone?: boolean;
}

const ENTRANTS: Entrant[] = [
  { library: 'flattensor', precision: 'float32' },
  { library: 'onnxruntime', precision: 'float32' },
  { library: 'flattensor', precision: 'int8' },
  { library: 'onnxruntime', precision: 'int8' },
  { library: 'flattensor', precision: 'float32', isAlone: true },
];

const HEADER = ['row', 'flattensor', 'onnxruntime-web', 'lead', 'ours, int8', 'theirs, int8', 'lead'];

/** The rows whose gain from more threads has a target. */
const GAINING = ['MiniLM, 128 tokens', 'ResNet-18'];
export const LEAST_GAIN = 1.7;
const GAIN_NOTE = 'Gain is our float32 time on one thread over that on all, from samples taken in turns.';

const NOTES = [
  'Each call goes from JavaScript arrays to a JavaScript array. The token follows 64 others in the cache.',
  "onnxruntime-web runs Xenova/all-MiniLM-L6-v2 and its dynamically quantised form, and PyTorch's exports of the others.",
];

/** How closely an answer must follow our float32 one. */
export const LEAST_CORRELATION: Record<Precision, number> = { float32: 0.9999, int8: 0.9 };
const REST_MS = 25;

/** An inference is long, so the engine needs more time than a kernel to optimise it. */
export function inferencePlan(plan: Plan): Plan {
  return { ...plan, warmUpMs: plan.warmUpMs * 4, budgetMs: plan.budgetMs * 2, restMs: REST_MS };
}

async function onnxFile(model: ModelName, precision: Precision): Promise<string> {
  if (model === 'minilm') {
    return download('Xenova/all-MiniLM-L6-v2', `onnx/model${precision === 'int8' ? '_quantized' : ''}.onnx`);
  }
  const folder = await downloadModel(model);
  const path = join(folder, 'exported.onnx');
  if (!existsSync(path)) {
    const script = fileURLToPath(new URL('export.py', import.meta.url));
    runProgram(join(pythonEnvironment('torch'), 'python'), ['-W', 'ignore', script, model, folder, `${path}.part`]);
    renameSync(`${path}.part`, path);
  }
  return path;
}

export function correlation(a: number[], b: number[]): number {
  const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;
  const covariance = (x: number[], y: number[]) => mean(x.map((value, index) => value * y[index])) - mean(x) * mean(y);
  return covariance(a, b) / Math.sqrt(covariance(a, a) * covariance(b, b));
}

/** A timing for each entrant that has this model. */
async function timeRow({ host, options, report }: Context, row: Row, threads: number): Promise<(Timing | undefined)[]> {
  const entrants = ENTRANTS.filter(({ library, precision, isAlone }) =>
    library === 'flattensor'
      ? !isAlone || threads > 1
      : wantsPeer(options, ONNXRUNTIME) && (precision === 'float32' || row.model === 'minilm'),
  );
  const pages = [];
  let reference: number[] | undefined;
  for (const { library, precision, isAlone } of entrants) {
    const count = isAlone ? 1 : threads;
    const file = await (library === 'flattensor' ? weightsFile(row.model) : onnxFile(row.model, precision));
    const page = await host.open<ModelPage>(new URL(`${library}.ts`, import.meta.url), count);
    pages.push(page);
    const answer = await page.call('prepare', row, precision, host.urlOf(file), count);
    const agreement = correlation(answer, (reference ??= answer));
    if (!(agreement >= LEAST_CORRELATION[precision])) {
      report.fail(`${row.name}: ${library} in ${precision} has a correlation of ${String(agreement)} with our float32`);
    }
  }
  const timings = await measure(
    pages.map((page) => (count: number) => page.call('time', count)),
    inferencePlan(options.plan),
  );
  await Promise.all(pages.map((page) => page.close()));
  return ENTRANTS.map((entrant) => timings[entrants.indexOf(entrant)]);
}

async function compare(context: Context, rows: Row[], threads: number, title: string): Promise<void> {
  const { report } = context;
  const lines = [];
  for (const row of rows) {
    const [ours, theirs, oursInt8, theirsInt8, alone] = await timeRow(context, row, threads);
    const lead = (fast?: Timing, slow?: Timing) => (slow?.median ?? NaN) / (fast?.median ?? NaN);
    const cells = (a?: Timing, b?: Timing) => [formatTiming(a), formatTiming(b), formatRatio(lead(a, b))];
    const name = `${row.name}, ${title}`;
    lines.push([
      row.name,
      ...cells(ours, theirs),
      ...cells(oursInt8, theirsInt8),
      ...(alone ? [formatRatio(lead(ours, alone))] : []),
    ]);
    report.record(name, { ours, theirs, oursInt8, theirsInt8, alone });
    if (alone && GAINING.includes(row.name)) report.ratioTarget(`${name}: gain`, LEAST_GAIN, lead(ours, alone));
    report.ratioTarget(`${name}: float32 lead`, row.model === 'gpt2' ? 1 : 1.4, lead(ours, theirs));
    report.ratioTarget(`${name}: int8 lead`, 1.5, lead(oursInt8, theirsInt8));
    if (row.model === 'gpt2') report.ratioTarget(`${name}: int8 over our float32`, 2.5, lead(oursInt8, ours));
  }
  const [header, notes] =
    threads > 1
      ? [
          [...HEADER, 'gain'],
          [...NOTES, GAIN_NOTE],
        ]
      : [HEADER, NOTES];
  report.table(`Whole models, ${title}`, header, lines, notes);
}

async function profile({ host, report }: Context, rows: Row[], threads: number, title: string): Promise<void> {
  for (const row of rows) {
    for (const precision of ['float32', 'int8'] as const) {
      const page = await openProfilePage(host, threads);
      await page.call('prepare', row, precision, host.urlOf(await weightsFile(row.model)), threads);
      await printProfile(report, `${row.name}, ${precision}, ${title}`, page);
      await page.close();
    }
  }
}

export async function run(context: Context): Promise<void> {
  const rows = ROWS.filter(({ name }) => context.options.wantsRow(name));
  for (const threads of context.options.threads) {
    const title = formatThreads(threads);
    await (process.env.FLATTENSOR_PROFILE ? profile : compare)(context, rows, threads, title);
  }
}
