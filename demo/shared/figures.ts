import { create } from './dom.js';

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
  list.replaceChildren(
    ...Object.entries(facts).map(([name, value]) => create('div', '', create('dt', '', name), create('dd', '', value))),
  );
}

/** Draws the area under points in a chart's path. Both axes run from 0 to 1. */
export function showArea(path: SVGPathElement, points: [x: number, y: number][]): void {
  const line = points.map(([x, y]) => `L${x.toFixed(4)} ${(1 - 0.95 * y).toFixed(4)}`).join('');
  path.setAttribute('d', `M0 1${line}V1z`);
}
