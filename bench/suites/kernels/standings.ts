// A row's times, turned into ratios and table cells.
import { formatRatio, formatTiming } from '../../lib/report.js';
import { type Contest, OURS, type Outcome } from './contest.js';
import type { Row } from './rows.js';

export interface Standing {
  row: Row;
  /** One for each of the contest's contenders. */
  outcomes: (Outcome | undefined)[];
  /** Milliseconds, or NaN if we have no time. With two entries of ours, the later one. */
  ours: number;
  /** The peers that have a time, the fastest first. */
  peers: { name: string; median: number }[];
  /** The fastest peer's time over ours, or NaN without either. */
  lead: number;
}

export async function standingsOf(contest: Contest, rows: Row[]): Promise<Standing[]> {
  const standings = [];
  for (const row of rows) {
    const { outcomes } = await contest.run(row);
    const times = contest.contenders.map(({ library }, index) => ({
      name: library.name,
      median: outcomes[index]?.median ?? NaN,
    }));
    const ours = times.findLast(({ name }) => name === OURS.name)?.median ?? NaN;
    const peers = times.filter(({ name, median }) => name !== OURS.name && median > 0);
    peers.sort((a, b) => a.median - b.median);
    standings.push({ row, outcomes, ours, peers, lead: (peers.at(0)?.median ?? NaN) / ours });
  }
  return standings;
}

export function cellsOf({ row, outcomes, lead }: Standing): string[] {
  return [row.name, ...outcomes.map(formatTiming), formatRatio(lead)];
}

/** The standing with the least of a figure, among those that have one. */
export function worstOf(standings: Standing[], figure: (standing: Standing) => number): Standing | undefined {
  return standings
    .filter((standing) => figure(standing) > 0)
    .sort((a, b) => figure(a) - figure(b))
    .at(0);
}
