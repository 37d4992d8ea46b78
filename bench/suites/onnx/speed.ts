// Each model's time, beside onnxruntime-web's and our port's.
import { join } from 'node:path';

import { needsPeer } from '../../../tests/onnx/models/differences.js';
import { hubFolder } from '../../../tests/onnx/prepare.js';
import type { Page } from '../../lib/host.js';
import { formatRatio, formatThreads, formatTiming, messageOf } from '../../lib/report.js';
import { geometricMean, measure, type Timing } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import { ONNXRUNTIME, wantsPeer } from '../kernels/contest.js';
import { weightsFile } from '../models/checkpoints.js';
import { type ModelPage, ROWS as PORT_ROWS } from '../models/rows.js';
import { inferencePlan, LEAST_GAIN } from '../models/suite.js';
import type { Library } from './files.js';
import type * as OnnxPage from './page.js';
import { faultsOf, folderOf, PORTS, MAIN, partsOf, wantedRows } from './rows.js';

const [LEAST_LEAD, LEAST_MEAN_LEAD, MOST_OVER_PORT] = [1.1, 1.8, 1.1];

const HEADER = ['model', 'flattensor', 'onnxruntime-web', 'lead', 'port'];
const NOTES = [
  'Both libraries run the same file through the same code, ours by flattensor/ort, from JavaScript arrays to JavaScript arrays.',
  'The inputs are 128 tokens, an image of 224x224 (480x640 for DETR), 32 ms of sound for Silero, and a sentence to speak.',
  'Whisper goes from 3.7 s of speech to its tokens: log-mel features in JavaScript, the encoder, and greedy decoding.',
];

type Timings = Partial<Record<'ours' | 'theirs' | 'port' | 'alone', Timing>>;
type Pages = Partial<Record<keyof Timings, Page<Pick<ModelPage, 'time'>>>>;

/** Adds each contender's page to `pages`, and checks its answers. */
async function prepare({ host, options }: Context, row: string, threads: number, pages: Pages): Promise<void> {
  const folders = partsOf(row).map((model) => folderOf(host, model));
  const open = async (name: keyof Pages, library: Library, count = threads) => {
    const page = (pages[name] = await host.open<typeof OnnxPage>(new URL('page.ts', import.meta.url), count));
    if (folders.length === 1) return page.call('prepare', library, row, folders[0], count);
    return page.call('prepareWhisper', library, host.urlOf(join(hubFolder(), 'speech')), folders, count);
  };
  const ours = await open('ours', 'flattensor/ort');
  const theirs = wantsPeer(options, ONNXRUNTIME) || needsPeer(row) ? await open('theirs', 'onnxruntime-web') : [];
  const faults = [...faultsOf(row, ours, theirs), ...faultsOf(row, theirs, theirs).map((text) => `the peer's ${text}`)];
  if (faults.length > 0) throw new Error(faults.join('; '));

  const port = PORT_ROWS.find(({ name }) => name === PORTS[row]);
  if (!port) return;
  if (threads > 1) await open('alone', 'flattensor/ort', 1);
  const page = (pages.port = await host.open<ModelPage>(new URL('../models/flattensor.ts', import.meta.url), threads));
  await page.call('prepare', port, 'float32', host.urlOf(await weightsFile(port.model)), threads);
}

async function timeRow(context: Context, row: string, threads: number): Promise<Timings> {
  const pages: Pages = {};
  try {
    await prepare(context, row, threads, pages);
    const timers = Object.values(pages).map((page) => (count: number) => page.call('time', count));
    const timings = await measure(timers, inferencePlan(context.options.plan));
    return Object.fromEntries(Object.keys(pages).map((name, index) => [name, timings[index]]));
  } catch (error) {
    context.report.fail(`${row}: ${messageOf(error)}`);
    return {};
  } finally {
    await Promise.all(Object.values(pages).map((page) => page.close()));
  }
}

export async function compareSpeed(context: Context, threads: number): Promise<void> {
  const { options, report } = context;
  const title = formatThreads(threads);
  const lines = [];
  const leads = [];
  for (const row of wantedRows(options)) {
    const { ours, theirs, port, alone } = await timeRow(context, row, threads);
    const lead = (theirs?.median ?? NaN) / (ours?.median ?? NaN);
    lines.push([row, formatTiming(ours), formatTiming(theirs), formatRatio(lead), formatTiming(port)]);
    report.record(`${row}, ${title}`, { ours, theirs, port, alone });
    report.ratioTarget(`${row}, ${title}: lead`, LEAST_LEAD, lead);
    if (MAIN.includes(row)) leads.push(lead);
    if (!ours || !port) continue;
    if (alone) report.ratioTarget(`${row}, ${title}: gain over one thread`, LEAST_GAIN, alone.median / ours.median);
    const ratio = ours.median / port.median;
    report.target(
      `${row}, ${title}: over the port`,
      `at most ${formatRatio(MOST_OVER_PORT)}`,
      formatRatio(ratio),
      ratio <= MOST_OVER_PORT,
    );
  }
  if (lines.length > 0) report.table(`ONNX models, ${title}`, HEADER, lines, NOTES);
  if (leads.length < 2) return;
  report.ratioTarget(`${title}: geometric mean of ${leads.length} leads`, LEAST_MEAN_LEAD, geometricMean(leads));
}
