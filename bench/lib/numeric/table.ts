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
  /** Rows of one name, in order of their work. The earlier ones say when a peer would be too slow to wait for. */
  series?: { name: string; work: number };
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
const LONGEST_CALL_MS = 12000;

interface Point {
  work: number;
  time: number;
}

/** From the latest points, newest first. Time grows at least as work does, and faster if it has so far. */
function estimate(points: Point[], work: number): number {
  if (points.length === 0) return 0;
  const [last, before] = points;
  const power = points.length > 1 ? Math.log(last.time / before.time) / Math.log(last.work / before.work) : 1;
  return last.time * (work / last.work) ** Math.max(power, 1);
}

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
    const page = await host.open<NumericPage<Row>>(new URL(`${library.id}.ts`, libraries));
    contenders.push({ ...library, page, history: new Map<string, Point[]>() });
  }
  const native = await startNativeNumpy();
  const versions = contenders.flatMap(({ name, npm }) => (npm ? `${name} ${versionOf(npm)}, ` : []));
  const notes = [`${versions.join('')}NumPy ${native.version}. The lead leaves NumPy out.`];
  const [standings, cells]: [NumericStanding<Row>[], string[][]] = [[], []];
  try {
    for (const row of rows) {
      const timers: (Timer | undefined)[] = [];
      const { name: series = row.name, work = 1 } = row.series ?? {};
      const estimates = contenders.map(({ npm, history }) => (npm ? estimate(history.get(series) ?? [], work) : 0));
      for (const { name, npm, page } of contenders) {
        if (estimates[timers.length] > LONGEST_CALL_MS) {
          timers.push(undefined);
          continue;
        }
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
      for (const [index, { history }] of contenders.entries()) {
        if (timings[index])
          history.set(series, [{ work, time: timings[index].median }, ...(history.get(series) ?? [])]);
      }
      const shown = timings.map((each, index) =>
        estimates[index] > LONGEST_CALL_MS ? 'too slow' : formatTiming(each),
      );
      cells.push([row.name, ...shown, formatRatio(lead)]);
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
