// Prints a suite's results as Markdown, and keeps them for a JSON file.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { projectRoot } from '../../scripts/lib/shell.js';
import type { Timing } from './sampler.js';

const threeDigits = (value: number) => (value >= 999.5 ? value.toFixed(0) : value.toPrecision(3));

export function formatTime(milliseconds: number): string {
  if (milliseconds < 1e-3) return `${threeDigits(milliseconds * 1e6)} ns`;
  return milliseconds < 1 ? `${threeDigits(milliseconds * 1e3)} µs` : `${threeDigits(milliseconds)} ms`;
}

export const formatShare = (share: number): string => (Number.isNaN(share) ? '–' : `${(share * 100).toFixed(0)}%`);
export const formatRatio = (ratio: number): string => (Number.isNaN(ratio) ? '–' : `${ratio.toFixed(2)}x`);
export const formatMegabytes = (bytes?: number): string =>
  bytes === undefined ? '–' : `${(bytes / 1e6).toFixed(1)} MB`;

export function formatTiming(timing: Timing | undefined): string {
  if (!timing) return '–';
  return `${formatTime(timing.median)} ${timing.samples > 1 ? `±${formatShare(timing.spread)}` : 'once'}`;
}

/** The first line of an error's message. */
export function messageOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/^page\.evaluate: /, '').split('\n')[0];
}

function printTable(header: string[], rows: string[][]): void {
  const widths = header.map((title, column) => Math.max(3, title.length, ...rows.map((row) => row[column].length)));
  const pad = (cell: string, column: number) => (column ? cell.padStart(widths[column]) : cell.padEnd(widths[column]));
  const rule = widths.map((width, column) => (column ? ':'.padStart(width, '-') : '-'.repeat(width)));
  console.log([header, rule, ...rows].map((cells) => `| ${cells.map(pad).join(' | ')} |\n`).join(''));
}

export class Report {
  /** The engine and CPU, as a line of text. */
  readonly machine: string;
  readonly #targets: { name: string; goal: string; measured: string; met: boolean }[] = [];
  readonly #failures: string[] = [];
  readonly #tables: { title: string; header: string[]; rows: string[][]; notes: string[] }[] = [];
  readonly #data: Record<string, unknown> = {};

  constructor(suite: string, machine: string) {
    this.machine = machine;
    console.log(`## ${suite}\n\n${machine}\n`);
  }

  /** Prints a table and its notes, unless it has no rows. */
  table(title: string, header: string[], rows: string[][], notes: string[] = []): void {
    if (rows.length === 0) return;
    this.#tables.push({ title, header, rows, notes });
    console.log(`### ${title}\n`);
    printTable(header, rows);
    if (notes.length > 0) console.log(notes.map((note) => `- ${note}\n`).join(''));
  }

  /** Adds a line to the table of targets that ends the suite. A miss does not change the exit status. */
  target(name: string, goal: string, measured: string, met: boolean): void {
    this.#targets.push({ name, goal, measured, met });
  }

  /** A target of the commonest kind. A ratio of NaN was not measured, and is left out. */
  ratioTarget(name: string, least: number, ratio: number): void {
    if (!Number.isNaN(ratio)) this.target(name, `≥ ${String(least)}x`, formatRatio(ratio), ratio >= least);
  }

  /** Keeps unrounded figures for the JSON file. */
  record(key: string, value: unknown): void {
    this.#data[key] = value;
  }

  /** Reports a wrong answer or an error of ours. The run goes on, and exits with a failure. */
  fail(message: string): void {
    if (!this.#failures.includes(message)) this.#failures.push(message);
    process.exitCode = 1;
  }

  /** Prints the targets and failures, and writes everything to `build/bench/<name>.json`. */
  save(name: string): void {
    const contents = {
      machine: this.machine,
      targets: this.#targets,
      failures: this.#failures,
      tables: this.#tables,
      data: this.#data,
    };
    const folder = join(projectRoot, 'build', 'bench');
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${name}.json`), JSON.stringify(contents, null, 2));
    const lines = this.#targets.map(({ name, goal, measured, met }) => [name, goal, measured, met ? 'met' : 'missed']);
    this.table('Targets', ['target', 'goal', 'measured', 'result'], lines);
    for (const failure of this.#failures) console.log(`**Failed:** ${failure}\n`);
  }
}

export const formatThreads = (threads: number): string => (threads === 1 ? 'one thread' : `${threads} threads`);
