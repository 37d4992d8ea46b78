// Serves the weights, fetches them, and classifies the 10,000 digits that training never saw.
import { fileURLToPath } from 'node:url';

import { load } from 'flattensor';

import { serveStatic } from '../../scripts/lib/static-server.js';
import { PIXELS, SIDE } from '../mnist/digits.js';
import { readDigits } from '../mnist/node.js';
import { count, milliseconds, percent } from '../shared/format.js';
import type { Weights } from './model.js';
import { score } from './score.js';

const SHOWN = [0, 1, 2, 3];
const MARGIN = 4;
const WIDTH = SIDE - 2 * MARGIN;

const digits = await readDigits('test');

/** Two rows of a digit's pixels, as one line of half blocks. */
function lineOf(digit: number, row: number): string {
  const ink = (y: number, x: number) => Number((digits.images[digit * PIXELS + y * SIDE + MARGIN + x] ?? 0) > 100);
  return Array.from({ length: WIDTH }, (_, x) => ' ▀▄█'[ink(row, x) + 2 * ink(row + 1, x)]).join('');
}

const server = await serveStatic({ mounts: { '/': fileURLToPath(new URL('.', import.meta.url)) } });
const url = `${server.url}/digits.ften`;
const { tensors } = await load(url).finally(() => server.close());
const shapes = Object.entries(tensors).map(([name, { shape }]) => `${name} [${shape.join(', ')}]`);
console.log(`Fetched ${url}: ${shapes.join(', ')}`);

const start = performance.now();
const { answers, accuracy } = score(digits, tensors as Weights);
const time = performance.now() - start;

for (let row = 2; row < SIDE; row += 2)
  console.log(
    SHOWN.map((digit) => lineOf(digit, row))
      .join('')
      .trimEnd(),
  );
const captions = SHOWN.map((digit) => `  read ${String(answers[digit])}, label ${String(digits.labels[digit])}`);
console.log(
  captions
    .map((caption) => caption.padEnd(WIDTH))
    .join('')
    .trimEnd(),
);
console.log(
  `\nAccuracy: ${percent(accuracy)} on ${count(digits.count)} held-out MNIST digits, in ${milliseconds(time)}`,
);
