// Element-wise ops, reductions and copies of 2^20 float32 values in every layout, against plain JavaScript loops.
import { formatRatio, formatTiming, messageOf, type Report } from '../../lib/report.js';
import { geometricMean, type Plan } from '../../lib/sampler.js';
import type { Context, Options } from '../../lib/suite.js';
import { axesOf, CASES } from './cases.js';
import { type Layout, LAYOUTS } from './layouts.js';
import type * as LayoutsPage from './page.js';

type Result = LayoutsPage.Timings & { label: string };

const MOST_SCALING = 15;
const LISTED = 20;

// There are hundreds of cases. Each gets a glance, and only those near a target get the full plan.
const GLANCE: Plan = { warmUpMs: 2, sampleMs: 1, samples: 3, budgetMs: 0 };

const leadOf = ({ loop, ours }: LayoutsPage.Timings) => loop.median / ours.median;
const scalingOf = ({ tenfold, ours }: LayoutsPage.Timings) => (tenfold?.median ?? 0) / ours.median;

export function requestsFor(options: Options, layout: Layout): (LayoutsPage.Request & { label: string })[] {
  return CASES.flatMap((op) =>
    axesOf(op).map((axis) => {
      const label = `${op.name}${axis === null ? '' : ` axis ${String(axis)}`}, ${layout}`;
      return { name: op.name, axis, layout, label };
    }),
  ).filter(({ label }) => options.wantsRow(label));
}

async function runLayout({ options, host, report }: Context, layout: Layout): Promise<Result[]> {
  const requests = requestsFor(options, layout);
  if (requests.length === 0) return [];
  const page = await host.open<typeof LayoutsPage>(new URL('page.ts', import.meta.url));
  const results = [];
  for (const request of requests) {
    try {
      let timings = await page.call('time', request, GLANCE);
      if (!options.quick && (leadOf(timings) < 1.5 || scalingOf(timings) > MOST_SCALING / 1.1)) {
        timings = await page.call('time', request, { ...GLANCE, warmUpMs: 20, samples: 9, budgetMs: 200 });
      }
      results.push({ label: request.label, ...timings });
    } catch (error) {
      report.fail(`${request.label}: ${messageOf(error)}`);
    }
  }
  await page.close();
  return results;
}

function reportLeads(report: Report, results: Result[]): void {
  const sorted = results.toSorted((a, b) => leadOf(a) - leadOf(b));
  const behind = sorted.filter((result) => leadOf(result) < 1).length;
  const lines = sorted
    .slice(0, Math.max(LISTED, behind))
    .map((result) => [result.label, formatTiming(result.ours), formatTiming(result.loop), formatRatio(leadOf(result))]);
  report.table('The smallest leads over a JavaScript loop', ['case', 'flattensor', 'loop', 'lead'], lines, [
    `Of ${String(results.length)} cases, ${String(behind)} are behind.`,
    `The geometric mean of the leads is ${formatRatio(geometricMean(results.map(leadOf)))}.`,
  ]);
  report.ratioTarget(`smallest lead: ${sorted[0].label}`, 1, leadOf(sorted[0]));
}

function reportScaling(report: Report, results: Result[], copyScaling: number): void {
  const sorted = results.filter(({ tenfold }) => tenfold).sort((a, b) => scalingOf(b) - scalingOf(a));
  if (sorted.length === 0) return;
  const lines = sorted
    .slice(0, LISTED)
    .map((result) => [
      result.label,
      formatTiming(result.ours),
      formatTiming(result.tenfold),
      formatRatio(scalingOf(result)),
    ]);
  const over = sorted.filter((result) => scalingOf(result) > MOST_SCALING).length;
  report.table('The steepest costs of ten times the elements', ['case', '2^20', '10 x 2^20', 'cost'], lines, [
    `Of ${String(sorted.length)} cases, ${String(over)} cost more than ${String(MOST_SCALING)}x.`,
    `The larger size may not fit in cache: \`Float32Array.set\` itself costs ${formatRatio(copyScaling)} here.`,
  ]);
  const steepest = formatRatio(scalingOf(sorted[0]));
  report.target(`ten times the elements: ${sorted[0].label}`, `≤ ${String(MOST_SCALING)}x`, steepest, over === 0);
}

export async function run(context: Context): Promise<void> {
  const { options, host, report } = context;
  const results = [];
  for (const layout of LAYOUTS) results.push(...(await runLayout(context, layout)));
  if (results.length === 0) return;
  report.record('cases', results);
  reportLeads(report, results);
  const page = await host.open<typeof LayoutsPage>(new URL('page.ts', import.meta.url));
  reportScaling(report, results, await page.call('copyScaling', options.plan));
}
