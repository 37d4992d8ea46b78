// From import to the first result, in a fresh page each time.
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

import { formatRatio, formatTiming } from '../../lib/report.js';
import { summarize } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import { type Library, ONNXRUNTIME, OURS, TENSORFLOW, wantsPeer } from '../kernels/contest.js';
import { graphPath, makeMissingGraphs } from '../kernels/graphs.js';
import { TINY_ADD } from '../kernels/rows.js';
import type * as StartupPage from './page.js';

const ROW = 'import to first result';

// Lets the new process finish starting, and the last one finish ending.
const SETTLE_MS = 150;

const BUNDLED: Library = { name: 'flattensor, bundled', id: 'bundled' };

// The others are bundled into their scripts. These are served as published, and are asked for together with theirs.
const UNBUNDLED = new Map([
  [OURS, ['flattensor']],
  [ONNXRUNTIME, ['onnxruntime-web']],
]);

const NOTE =
  'Each sample is a new page with an empty cache, which fetches minified script and wasm uncompressed over ' +
  'loopback, and adds two vectors. In Node it is a new process, which reads them from disk. flattensor has its ' +
  'default threads, and the others one. ' +
  'TensorFlow.js is bundled too; flattensor as published takes one more request.';

export async function run({ options, host, report }: Context): Promise<void> {
  if (!options.wantsRow(ROW)) return;
  const ours = options.node ? [OURS] : [BUNDLED, OURS];
  const libraries = [...ours, ...[TENSORFLOW, ONNXRUNTIME].filter((peer) => wantsPeer(options, peer))];
  if (libraries.includes(ONNXRUNTIME)) makeMissingGraphs([TINY_ADD]);
  const model = host.urlOf(`${graphPath(TINY_ADD)}.onnx`);
  const times = libraries.map((): number[] => []);
  for (let round = 0; round <= options.plan.samples; round++) {
    for (const [index, library] of libraries.entries()) {
      const script = await host.scriptOf(new URL(`libraries/${library.id}.ts`, import.meta.url));
      const cores = ours.includes(library) ? availableParallelism() : 1;
      const page = await host.open<typeof StartupPage>(new URL('page.ts', import.meta.url), cores);
      await sleep(SETTLE_MS);
      const elapsed = await page.call('timeFirstResult', [script, ...(UNBUNDLED.get(library) ?? [])], model);
      await page.close();
      // The first round brings the files into the operating system's cache.
      if (round > 0) times[index].push(elapsed);
    }
  }
  const timings = times.map(summarize);
  const leads = timings.map(({ median }) => median / timings[0].median);
  const lines = libraries.map(({ name }, index) => [name, formatTiming(timings[index]), formatRatio(leads[index])]);
  report.table('Start-up', ['library', ROW, 'over ours'], lines, [NOTE]);
  for (const [index, { name }] of libraries.entries()) {
    report.record(name, timings[index]);
    if (index >= ours.length) report.ratioTarget(`start-up over ${name}`, 1, leads[index]);
  }
}
