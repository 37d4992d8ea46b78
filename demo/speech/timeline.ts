// The spectrogram, with the spans of voice marked on it and listed.
import { byId, contextOf, create, part } from '../shared/dom.js';
import { showTicks } from '../shared/figures.js';
import { percent } from '../shared/format.js';
import type { Heard } from './listener.js';
import { BANDS, HOP, RATE } from './sound.js';
import type { Sound } from './sources.js';

const MOST_LISTED = 500;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

const canvas = byId('spectrogram', HTMLCanvasElement);

export const showSeconds = (time: number): string => `${time.toFixed(2)} s`;

export function clearTimeline(): void {
  contextOf(canvas).clearRect(0, 0, canvas.width, canvas.height);
  for (const id of ['marks', 'times', 'spans']) part(id).replaceChildren();
}

/** Gives a function that adds each block of the sound. */
export function timelineOf({ seconds: width, frames }: Sound): (heard: Heard) => void {
  Object.assign(canvas, { width: Math.ceil((width * RATE) / HOP / frames), height: BANDS });
  const context = contextOf(canvas);
  let drawn = 0;
  return ({ columns, seconds, spans }) => {
    // A sum of blocks' lengths may pass a recording's by a rounding.
    const start = seconds > width + 1e-3 ? seconds - width : 0;
    if (start > 0) {
      context.drawImage(canvas, canvas.width - drawn - columns.width, 0);
      drawn = canvas.width - columns.width;
    }
    context.putImageData(columns, drawn, 0);
    drawn += columns.width;

    const marks = spans
      .filter(([, end]) => end > start)
      .map(([from, to]) => {
        const mark = create('span', '');
        Object.assign(mark.style, { left: percent((from - start) / width), width: percent((to - from) / width) });
        return mark;
      });
    part('marks').replaceChildren(...marks);
    showTicks(
      part('times'),
      TICKS.map((share) => `${(start + share * width).toFixed(1)} s`),
    );
    const rows = spans.slice(0, MOST_LISTED).map((span) => create('li', '', span.map(showSeconds).join(' to ')));
    if (spans.length > MOST_LISTED) rows.push(create('li', '', `and ${spans.length - MOST_LISTED} more`));
    part('spans').replaceChildren(...rows);
  };
}
