// Sorting and indexing, over the sizes that are not those of the input.
import * as ft from 'flattensor';
import * as nn from 'flattensor/nn';

import { indices, other, random } from '../inputs.js';
import { element, lineOf, sorted } from '../references.js';
import { type Series, series, steps } from '../series.js';

const ORDERS: Record<string, (shape: number[]) => ft.Tensor> = {
  random,
  float16: (shape) => random(shape, 'float16'),
  float64: (shape) => random(shape, 'float64'),
  ascending: (shape) => ft.arange(shape[0] * shape[1], { dtype: 'float32' }).reshape(shape),
  descending: (shape) => ORDERS.ascending(shape).neg(),
  'mostly equal': (shape) => random(shape).mul(2).round(),
};

const topk = Object.entries(ORDERS).flatMap(([order, make]) => [
  ...[
    [1, 100_000],
    [64, 1000],
    [1024, 40],
  ].map((shape) =>
    series({
      name: `sorting: topk(n), ${order} [${shape.join(', ')}]`,
      sizes: steps(1, shape[1]),
      inputs: () => [make(shape)],
      call: ([x], n) => x.topk(n).values,
      expected: (at, [x]) => sorted(lineOf(x, at, 1)).reverse()[at[1]],
    }),
  ),
  series({
    name: `sorting: topk(10), ${order} [64, n]`,
    sizes: steps(10, 4000),
    inputs: (n) => [make([64, n])],
    call: ([x]) => x.topk(10).values,
  }),
]);

export const SELECTION: Series[] = [
  ...topk,
  series({
    name: 'sorting: argsort, float32 [n], past the caches',
    sizes: steps(2 ** 16, 2 ** 21),
    inputs: (n) => [random([n])],
    call: ([x]) => x.argsort(),
  }),
  series({
    name: 'sorting: uniqueCounts, [30000] of n values',
    sizes: steps(2, 30_000),
    inputs: (n) => [indices([30_000], n)],
    call: ([x]) => x.uniqueCounts(),
  }),
  series({
    name: 'sorting: unique, float32 [n]',
    sizes: steps(1, 2 ** 16),
    inputs: (n) => [random([n])],
    call: ([x]) => x.unique(),
  }),
  series({
    name: 'sorting: n quantiles, [16, 1000]',
    sizes: steps(1, 1000),
    inputs: () => [random([16, 1000])],
    call: ([x], n) =>
      x.quantile(
        Array.from({ length: n }, (_, index) => index / n),
        1,
      ),
  }),
  series({
    name: 'sorting: searchsorted, [10000] in [n]',
    sizes: steps(1, 2 ** 20),
    inputs: (n) => [ft.linspace(-1, 1, n), other([10_000])],
    call: ([table, x]) => table.searchsorted(x),
  }),
  series({
    name: 'sorting: isin, [10000] in [n]',
    sizes: steps(1, 2 ** 15),
    inputs: (n) => [random([10_000], 'int32'), other([n], 'int32')],
    call: ([x, candidates]) => x.isin(candidates),
  }),
  series({
    name: 'sorting: histogram, [10000] in n bins',
    sizes: steps(1, 10_000),
    inputs: () => [random([10_000])],
    call: ([x], n) => x.histogram(n),
  }),
  ...(['rows', 'columns'] as const).map((side) =>
    series({
      name: `indexing: take n ${side}, [512, 512]`,
      sizes: steps(1, 2048),
      inputs: (n) => [random([512, 512]), indices([n], 512)],
      call: ([x, places]) => x.take(places, side === 'rows' ? 0 : 1),
    }),
  ),
  series({
    name: 'indexing: take n rows, transposed [512, 512]',
    sizes: steps(1, 2048),
    inputs: (n) => [random([512, 512]).T, indices([n], 512)],
    call: ([x, places]) => x.take(places, 0),
    expected: ([row, column], [x, places]) => element(x, element(places, row), column),
  }),
  series({
    name: 'indexing: embedding, [2048] in float16 [1000, n]',
    sizes: steps(1, 512),
    inputs: (n) => [indices([2048], 1000), random([1000, n], 'float16')],
    call: ([places, table]) => nn.embedding(places, table),
    expected: ([row, column], [places, table]) => element(table, element(places, row), column),
  }),
  series({
    name: 'indexing: indexAdd, [2048, n] into [100, n]',
    sizes: steps(1, 256),
    inputs: (n) => [random([100, n]), indices([2048], 100), other([2048, n])],
    call: ([x, places, terms]) => x.indexAdd(places, terms, 0),
  }),
  series({
    name: 'indexing: oneHot, [1024] of n classes',
    sizes: steps(1, 1000),
    inputs: (n) => [indices([1024], n)],
    call: ([x], n) => x.oneHot(n),
    expected: ([row, column], [x]) => Number(element(x, row) === column),
  }),
  series({
    name: 'indexing: clone of every nth, [2000000]',
    sizes: steps(1, 1000),
    power: -1,
    inputs: (n) => [random([2_000_000]).slice(`::${String(n)}`)],
    call: ([x]) => x.clone(),
  }),
  series({
    name: 'joining: stack, n of [4096] along the last axis',
    sizes: steps(1, 128),
    inputs: (n) => random([n, 4096]).unstack(),
    call: (parts) => ft.stack(parts, -1),
    expected: ([row, column], parts) => element(parts[column], row),
  }),
  series({
    name: 'joining: tile n times, [1024, 3]',
    sizes: steps(1, 128),
    inputs: () => [random([1024, 3])],
    call: ([x], n) => x.tile([1, n]),
    expected: ([row, column], [x]) => element(x, row, column % 3),
  }),
  ...(['constant', 'reflect'] as const).map((mode) =>
    series({
      name: `joining: ${mode} pad by n, [128, 128]`,
      sizes: steps(1, 256),
      inputs: () => [random([128, 128])],
      call: ([x], n) => x.pad(n, { mode }),
    }),
  ),
  series({
    name: 'random: permutation of n',
    sizes: steps(1, 2 ** 17),
    inputs: () => [],
    call: (_, n) => ft.permutation(n),
  }),
  series({
    name: 'random: categorical, n samples of [16, 1000]',
    sizes: steps(1, 1000),
    inputs: () => [random([16, 1000])],
    call: ([x], n) => ft.categorical(x, { samples: n }),
  }),
];
