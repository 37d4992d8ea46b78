// Single ops against five other libraries.
import { formatRatio, formatTiming } from '../../lib/report.js';
import type { Context } from '../../lib/suite.js';
import { Contest, OURS, PEERS, wantsPeer } from './contest.js';
import { makeMissingGraphs } from './graphs.js';
import { runOneThread } from './one-thread.js';
import { ALL_ROWS, CONVOLUTION, GEMV, LARGE_MATMUL, LINEAR, NARROW_ROWS, type Row, threadedAmong } from './rows.js';
import { cellsOf, type Standing, standingsOf, worstOf } from './standings.js';

const INT8_GOALS = new Map([
  [LINEAR, 1.5],
  [GEMV, 3],
]);

/** How much faster the second contender is than the first. */
const gainOf = ({ outcomes }: Standing) => (outcomes.at(0)?.median ?? NaN) / (outcomes.at(1)?.median ?? NaN);

async function runInt8(context: Context, rows: Row[]): Promise<void> {
  const { options, report } = context;
  if (rows.length === 0) return;
  const contest = new Contest(context);
  await contest.enter(OURS, 1);
  await contest.enter(OURS, 1, { quantized: true });
  const standings = await standingsOf(contest, rows);
  await contest.close();
  const lines = standings.map((standing) => {
    const [plain, quantized] = standing.outcomes;
    const error = quantized ? `${(quantized.error * 100).toFixed(2)}%` : '–';
    return [standing.row.name, formatTiming(plain), formatTiming(quantized), formatRatio(gainOf(standing)), error];
  });
  const note = 'The error is the largest difference from the float64 answer, as a share of the largest result.';
  report.table('int8 weights, one thread', ['row', 'float32', 'int8', 'gain', 'error'], lines, [note]);
  report.record('int8', standings);
  for (const standing of standings) {
    const goal = INT8_GOALS.get(standing.row);
    if (goal && !options.node) report.ratioTarget(`int8 over float32, ${standing.row.name}`, goal, gainOf(standing));
  }
}

async function runNarrow(context: Context, rows: Row[]): Promise<void> {
  const { report } = context;
  if (rows.length === 0) return;
  const dtypes = ['float16', 'bfloat16'] as const;
  const contest = new Contest(context);
  for (const narrowed of [undefined, ...dtypes]) await contest.enter(OURS, 1, { narrowed });
  const standings = await standingsOf(contest, rows);
  await contest.close();
  const lines = standings.map(({ row, outcomes: [wide, ...narrow] }) => {
    const cells = dtypes.flatMap((dtype, index) => {
      const gain = (wide?.median ?? NaN) / (narrow[index]?.median ?? NaN);
      report.ratioTarget(`${dtype} over float32, ${row.name}`, 1, gain);
      return [formatTiming(narrow[index]), formatRatio(gain)];
    });
    return [row.name, formatTiming(wide), ...cells];
  });
  const header = ['row', 'float32', ...dtypes.flatMap((dtype) => [dtype, 'gain'])];
  report.table('16-bit weights and caches, one thread', header, lines, ['The input and the result are float32.']);
  report.record('16 bits', standings);
}

async function runThreaded(context: Context, rows: Row[], threads: number): Promise<void> {
  const { report } = context;
  const label = `${String(threads)} threads`;
  const contest = new Contest(context);
  await contest.enter(OURS, 1);
  await contest.enter(OURS, threads);
  if (contest.contenders.length < 2) return contest.close();
  for (const peer of PEERS) await contest.enter(peer, threads);
  const standings = await standingsOf(contest, rows);
  await contest.close();
  const names = contest.contenders.slice(1).map(({ library }) => library.name);
  const lines = standings.map((standing) => [...cellsOf(standing), formatRatio(gainOf(standing))]);
  report.table(label, ['row', `${OURS.name}, 1 thread`, ...names, 'lead', 'gain'], lines, contest.takeNotes());
  report.record(label, standings);
  for (const standing of standings.filter(({ row }) => row === LARGE_MATMUL || row === CONVOLUTION)) {
    report.ratioTarget(`${label} over one, ${standing.row.name}`, 1.7, gainOf(standing));
    report.ratioTarget(`${label} over threaded peers, ${standing.row.name}`, 1, standing.lead);
  }
  const worst = worstOf(standings, gainOf);
  if (worst) report.ratioTarget(`${label} over one: worst row, ${worst.row.name}`, 0.95, gainOf(worst));
}

export async function run(context: Context): Promise<void> {
  const { options } = context;
  const [rows, narrowRows] = [ALL_ROWS, NARROW_ROWS].map((all) => all.filter(({ name }) => options.wantsRow(name)));
  if (rows.length > 0 && PEERS.some((peer) => peer.needsGraphs && wantsPeer(options, peer)))
    makeMissingGraphs(ALL_ROWS);
  for (const threads of options.threads) {
    if (threads > 1) {
      if (rows.length > 0) await runThreaded(context, threadedAmong(rows), threads);
    } else {
      if (rows.length > 0) await runOneThread(context);
      const linearRows = rows.filter(({ operation }) => operation === 'linear');
      await runInt8(context, linearRows);
      await runNarrow(context, narrowRows);
    }
  }
}
