// Draws our lead on each row as a bar on a logarithmic axis.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { projectRoot } from '../../../scripts/lib/shell.js';
import { formatTime } from '../../lib/report.js';
import { geometricMean } from '../../lib/sampler.js';
import type { Standing } from './standings.js';

// Mid-tones, which read on white and on black. A page's theme cannot reach inside an image.
const INK = '#737d89';
const AHEAD = '#2f81f7';
const BEHIND = '#d9730d';

const WIDTH = 860;
const ROW_HEIGHT = 25;
const PLOT = { left: 200, right: 550, top: 84 };
const TIMES = { ours: 670, peer: 690 };

function element(tag: string, attributes: Record<string, string | number>, content = ''): string {
  const pairs = Object.entries(attributes).map(
    ([name, value]) => `${name}="${typeof value === 'number' ? String(Math.round(value * 100) / 100) : value}"`,
  );
  return `<${tag} ${pairs.join(' ')}>${content}</${tag}>`;
}

function text(x: number, y: number, content: string, attributes: Record<string, string | number> = {}): string {
  return element('text', { x, y, ...attributes }, content.replaceAll('&', '&amp;').replaceAll('<', '&lt;'));
}

function drawRow({ row, lead, ours, peers }: Standing, top: number, xOf: (ratio: number) => number): string[] {
  const [start, end] = [xOf(Math.min(lead, 1)), xOf(Math.max(lead, 1))];
  const fill = lead >= 1 ? AHEAD : BEHIND;
  const baseline = top + 17;
  return [
    text(PLOT.left - 12, baseline, row.name, { 'text-anchor': 'end' }),
    element('rect', { x: start, y: top + 5, width: end - start, height: ROW_HEIGHT - 9, rx: 2, fill }),
    text(end + 6, baseline, `${lead.toFixed(2)}×`, { fill, 'font-weight': 600 }),
    text(TIMES.ours, baseline, formatTime(ours), { 'text-anchor': 'end' }),
    text(TIMES.peer, baseline, `${formatTime(peers[0].median)}, ${peers[0].name}`),
  ];
}

/** Writes docs/benchmark.svg. */
export function writeChart(allStandings: Standing[], machine: string): void {
  const standings = allStandings.filter(({ lead }) => lead > 0);
  const leads = standings.map(({ lead }) => lead);
  const lowest = Math.log2(Math.min(1, ...leads));
  const highest = Math.log2(Math.max(2, ...leads));
  const xOf = (ratio: number) =>
    PLOT.left + ((Math.log2(ratio) - lowest) / (highest - lowest)) * (PLOT.right - PLOT.left);
  const bottom = PLOT.top + standings.length * ROW_HEIGHT;
  const title = `flattensor's speed over the fastest peer: ${geometricMean(leads).toFixed(2)}× in geometric mean`;
  const parts = [
    element('title', {}, title),
    text(8, 22, title, { 'font-size': 17, 'font-weight': 600 }),
    text(8, 44, `float32, one thread. ${machine}`),
    text(TIMES.ours, PLOT.top - 6, 'flattensor', { 'text-anchor': 'end', 'font-weight': 600 }),
    text(TIMES.peer, PLOT.top - 6, 'fastest peer', { 'font-weight': 600 }),
  ];
  for (let power = Math.ceil(lowest); power <= highest; power++) {
    const x = xOf(2 ** power);
    parts.push(
      element('line', { x1: x, x2: x, y1: PLOT.top, y2: bottom, stroke: INK, opacity: power === 0 ? 1 : 0.25 }),
      text(x, PLOT.top - 6, `${String(2 ** power)}×`, { 'text-anchor': 'middle' }),
    );
  }
  parts.push(...standings.flatMap((standing, index) => drawRow(standing, PLOT.top + index * ROW_HEIGHT, xOf)));
  const root = {
    xmlns: 'http://www.w3.org/2000/svg',
    viewBox: [0, 0, WIDTH, bottom + 8].join(' '),
    role: 'img',
    fill: INK,
    'font-family': 'system-ui, Helvetica, Arial, sans-serif',
    'font-size': 13,
  };
  mkdirSync(join(projectRoot, 'docs'), { recursive: true });
  writeFileSync(join(projectRoot, 'docs', 'benchmark.svg'), `${element('svg', root, `\n${parts.join('\n')}\n`)}\n`);
}
