// A table of numerical methods on one thread: ours against numpy-ts and jax-js, with native NumPy beside them.
import { versionOf } from '../peers/version.js';
import { formatRatio, formatTiming, messageOf } from '../report.js';
import { geometricMean, measure, type Timer, type Timing } from '../sampler.js';
import type { Context } from '../suite.js';
import { type NativeJob, startNativeNumpy } from './native.js';
import type { NumericPage } from './page.js';

/** Plain data, since it is sent to the pages. */
export interface NumericRow {
  name: string;
  native: NativeJob;
}

export interface NumericStanding<Row> {
  row: Row;
  /** Milliseconds, or NaN if we have no time. */
  ours: number;
  /** The faster peer's time over ours, or NaN without either. */
  lead: number;
}

const OURS = { name: 'flattensor', id: 'flattensor', npm: undefined };
const PEERS = [
  { name: 'numpy-ts', id: 'numpy', npm: 'numpy-ts' },
  { name: 'jax-js', id: 'jax', npm: '@jax-js/jax' },
];
const PATIENCE_MS = 800;

/**
 * Times the rows that were asked for, and prints their table. The folder `libraries` holds `flattensor.ts`, `numpy.ts`
 * and `jax.ts`, which each export a `numericPage`.
 */
export async function numericTable<Row extends NumericRow>(
  { options, host, report }: Context,
  title: string,
  libraries: URL,
  allRows: Row[],
): Promise<NumericStanding<Row>[]> {
  const rows = allRows.filter(({ name }) => options.wantsRow(name));
  if (rows.length === 0) return [];
  const contenders = [];
  for (const library of [OURS, ...PEERS.filter(({ name }) => options.wantsLibrary(name))]) {
    contenders.push({ ...library, page: await host.open<NumericPage<Row>>(new URL(`${library.id}.ts`, libraries)) });
  }
  const native = await startNativeNumpy();
  const versions = contenders.flatMap(({ name, npm }) => (npm ? `${name} ${versionOf(npm)}, ` : []));
  const notes = [`${versions.join('')}NumPy ${native.version}. The lead leaves NumPy out.`];
  const [standings, cells]: [NumericStanding<Row>[], string[][]] = [[], []];
  try {
    for (const row of rows) {
      const timers: (Timer | undefined)[] = [];
      for (const { name, npm, page } of contenders) {
        const isReady = await page.call('prepare', row).catch((error: unknown) => {
          const complaint = `${name} fails ${row.name}: ${messageOf(error)}`;
          if (npm) notes.push(complaint);
          else report.fail(complaint);
          return false;
        });
        timers.push(isReady ? (count) => page.call('time', count) : undefined);
      }
      timers.push(await native.prepare(row.native));
      const ready = timers.filter((timer) => timer !== undefined);
      const measured = await measure(ready, { ...options.plan, patienceMs: PATIENCE_MS });
      const timings = timers.map((timer): Timing | undefined => timer && measured[ready.indexOf(timer)]);
      const ours = timings[0]?.median ?? NaN;
      const peers = timings.slice(1, -1).flatMap((timing) => timing?.median ?? []);
      const lead = peers.length > 0 ? Math.min(...peers) / ours : NaN;
      standings.push({ row, ours, lead });
      cells.push([row.name, ...timings.map(formatTiming), formatRatio(lead)]);
    }
  } finally {
    native.close();
    await Promise.all(contenders.map(({ page }) => page.close()));
  }
  report.table(title, ['row', ...contenders.map(({ name }) => name), 'native NumPy', 'lead'], cells, notes);
  report.record(title, standings);
  return standings;
}

/** The targets of a lead of `least` in geometric mean, with no row behind. */
export function reportLeads(
  { report }: Context,
  name: string,
  least: number,
  all: NumericStanding<NumericRow>[],
): void {
  const standings = all.filter(({ lead }) => lead > 0).sort((a, b) => a.lead - b.lead);
  if (standings.length === 0) return;
  const mean = geometricMean(standings.map(({ lead }) => lead));
  report.ratioTarget(`${name}: geometric mean of ${String(standings.length)} rows`, least, mean);
  report.ratioTarget(`${name}: worst row, ${standings[0].row.name}`, 1, standings[0].lead);
}
