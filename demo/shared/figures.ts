import { contextOf, create } from './dom.js';

export interface Bar {
  label: string;
  /** From 0 to 1. */
  share: number;
  value: string;
}

/** Fills a list with labelled bars, and marks the longest. */
export function showBars(list: HTMLElement, bars: Bar[]): void {
  const longest = Math.max(...bars.map(({ share }) => share));
  list.replaceChildren(
    ...bars.map(({ label, share, value }) => {
      const bar = create('span', 'bar');
      bar.style.setProperty('--share', `${(share * 100).toFixed(1)}%`);
      const className = share > 0 && share === longest ? 'best' : '';
      return create('li', className, create('span', 'label', label), create('span', 'value', value), bar);
    }),
  );
}

/** Fills a description list. */
export function showFacts(list: HTMLElement, facts: Record<string, string>): void {
  list.replaceChildren();
  for (const [name, value] of Object.entries(facts)) {
    list.append(create('div', '', create('dt', '', name), create('dd', '', value)));
  }
}

/** Fills a table whose first row and first column are headings. */
export function showTable(table: HTMLElement, rows: (string | Node)[][]): void {
  const cellsOf = (cells: (string | Node)[], row: number) =>
    cells.map((cell, column) => create(row === 0 || column === 0 ? 'th' : 'td', '', cell));
  table.replaceChildren(...rows.map((cells, row) => create('tr', '', ...cellsOf(cells, row))));
}

/** Gives a canvas an image's size and pixels. */
export function showImage(canvas: HTMLCanvasElement, image: ImageData): void {
  Object.assign(canvas, { width: image.width, height: image.height });
  contextOf(canvas).putImageData(image, 0, 0);
}

/** Evenly spaced labels, from an axis's start to its end. */
export function showTicks(axis: Element | null, labels: string[]): void {
  axis?.replaceChildren(...labels.map((label) => create('span', '', label)));
}

export interface Chart {
  /** Both coordinates run from 0 to 1. */
  points: [x: number, y: number][];
  across: string[];
  up: string[];
}

/** Draws the area under some points, in an element that holds chart.html. */
export function showChart(chart: HTMLElement, { points, across, up }: Chart): void {
  const line = points.map(([x, y]) => `L${x.toFixed(4)} ${(1 - y).toFixed(4)}`).join('');
  chart.querySelector('path')?.setAttribute('d', `M${points[0]?.[0] ?? 0} 1${line}V1z`);
  showTicks(chart.querySelector('.across'), across);
  showTicks(chart.querySelector('.up'), up);
}
