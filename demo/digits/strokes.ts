// Turns pen strokes into an image like MNIST's, whatever their size and place on the pad.
import { PIXELS, SIDE } from '../mnist/digits.js';
import { contextOf } from '../shared/dom.js';

export interface Point {
  x: number;
  y: number;
}

/** MNIST fits each digit into a box of this many pixels, and its strokes are about this wide. */
const BOX = 20;
const PEN = 2.5;

export function trace(context: CanvasRenderingContext2D, strokes: Point[][], width: number): void {
  context.lineWidth = width;
  context.lineCap = context.lineJoin = 'round';
  context.beginPath();
  for (const stroke of strokes) {
    for (const [index, { x, y }] of stroke.entries()) {
      // A line of no length is not drawn, so a dot needs a little.
      if (index === 0) context.moveTo(x + width / 100, y);
      context.lineTo(x, y);
    }
  }
  context.stroke();
}

function extent(values: number[]): { middle: number; size: number } {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  return { middle: (low + high) / 2, size: high - low };
}

function centreOfMass(pixels: Float32Array): Point {
  const mean = (position: (index: number) => number) =>
    pixels.reduce((sum, ink, index) => sum + ink * position(index), 0) / pixels.reduce((sum, ink) => sum + ink);
  return { x: mean((index) => index % SIDE), y: mean((index) => Math.floor(index / SIDE)) };
}

/** Draws strokes on a 28 x 28 canvas, scaled to the box and centred by their mass, and gives its ink from 0 to 1. */
export function rasterize(strokes: Point[][], canvas: HTMLCanvasElement, colour: string): Float32Array {
  const context = contextOf(canvas);
  const across = extent(strokes.flat().map(({ x }) => x));
  const down = extent(strokes.flat().map(({ y }) => y));
  const scale = (BOX - PEN) / Math.max(across.size, down.size, 1);
  const drawAt = (centre: Point) => {
    const place = ({ x, y }: Point) => ({
      x: (x - across.middle) * scale + centre.x,
      y: (y - down.middle) * scale + centre.y,
    });
    context.clearRect(0, 0, SIDE, SIDE);
    context.strokeStyle = colour;
    trace(
      context,
      strokes.map((stroke) => stroke.map(place)),
      PEN,
    );
    const { data } = context.getImageData(0, 0, SIDE, SIDE);
    return Float32Array.from({ length: PIXELS }, (_, index) => (data[index * 4 + 3] ?? 0) / 255);
  };
  const mass = centreOfMass(drawAt({ x: SIDE / 2, y: SIDE / 2 }));
  return drawAt({ x: SIDE - mass.x, y: SIDE - mass.y });
}
