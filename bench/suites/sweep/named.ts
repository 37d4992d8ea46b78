// Calls that can fall off a cliff with no change of size, each beside another way to the same result.
import * as ft from 'flattensor';
import * as nn from 'flattensor/nn';

import { fillRandom } from '../../lib/random.js';
import { gradientOfParts } from './families/gradients.js';
import { other, random } from './inputs.js';

type Call = (...inputs: ft.Tensor[]) => ft.Tensor | Float32Array;

export interface Named {
  name: string;
  /** What it is compared with. */
  peer: string;
  /** The most times that it may take as long. */
  most: number;
  inputs: () => ft.Tensor[];
  /** The peer's result starts with this one's. */
  calls: [Call, Call];
}

function cosinesByLoop(query: ft.Tensor, table: ft.Tensor): Float32Array {
  const a = query.data as Float32Array;
  const b = table.data as Float32Array;
  const depth = a.length;
  const cosines = new Float32Array(table.shape[0]);
  const length = Math.hypot(...a);
  for (let row = 0, at = 0; row < cosines.length; row++) {
    let products = 0;
    let squares = 0;
    for (let column = 0; column < depth; column++) {
      const value = b[at++];
      products += a[column] * value;
      squares += value * value;
    }
    cosines[row] = products / (length * Math.sqrt(squares));
  }
  return cosines;
}

function steppedProductByLoop(x: ft.Tensor): Float32Array {
  const values = x.data as Float32Array;
  let product = 1;
  for (let at = 0; at < values.length; at += 2) product *= values[at];
  return Float32Array.of(product);
}

const strided = (dtype: 'float32' | 'float16'): Named => ({
  name: `conv2d 1x1 at stride 8, ${dtype} [1, 16, 512, 512]`,
  peer: 'slicing, then stride 1',
  most: 2,
  inputs: () => [random([1, 16, 512, 512], dtype), other([16, 16, 1, 1], dtype)],
  calls: [
    (x, weight) => nn.conv2d(x, weight, null, { stride: 8 }),
    (x, weight) => nn.conv2d(x.slice('...', '::8', '::8').clone(), weight),
  ],
});

export const COMPARISONS: Named[] = [
  {
    name: 'topk(250000) of 4 million',
    peer: 'topk(250001)',
    most: 2,
    inputs: () => [random([4_000_000])],
    calls: [(x) => x.topk(250_000).values, (x) => x.topk(250_001).values],
  },
  {
    name: 'topk(1000) of 4 million, ascending',
    peer: 'a whole sort',
    most: 1,
    inputs: () => [ft.arange(4_000_000, { dtype: 'float32' })],
    calls: [(x) => x.topk(1000).values, (x) => x.sort(0, { descending: true })],
  },
  {
    name: "einsum('ij,jk,k->i'), all 512",
    peer: 'a.matmul(b.matmul(v))',
    most: 2,
    inputs: () => [random([512, 512]), other([512, 512]), random([512])],
    calls: [(a, b, v) => ft.einsum('ij,jk,k->i', a, b, v), (a, b, v) => a.matmul(b.matmul(v))],
  },
  {
    name: 'gradient of a loop over x.T.slice(i), [512, 512]',
    peer: "x.slice(':', i)",
    most: 2,
    inputs: () => [random([512, 512])],
    calls: [
      (x) => gradientOfParts(x, 512, (leaf, i) => leaf.T.slice(i)),
      (x) => gradientOfParts(x, 512, (leaf, i) => leaf.slice(':', i)),
    ],
  },
  {
    name: 'cosineSimilarity of [1, 384] with [100000, 384]',
    peer: 'a JavaScript loop',
    most: 1,
    inputs: () => [random([1, 384]).clone(), ft.uniform([100_000, 384], { rng: new ft.Rng(0) })],
    calls: [(query, table) => nn.cosineSimilarity(query, table), cosinesByLoop],
  },
  strided('float32'),
  strided('float16'),
  {
    name: 'prod of every second of 2 million',
    peer: 'a JavaScript loop',
    most: 1,
    inputs: () => [ft.tensor(fillRandom(new Float32Array(2_000_000), 0, 0.9999, 1.0001))],
    calls: [(x) => x.slice('::2').prod(), steppedProductByLoop],
  },
];
