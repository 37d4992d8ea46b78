// From import to Silero's first result, in a fresh page each time.
import { setTimeout as sleep } from 'node:timers/promises';

import { formatRatio, formatTiming } from '../../lib/report.js';
import { summarize } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import type { Library } from './files.js';
import type * as OnnxPage from './page.js';
import { faultsOf, folderOf } from './rows.js';

const LIBRARIES: Library[] = ['flattensor/ort', 'onnxruntime-web'];
const LEAST_LEAD = 3;

// Lets the new process finish starting, and the last one finish ending.
const SETTLE_MS = 150;

const NOTE =
  'Each sample is a new page with an empty cache, which fetches the library as published and the model, uncompressed ' +
  'over loopback, and runs it once on one thread.';

export async function compareStartup({ options, host, report }: Context): Promise<void> {
  if (!options.wantsRow('start-up')) return;
  const times = LIBRARIES.map((): number[] => []);
  for (let round = 0; round <= options.plan.samples; round++) {
    for (const [index, library] of LIBRARIES.entries()) {
      const page = await host.open<typeof OnnxPage>(new URL('page.ts', import.meta.url));
      await sleep(SETTLE_MS);
      const [elapsed, differences] = await page.call('timeFirstResult', library, 'silero', folderOf(host, 'silero'));
      await page.close();
      for (const fault of faultsOf('silero', [differences], [])) report.fail(`start-up of ${library}: ${fault}`);
      // The first round brings the files into the operating system's cache.
      if (round > 0) times[index].push(elapsed);
    }
  }
  const [ours, theirs] = times.map(summarize);
  const lead = theirs.median / ours.median;
  const line = ['silero', formatTiming(ours), formatTiming(theirs), formatRatio(lead)];
  report.table('From import to the first result', ['model', 'flattensor', 'onnxruntime-web', 'lead'], [line], [NOTE]);
  report.record('start-up', { ours, theirs });
  report.ratioTarget('start-up: lead', LEAST_LEAD, lead);
}
