// Backward passes of layers, and of loops over the parts of a tensor.
import * as ft from 'flattensor';
import * as nn from 'flattensor/nn';

import { other, random } from '../inputs.js';
import { element } from '../references.js';
import { type Series, series, steps, sweepsOver } from '../series.js';

/** The gradient of the sum of squares of `count` parts. */
export function gradientOfParts(x: ft.Tensor, count: number, partOf: (x: ft.Tensor, index: number) => ft.Tensor) {
  const total = (leaf: ft.Tensor) =>
    ft.stack(Array.from({ length: count }, (_, index) => partOf(leaf, index).square().sum())).sum();
  return ft.grad(total)(x);
}

/** Each picks a column of a matrix. */
const COLUMNS: Record<string, (x: ft.Tensor, index: number) => ft.Tensor> = {
  "x.slice(':', i)": (x, i) => x.slice(':', i),
  'x.T.slice(i)': (x, i) => x.T.slice(i),
  'x.reshape(…).flip(0).slice(…)': (x, i) => x.reshape([16, 16, -1]).flip(0).slice('...', i),
  'x.T.take([i], 0)': (x, i) => x.T.take([i], 0),
};

const loops = Object.entries(COLUMNS).map(([name, columnOf]) =>
  series({
    name: `gradients: a loop over ${name}, [256, n]`,
    sizes: steps(1, 300),
    inputs: (n) => [random([256, n])],
    call: ([x], n) => gradientOfParts(x, n, columnOf),
    expected: (at, [x]) => 2 * element(x, ...at),
  }),
);

const backward = (layer: (inputs: ft.Tensor[]) => ft.Tensor) => (inputs: readonly ft.Tensor[]) =>
  ft.grad((leaves: ft.Tensor[]) => layer(leaves).square().sum())([...inputs]);

export const GRADIENTS: Series[] = [
  ...loops,
  ...sweepsOver(
    'gradients: linear, rows, depth and outputs',
    [
      ['n', 128, 128],
      [128, 'n', 128],
      [128, 128, 'n'],
    ],
    200,
    {
      inputs: ([rows, depth, outputs]) => [random([rows, depth]), other([outputs, depth])],
      call: backward(([x, weight]) => nn.linear(x, weight)),
    },
  ),
  ...sweepsOver(
    'gradients: conv2d, channels, image and outputs',
    [
      ['n', 16, 16, 16],
      [8, 'n', 'n', 8],
      [16, 16, 16, 'n'],
    ],
    48,
    {
      inputs: ([channels, height, width, outputs]) => [
        random([2, channels, height, width]),
        other([outputs, channels, 3, 3]),
      ],
      call: backward(([x, weight]) => nn.conv2d(x, weight, null, { padding: 1 })),
    },
  ),
  ...sweepsOver('gradients: maxPool2d,', [[16, 'n', 'n']], 100, {
    inputs: (shape) => [random(shape)],
    call: backward(([x]) => nn.maxPool2d(x, 2, { ceilMode: true })),
  }),
  ...sweepsOver(
    'gradients: attention,',
    [
      [2, 'n', 32],
      [2, 64, 'n'],
    ],
    128,
    {
      inputs: (shape) => [random(shape), other(shape)],
      call: backward(([q, k]) => nn.attention(q, k, k, { causal: true })),
    },
  ),
];
