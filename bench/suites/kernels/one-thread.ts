// The three tables of one thread against every peer, and their targets.
import { formatRatio, formatShare, type Report } from '../../lib/report.js';
import { geometricMean } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import { writeChart } from './chart.js';
import { Contest, OURS, PEERS, TENSORFLOW } from './contest.js';
import { FMA_LOOP_FLOPS, openFmaLoop } from './fma-loop.js';
import { AWKWARD_ROWS, EXTRA_ROWS, LARGE_MATMUL, ROUND_ROWS, sizeOf, SMALL_MATMUL, TINY_ADD } from './rows.js';
import { cellsOf, type Standing, standingsOf, worstOf } from './standings.js';

const TABLES = [
  { title: 'round sizes', rows: ROUND_ROWS },
  { title: 'awkward sizes', rows: AWKWARD_ROWS },
  { title: 'other kinds', rows: EXTRA_ROWS },
];

function leadOver(peer: string, { ours, peers }: Standing): number {
  return (peers.find(({ name }) => name === peer)?.median ?? NaN) / ours;
}

function reportMean(report: Report, name: string, least: number, ratios: number[], rowCount: number): void {
  const measured = ratios.filter((ratio) => ratio > 0);
  const part = measured.length < rowCount ? ` (${String(measured.length)} of ${String(rowCount)} rows)` : '';
  report.ratioTarget(name + part, least, geometricMean(measured));
}

function reportTableTargets({ options, report }: Context, table: (typeof TABLES)[number], standings: Standing[]): void {
  const { title, rows } = table;
  if (options.node) {
    for (const { name } of PEERS) {
      const leads = standings.map((standing) => leadOver(name, standing));
      reportMean(report, `${title}: geometric mean over ${name}`, 1, leads, rows.length);
    }
    return;
  }
  const leads = standings.map(({ lead }) => lead);
  if (rows !== EXTRA_ROWS) reportMean(report, `${title}: geometric mean`, 1.5, leads, rows.length);
  const worst = worstOf(standings, ({ lead }) => lead);
  if (worst) report.ratioTarget(`${title}: worst row, ${worst.row.name}`, 0.95, worst.lead);
}

/** Our rate on the large matmul, as a share of the rate of a loop that does nothing but multiply and add. */
async function measureShareOfPeak(context: Context): Promise<number> {
  const fmaLoop = await openFmaLoop(context.host);
  if (!fmaLoop) return NaN;
  const contest = new Contest(context);
  await contest.enter(OURS, 1);
  const { outcomes, others } = await contest.run(LARGE_MATMUL, fmaLoop);
  await contest.close();
  const [left, [, columns]] = LARGE_MATMUL.inputs;
  const ours = (2 * sizeOf(left) * columns) / (outcomes.at(0)?.median ?? NaN) / 1e6;
  const peak = FMA_LOOP_FLOPS / others[0].median / 1e6;
  const cells = [LARGE_MATMUL.name, ours.toFixed(1), peak.toFixed(1), formatShare(ours / peak)];
  context.report.table('Share of the peak, in GFLOPS', ['row', OURS.name, 'register-only FMA loop', 'share'], [cells]);
  return ours / peak;
}

async function reportRowTargets(context: Context, standings: Standing[]): Promise<void> {
  const { report } = context;
  for (const standing of standings) {
    const { row, lead } = standing;
    if (row === TINY_ADD) report.ratioTarget(row.name, 2, lead);
    if (row === SMALL_MATMUL || row === LARGE_MATMUL) {
      report.ratioTarget(`${row.name} over ${TENSORFLOW.name}`, 1.3, leadOver(TENSORFLOW.name, standing));
    }
    if (row === LARGE_MATMUL) {
      const share = await measureShareOfPeak(context);
      const measured = `${formatRatio(lead)}, ${formatShare(share)}`;
      const met = lead >= 1.3 || share >= 0.9;
      // Without a peer, a low share alone is not a miss.
      if (met || lead > 0) report.target(row.name, '≥ 1.3x, or 90% of the FMA loop', measured, met);
    }
  }
}

export async function runOneThread(context: Context): Promise<void> {
  const { options, report } = context;
  const contest = new Contest(context);
  for (const library of [OURS, ...PEERS]) await contest.enter(library, 1);
  const header = ['row', ...contest.contenders.map(({ library }) => library.name), 'lead'];
  const all = [];
  for (const table of TABLES) {
    const rows = table.rows.filter(({ name }) => options.wantsRow(name));
    if (rows.length === 0) continue;
    const standings = await standingsOf(contest, rows);
    report.table(`One thread, ${table.title}`, header, standings.map(cellsOf), contest.takeNotes());
    report.record(`one thread, ${table.title}`, standings);
    reportTableTargets(context, table, standings);
    if (options.chart && table.rows === ROUND_ROWS) writeChart(standings, report.machine);
    all.push(...standings);
  }
  await contest.close();
  if (!options.node) await reportRowTargets(context, all);
}
