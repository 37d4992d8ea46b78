// The drawing pad and the probabilities of pad.html.
import { byId, contextOf, onClick, part } from '../shared/dom.js';
import { showBars } from '../shared/figures.js';
import { percent } from '../shared/format.js';
import { Status } from '../shared/status.js';
import { type Point, rasterize, trace } from './strokes.js';

/** Gives the ten digits' probabilities, or none while there is no network. */
type Recognizer = (pixels: Float32Array) => number[] | Promise<number[]>;

const pad = byId('pad', HTMLCanvasElement);
const seen = byId('seen', HTMLCanvasElement);
const status = new Status('pad-status');
const PEN_WIDTH = pad.width / 16;
const KEY_STEP = pad.width / 14;
const ARROWS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

let strokes: Point[][] = [];

function showProbabilities(probabilities: number[]): void {
  const bars = Array.from({ length: 10 }, (_, digit) => {
    const share = probabilities[digit] ?? 0;
    return { label: String(digit), share, value: percent(share) };
  });
  showBars(part('probabilities'), bars);
  const answer = probabilities.indexOf(Math.max(...probabilities));
  byId('answer', HTMLOutputElement).value = answer < 0 ? '?' : String(answer);
}

const clamped = (position: number) => Math.min(Math.max(position, 0), pad.width);
const isOnPad = ({ x, y }: Point) => clamped(x) === x && clamped(y) === y;

/** Where the line from a point on the pad to one beyond it crosses the edge. */
function edgeBetween(inner: Point, outer: Point): Point {
  const shareWithin = (from: number, to: number) => (clamped(to) === to ? 1 : (clamped(to) - from) / (to - from));
  const share = Math.min(shareWithin(inner.x, outer.x), shareWithin(inner.y, outer.y));
  return { x: inner.x + share * (outer.x - inner.x), y: inner.y + share * (outer.y - inner.y) };
}

/** One pointer draws at a time, and only while it is on the pad. */
function followPointer(changed: () => void): void {
  let pen: { id: number; at: Point } | undefined;
  const pointOf = ({ offsetX, offsetY }: PointerEvent) => {
    const scale = pad.width / pad.clientWidth;
    return { x: offsetX * scale, y: offsetY * scale };
  };
  pad.addEventListener('pointerdown', (event) => {
    if (pen || event.button !== 0) return;
    pad.setPointerCapture(event.pointerId);
    const { x, y } = pointOf(event);
    pen = { id: event.pointerId, at: { x: clamped(x), y: clamped(y) } };
    strokes.push([pen.at]);
    changed();
  });
  pad.addEventListener('pointermove', (event) => {
    if (event.pointerId !== pen?.id) return;
    const [from, to] = [pen.at, (pen.at = pointOf(event))];
    if (isOnPad(from)) strokes.at(-1)?.push(isOnPad(to) ? to : edgeBetween(from, to));
    else if (isOnPad(to)) strokes.push([edgeBetween(to, from), to]);
    changed();
  });
  for (const type of ['pointerup', 'pointercancel'] as const) {
    pad.addEventListener(type, ({ pointerId }) => {
      if (pointerId === pen?.id) pen = undefined;
    });
  }
}

function followKeyboard(changed: () => void): void {
  const { style } = part('pen');
  let pen = { x: pad.width / 2, y: pad.height / 2 };
  const moved = (position: number, direction: number) => clamped(position + direction * KEY_STEP);
  pad.addEventListener('keydown', (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    const from = pen;
    pen = { x: moved(from.x, arrow.x), y: moved(from.y, arrow.y) };
    style.left = percent(pen.x / pad.width);
    style.top = percent(pen.y / pad.height);
    if (!event.shiftKey) return;
    strokes.push([from, pen]);
    changed();
  });
}

/**
 * Starts the pad, which gives `hint` for a drawing that there is no network to read. The function that it returns
 * reads the drawing again, for when the network has changed.
 */
export function digitPad(recognize: Recognizer, hint: string): () => void {
  let updates = 0;
  // The ink never waits for an answer, which a worker that has been ended would never give.
  async function read(): Promise<void> {
    const thisUpdate = ++updates;
    const { color } = getComputedStyle(pad);
    for (const canvas of [pad, seen]) contextOf(canvas).clearRect(0, 0, canvas.width, canvas.height);
    contextOf(pad).strokeStyle = color;
    trace(contextOf(pad), strokes, PEN_WIDTH);
    const isDrawn = strokes.length > 0;
    const probabilities = isDrawn ? await recognize(rasterize(strokes, seen, color)) : [];
    if (thisUpdate !== updates) return;
    showProbabilities(probabilities);
    status.say(isDrawn && probabilities.length === 0 ? hint : '');
  }
  function update(): void {
    read().catch((error: unknown) => {
      status.fail(error, { what: 'The drawing was not read' });
    });
  }
  followPointer(update);
  followKeyboard(update);
  onClick('clear', () => {
    strokes = [];
    update();
  });
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', update);
  update();
  return update;
}
