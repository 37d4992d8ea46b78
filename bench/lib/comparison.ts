// Times this build against another, row by row, and reports how much slower it is.
import { type Build, THIS_BUILD } from './builds.js';
import type { Page } from './host.js';
import { formatThreads, formatTime, messageOf, type Report } from './report.js';
import { geometricMean, measurePair, type PairTiming, type Plan, summarize } from './sampler.js';
import type { Context } from './suite.js';

/** A row, as the page of either build runs it. */
export interface Trial<Module, Answer> {
  name: string;
  /** Sets the row up, and throws if its result is wrong. */
  prepare: (page: Page<Module>) => Promise<Answer>;
  /** For a row that has no reference: whether the two builds' answers agree. */
  agree?: (one: Answer, another: Answer) => boolean;
  time: (page: Page<Module>, count: number) => Promise<number>;
}

export interface Lineup<Module, Answer> {
  entry: URL;
  plan: Plan;
  threads: number[];
  /** The rows of a group share their pages. A page can be lucky in its memory or its core, so small groups are best. */
  groupsFor: (threads: number) => Trial<Module, Answer>[][];
}

interface Result {
  name: string;
  threads: number;
  /** This build is the first of each pair. */
  runs: PairTiming[];
}

const RUNS = 3;
const MOST_MEAN_RATIO = 1.03;
const MOST_ROW_RATIO = 1.1;
const REST_BETWEEN_THREADED_SAMPLES_MS = 25;

const medianOf = ({ runs }: Result, figure: keyof PairTiming) => summarize(runs.map((run) => run[figure])).median;
const ratioOf = (result: Result) => medianOf(result, 'ratio');
const formatRatio = (ratio: number) => `${ratio.toFixed(3)}x`;

/** Checks a row in both pages, then times it. Gives nothing if either is wrong. */
async function runTrial<Module, Answer>(
  report: Report,
  trial: Trial<Module, Answer>,
  sides: { build: Build; page: Page<Module> }[],
  plan: Plan,
): Promise<PairTiming | undefined> {
  const answers = [];
  for (const { build, page } of sides) {
    try {
      answers.push(await trial.prepare(page));
    } catch (error) {
      report.fail(`The ${build.id} build fails ${trial.name}: ${messageOf(error)}`);
      return undefined;
    }
  }
  if (trial.agree?.(answers[0], answers[1]) === false) {
    report.fail(`The builds disagree on ${trial.name}.`);
    return undefined;
  }
  const timerOf = (side: number) => (count: number) => trial.time(sides[side].page, count);
  const { first, second, ratio } = await measurePair(timerOf(0), timerOf(1), plan);
  return sides[0].build === THIS_BUILD ? { first, second, ratio } : { first: second, second: first, ratio: 1 / ratio };
}

async function runThreads<Module, Answer>(
  { host, report }: Context,
  other: Build,
  lineup: Lineup<Module, Answer>,
  threads: number,
): Promise<Result[]> {
  const plan = threads > 1 ? { ...lineup.plan, restMs: REST_BETWEEN_THREADED_SAMPLES_MS } : lineup.plan;
  const groups = lineup.groupsFor(threads).filter((group) => group.length > 0);
  const results = groups.map((group) => group.map(({ name }): Result => ({ name, threads, runs: [] })));
  // A row's runs are far apart in time, so that a busy spell on the machine spoils only one of them.
  for (let run = 0; run < RUNS; run++) {
    console.error(`Run ${String(run + 1)} of ${String(RUNS)}, ${formatThreads(threads)}`);
    for (const [index, group] of groups.entries()) {
      const sides = [];
      // The builds take turns at being opened, prepared and warmed up first.
      for (const build of (run + index) % 2 === 0 ? [THIS_BUILD, other] : [other, THIS_BUILD]) {
        sides.push({ build, page: await host.open<Module>(lineup.entry, threads, build) });
      }
      for (const [position, trial] of group.entries()) {
        const timing = await runTrial(report, trial, sides, plan);
        if (timing) results[index][position].runs.push(timing);
      }
      await Promise.all(sides.map(({ page }) => page.close()));
    }
  }
  return results.flat();
}

function reportTable(report: Report, title: string, other: Build, results: Result[]): void {
  const lines = results.map((result) => [
    result.name,
    formatTime(medianOf(result, 'first')),
    formatTime(medianOf(result, 'second')),
    formatRatio(ratioOf(result)),
    result.runs.map(({ ratio }) => ratio.toFixed(2)).join(' '),
  ]);
  report.table(title, ['row', THIS_BUILD.id, other.id, 'ratio', 'each run'], lines, [
    `The ratio is the current build's time over that of ${other.id}, as the median of ${String(RUNS)} runs in fresh pages.`,
    `The geometric mean of these rows is ${formatRatio(geometricMean(results.map(ratioOf)))}.`,
  ]);
}

/** A target is met only if every row was measured. */
function reportTargets(report: Report, measured: Result[], rowCount: number): void {
  if (measured.length === 0) return;
  const target = (name: string, most: number, ratio: number) => {
    report.target(name, `≤ ${most.toFixed(2)}x`, formatRatio(ratio), ratio <= most && measured.length === rowCount);
  };
  const worst = measured.reduce((a, b) => (ratioOf(b) > ratioOf(a) ? b : a));
  const rows = `${String(measured.length)} of ${String(rowCount)} rows`;
  target(`geometric mean, ${rows}`, MOST_MEAN_RATIO, geometricMean(measured.map(ratioOf)));
  target(`worst row: ${worst.name}, ${formatThreads(worst.threads)}`, MOST_ROW_RATIO, ratioOf(worst));
}

export async function compareBuilds<Module, Answer = void>(
  context: Context,
  other: Build,
  lineup: Lineup<Module, Answer>,
): Promise<void> {
  const { report } = context;
  const isMeasured = ({ runs }: Result) => runs.length === RUNS;
  const all = [];
  for (const threads of lineup.threads) {
    const results = await runThreads(context, other, lineup, threads);
    reportTable(report, `Against ${other.id}, ${formatThreads(threads)}`, other, results.filter(isMeasured));
    all.push(...results);
  }
  report.record('rows', all);
  reportTargets(report, all.filter(isMeasured), all.length);
}
