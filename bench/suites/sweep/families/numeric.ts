// Linear algebra and Fourier transforms.
import * as ft from 'flattensor';
import * as fft from 'flattensor/fft';
import * as linalg from 'flattensor/linalg';

import { other, random } from '../inputs.js';
import { type Series, series, steps, sweepsOver } from '../series.js';

function positiveDefinite(batch: number, side: number, dtype: 'float32' | 'float64'): ft.Tensor {
  const x = random([batch, side, side], dtype);
  return x.matmul(x.matrixTranspose()).add(ft.eye(side, { dtype }));
}

/** With the most rows that each is given. */
const METHODS: Record<string, [(x: ft.Tensor) => unknown, number]> = {
  solve: [(x) => linalg.solve(x, x.slice('...', ':1')), 250],
  inv: [(x) => linalg.inv(x), 200],
  det: [(x) => linalg.det(x), 250],
  cholesky: [(x) => linalg.cholesky(x), 250],
  qr: [(x) => linalg.qr(x), 160],
  eigh: [(x) => linalg.eigh(x), 100],
  svd: [(x) => linalg.svd(x), 80],
  eig: [(x) => linalg.eig(x), 64],
};

const decompositions = Object.entries(METHODS).flatMap(([name, [call, last]]) =>
  (
    [
      [1, last, 'float32'],
      [1, last, 'float64'],
      [64, 16, 'float32'],
    ] as const
  ).map(([batch, most, dtype]) =>
    series({
      name: `linalg: ${name}, ${dtype} [${String(batch)}, n, n]`,
      sizes: steps(1, most),
      power: 3,
      inputs: (n) => [positiveDefinite(batch, n, dtype)],
      call: ([x]) => call(x),
    }),
  ),
);

function largestFactor(length: number): number {
  let rest = length;
  for (let factor = 2; factor * factor <= rest;) {
    if (rest % factor === 0) rest /= factor;
    else factor++;
  }
  return rest;
}

/** A transform's work depends on the factors of its length, so each kind of length has a series. */
const LENGTHS: Record<string, (length: number) => boolean> = {
  'even with factors up to 7': (length) => length % 2 === 0 && largestFactor(length) <= 7,
  prime: (length) => largestFactor(length) === length,
};

const transforms = Object.entries(LENGTHS).flatMap(([kind, fits]) =>
  Object.entries({ fft: fft.fft, rfft: fft.rfft }).flatMap(([name, transform]) =>
    [
      [1, kind === 'prime' ? 2 ** 15 : 2 ** 19],
      [256, 200],
    ].map(([batch, last]) =>
      series({
        name: `fft: ${name}, [${String(batch)}, n], n ${kind}`,
        sizes: steps(2, last, fits),
        power: 2,
        inputs: (n) => [random([batch, n])],
        call: ([x]) => transform(x),
      }),
    ),
  ),
);

export const NUMERIC: Series[] = [
  ...decompositions,
  ...Object.entries({ qr: linalg.qr, svdvals: linalg.svdvals }).flatMap(([name, call]) =>
    sweepsOver(
      `linalg: ${name},`,
      [
        ['n', 32],
        [256, 'n'],
      ],
      150,
      {
        inputs: (shape) => [random(shape)],
        call: ([x]) => call(x),
      },
    ).map((each) => ({ ...each, power: 2 })),
  ),
  ...sweepsOver('linalg: solve, rows and right sides', [[64, 'n']], 500, {
    inputs: ([rows, sides]) => [positiveDefinite(1, rows, 'float32'), other([rows, sides])],
    call: ([a, b]) => linalg.solve(a, b),
  }),
  ...transforms,
  ...sweepsOver('fft: fft along axis 0,', [[256, 'n']], 256, {
    inputs: (shape) => [random(shape)],
    call: ([x]) => fft.fft(x, { axis: 0 }),
  }),
  series({
    name: 'fft: stft of 400 points, [n]',
    sizes: steps(400, 50_000),
    inputs: (n) => [random([n])],
    call: ([x]) => fft.stft(x, 400),
  }),
];
