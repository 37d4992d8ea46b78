// The drawing pad and the probabilities of pad.html.
import { byId, contextOf } from '../shared/dom.js';
import { showBars } from '../shared/figures.js';
import { percent } from '../shared/format.js';
import { coalesced } from '../shared/remote.js';
import { showFailure } from '../shared/status.js';
import { type Point, rasterize, trace } from './strokes.js';

/** Gives the ten digits' probabilities, or none while there is no network. */
type Recognizer = (pixels: Float32Array) => number[] | Promise<number[]>;

const pad = byId('pad', HTMLCanvasElement);
const seen = byId('seen', HTMLCanvasElement);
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
  showBars(byId('probabilities', HTMLElement), bars);
  const answer = probabilities.indexOf(Math.max(...probabilities));
  byId('answer', HTMLOutputElement).value = answer < 0 ? '?' : String(answer);
}

function followPointer(changed: () => void): void {
  const pointOf = ({ offsetX, offsetY }: PointerEvent) => {
    const scale = pad.width / pad.clientWidth;
    return { x: offsetX * scale, y: offsetY * scale };
  };
  pad.addEventListener('pointerdown', (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    pad.setPointerCapture(event.pointerId);
    strokes.push([pointOf(event)]);
    changed();
  });
  pad.addEventListener('pointermove', (event) => {
    if (!pad.hasPointerCapture(event.pointerId)) return;
    strokes.at(-1)?.push(pointOf(event));
    changed();
  });
}

function followKeyboard(changed: () => void): void {
  const { style } = byId('pen', HTMLElement);
  let pen = { x: pad.width / 2, y: pad.height / 2 };
  const moved = (position: number, direction: number) =>
    Math.min(Math.max(position + direction * KEY_STEP, 0), pad.width);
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

/** Starts the pad. The function that it returns reads the drawing again, for when the network has changed. */
export function digitPad(recognize: Recognizer): () => void {
  const update = coalesced(async () => {
    const { color } = getComputedStyle(pad);
    for (const canvas of [pad, seen]) contextOf(canvas).clearRect(0, 0, canvas.width, canvas.height);
    contextOf(pad).strokeStyle = color;
    trace(contextOf(pad), strokes, PEN_WIDTH);
    showProbabilities(strokes.length > 0 ? await recognize(rasterize(strokes, seen, color)) : []);
  }, showFailure);
  followPointer(update);
  followKeyboard(update);
  byId('clear', HTMLButtonElement).addEventListener('click', () => {
    strokes = [];
    update();
  });
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', update);
  update();
  return update;
}
