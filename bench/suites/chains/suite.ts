// Chains of element-wise ops on one thread: fused, against jax-js's jit, a JavaScript loop and our own plain ops.
import type { NumericPage } from '../../lib/numeric/page.js';
import { versionOf } from '../../lib/peers/version.js';
import { formatRatio, formatTiming } from '../../lib/report.js';
import { geometricMean, measure } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import { type ChainName, CHAINS, type Row } from './rows.js';

const CONTENDERS: { title: string; library: string; way?: Row['way'] }[] = [
  { title: 'fused', library: 'flattensor', way: 'fused' },
  { title: 'fused, `data` taken', library: 'flattensor', way: 'exposed' },
  { title: 'unfused', library: 'flattensor', way: 'plain' },
  { title: 'JavaScript loop', library: 'loop' },
  { title: 'jax-js', library: 'jax' },
];

export async function run({ options, host, report }: Context): Promise<void> {
  const contenders = CONTENDERS.filter(({ library }) => library !== 'jax' || options.wantsLibrary('jax-js'));
  const standings = [];
  for (const name of (Object.keys(CHAINS) as ChainName[]).filter(options.wantsRow)) {
    const pages = [];
    for (const { library, way } of contenders) {
      const page = await host.open<NumericPage<Row>>(new URL(`libraries/${library}.ts`, import.meta.url));
      await page.call('prepare', { name, way });
      pages.push(page);
    }
    const timings = await measure(
      pages.map((page) => (count) => page.call('time', count)),
      options.plan,
    );
    await Promise.all(pages.map((page) => page.close()));
    const [fused, , plain, ...peers] = timings.map(({ median }) => median);
    standings.push({ name, timings, lead: Math.min(...peers) / fused, gain: plain / fused });
  }
  if (standings.length === 0) return;
  report.table(
    'Chains',
    ['row', ...contenders.map(({ title }) => title), 'lead', 'gain'],
    standings.map(({ name, timings, lead, gain }) => [
      name,
      ...timings.map(formatTiming),
      ...[lead, gain].map(formatRatio),
    ]),
    [`jax-js ${versionOf('@jax-js/jax')}, under \`jit\`. The loop reuses its results' arrays.`],
  );
  const leads = standings.map(({ lead }) => lead);
  report.ratioTarget('lead: geometric mean', 2, geometricMean(leads));
  report.ratioTarget('lead: worst row', 1, Math.min(...leads));
  report.ratioTarget('gain over unfused ops: geometric mean', 2.5, geometricMean(standings.map(({ gain }) => gain)));
}
