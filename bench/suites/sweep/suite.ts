// Looks for cliffs on one thread: steps of 10% in a size that double or halve the time.
import type { Page } from '../../lib/host.js';
import { formatRatio, formatTime, formatTiming, messageOf, type Report } from '../../lib/report.js';
import type { Plan } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import type * as SweepPage from './page.js';

type Listing = Awaited<ReturnType<typeof SweepPage.start>>;

const CLIFF = 2;
const AT_LENGTH: Plan = { warmUpMs: 30, sampleMs: 2, samples: 10, budgetMs: 100 };

async function runComparisons(
  { options, report }: Context,
  page: Page<typeof SweepPage>,
  comparisons: Listing['comparisons'],
): Promise<void> {
  const lines = [];
  for (const { name, peer, most } of comparisons.filter((each) => options.wantsRow(`named: ${each.name}`))) {
    try {
      const [ours, theirs] = await page.call('compare', name, options.plan);
      const ratio = ours.median / theirs.median;
      lines.push([name, formatTiming(ours), peer, formatTiming(theirs), formatRatio(ratio)]);
      report.target(name, `≤ ${String(most)}x ${peer}`, formatRatio(ratio), ratio <= most);
    } catch (error) {
      report.fail(`${name}: ${messageOf(error)}`);
    }
  }
  report.table('Calls beside another way to their result', ['call', 'time', 'beside', 'its time', 'ratio'], lines);
}

function reportSteps(report: Report, results: (SweepPage.Swept & { name: string })[]): void {
  const suspects = results
    .flatMap(({ name, suspects: steps }) => steps.map((step) => ({ name, ...step })))
    .sort((a, b) => b.jump - a.jump);
  const cliffs = suspects.filter(({ jump }) => jump >= CLIFF).length;
  const count = results.reduce((total, { sizes }) => total + sizes.length - 1, 0);
  const lines = suspects.map(({ name, sizes, times, jump }) => [
    name,
    sizes.join(' → '),
    times.map(formatTime).join(' → '),
    formatRatio(jump),
  ]);
  report.table('The steepest steps', ['series', 'n', 'time', 'jump'], lines);
  const steps = `${String(count)} steps in ${String(results.length)} series`;
  report.target(`of ${steps}, those that double or halve the time`, '0', String(cliffs), cliffs === 0);
}

export async function run(context: Context): Promise<void> {
  const { options, host, report } = context;
  const page = await host.open<typeof SweepPage>(new URL('page.ts', import.meta.url));
  const { series, comparisons } = await page.call('start');
  await runComparisons(context, page, comparisons);
  const results = [];
  for (const name of series.filter(options.wantsRow)) {
    try {
      results.push({ name, ...(await page.call('sweep', name, AT_LENGTH)) });
    } catch (error) {
      report.fail(`${name}: ${messageOf(error)}`);
    }
  }
  if (results.length === 0) return;
  report.record('series', results);
  reportSteps(report, results);
}
