// From import to the first result, in a fresh page each time.
import { setTimeout as sleep } from 'node:timers/promises';

import { formatRatio, formatTiming } from '../../lib/report.js';
import { summarize } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import { ONNXRUNTIME, OURS, TENSORFLOW, wantsPeer } from '../kernels/contest.js';
import { graphPath, makeMissingGraphs } from '../kernels/graphs.js';
import { TINY_ADD } from '../kernels/rows.js';
import type * as StartupPage from './page.js';

const ROW = 'import to first result';

// Lets the new process finish starting, and the last one finish ending.
const SETTLE_MS = 150;

// TensorFlow.js is bundled into its script. These are served as published, and are asked for together with their
// script, so that none of the three pays for a second round trip.
const UNBUNDLED = new Map([
  [OURS, ['flattensor']],
  [ONNXRUNTIME, ['onnxruntime-web']],
]);

const NOTE =
  'Each sample is a new page with an empty cache, which fetches minified script and wasm uncompressed over ' +
  'loopback, starts on one thread, and adds two vectors. In Node it is a new process, which reads them from disk.';

export async function run({ options, host, report }: Context): Promise<void> {
  if (!options.wantsRow(ROW)) return;
  const libraries = [OURS, ...[TENSORFLOW, ONNXRUNTIME].filter((peer) => wantsPeer(options, peer))];
  if (libraries.includes(ONNXRUNTIME)) makeMissingGraphs([TINY_ADD]);
  const model = host.urlOf(`${graphPath(TINY_ADD)}.onnx`);
  const times = libraries.map((): number[] => []);
  for (let round = 0; round <= options.plan.samples; round++) {
    for (const [index, library] of libraries.entries()) {
      const script = await host.scriptOf(new URL(`libraries/${library.id}.ts`, import.meta.url));
      const page = await host.open<typeof StartupPage>(new URL('page.ts', import.meta.url));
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
    if (index > 0) report.ratioTarget(`start-up over ${name}`, 1, leads[index]);
  }
}
