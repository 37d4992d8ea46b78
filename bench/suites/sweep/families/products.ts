// Matrix products, einsum and attention.
import * as ft from 'flattensor';
import * as nn from 'flattensor/nn';

import { indices, other, type Pooled, random } from '../inputs.js';
import { dot, lineOf } from '../references.js';
import { type Series, series, steps, sweepsOver } from '../series.js';

/** Rows, depth and columns. */
const PRODUCTS = [
  ['n', 256, 256],
  [256, 'n', 256],
  [256, 256, 'n'],
  [1, 'n', 2048],
  [1, 2048, 'n'],
  [4096, 'n', 1],
  [4096, 3, 'n'],
  ['n', 'n', 'n'],
] as const;

const matmul = (dtype: Pooled) =>
  sweepsOver(`products: matmul, ${dtype}`, PRODUCTS, dtype === 'int32' ? 128 : 300, {
    inputs: ([rows, depth, columns]) => [random([rows, depth], dtype), other([depth, columns], dtype)],
    call: ([a, b]) => a.matmul(b),
    expected: dtype === 'int32' ? undefined : (at, [a, b]) => dot(lineOf(a, at, 1), lineOf(b, at, 0)),
  });

const WEIGHTS: Record<string, (weight: ft.Tensor) => ft.Tensor | nn.PackedWeight> = {
  plain: (weight) => weight,
  packed: (weight) => nn.pack(weight),
  'packed float16': (weight) => nn.pack(weight.astype('float16')),
  int8: (weight) => nn.pack(weight, { dtype: 'int8' }),
  int4: (weight) => nn.pack(weight, { dtype: 'int4' }),
};

const linear = Object.entries(WEIGHTS).flatMap(([kind, prepare]) =>
  sweepsOver(`products: linear, ${kind}`, PRODUCTS.slice(0, 5), 300, {
    inputs: ([rows, depth, columns]) => [random([rows, depth]), prepare(other([columns, depth]))],
    call: ([x, weight]) => nn.linear(x, weight),
  }),
);

/** Each has a size for every letter, in alphabetical order. */
const CONTRACTIONS = {
  'ij,jk,k->i': [
    ['n', 256, 256],
    [256, 'n', 256],
    [256, 256, 'n'],
  ],
  'ij,jk,kl->il': [
    ['n', 128, 128, 16],
    [16, 'n', 128, 64],
    [64, 128, 'n', 16],
  ],
  'ij,jk,kl,lm,mn->in': [
    [8, 128, 'n', 128, 32, 128],
    [128, 16, 128, 'n', 128, 4],
  ],
  'bi,ij,bj->b': [['n', 128, 128]],
  'bi,bi->b': [[2048, 'n']],
  'bij,bj->bi': [[512, 'n', 8]],
  'ab,cd,bd,ac->': [[64, 'n', 64, 64]],
} as const;

const einsum = Object.entries(CONTRACTIONS).flatMap(([subscripts, patterns]) => {
  const terms = subscripts.split('->')[0].split(',');
  const letters = [...new Set(terms.join(''))].sort();
  return sweepsOver(`products: einsum ${subscripts},`, patterns, 400, {
    inputs: (sizes) => terms.map((term) => random(Array.from(term, (letter) => sizes[letters.indexOf(letter)]))),
    call: (operands) => ft.einsum(subscripts, ...operands),
  });
});

/** Heads, queries, keys and features. */
const ATTENTIONS = [
  [2, 'n', 128, 64],
  [2, 64, 'n', 64],
  [8, 1, 'n', 64],
  [2, 64, 64, 'n'],
  [8, 1, 256, 'n'],
  [2, 'n', 'n', 16],
] as const;

const attention = (dtype: Pooled) => [
  ...sweepsOver(`attention: heads, queries, keys and features, ${dtype}`, ATTENTIONS, 300, {
    inputs: ([heads, queries, keys, depth]) => [
      random([heads, queries, depth], dtype),
      other([heads, keys, depth], dtype),
    ],
    call: ([q, k]) => nn.attention(q, k, k),
  }),
  ...sweepsOver(
    `attention: heads that share a cache, keys and features, ${dtype}`,
    [
      ['n', 512, 64],
      [4, 512, 'n'],
    ],
    128,
    {
      inputs: ([heads, keys, depth]) => [random([heads, 1, depth]), other([1, keys, depth], dtype)],
      call: ([q, k]) => nn.attention(q, k, k),
    },
  ),
];

export const PRODUCT_SERIES: Series[] = [
  ...(['float32', 'float16', 'bfloat16', 'float64', 'int32'] as const).flatMap(matmul),
  ...sweepsOver(
    'products: matmul of 512 pairs,',
    [
      ['n', 'n', 'n'],
      ['n', 8, 8],
      [1, 'n', 4],
    ],
    24,
    {
      inputs: ([rows, depth, columns]) => [random([512, rows, depth]), other([512, depth, columns])],
      call: ([a, b]) => a.matmul(b),
      expected: (at, [a, b]) => dot(lineOf(a, at, 2), lineOf(b, at, 1)),
    },
  ),
  ...linear,
  ...einsum,
  ...sweepsOver('products: cdist, points, features and points', PRODUCTS.slice(0, 3), 128, {
    inputs: ([rows, depth, columns]) => [random([rows, depth]), other([columns, depth])],
    call: ([a, b]) => a.cdist(b),
    expected: ([row, column], [a, b]) => Math.hypot(...lineOf(a.slice(row).sub(b.slice(column)), [0], 0)),
  }),
  ...sweepsOver('products: convolve, lengths', [[10_000, 'n']], 2000, {
    inputs: ([length, taps]) => [random([length]), other([taps])],
    call: ([x, filter]) => x.convolve(filter),
  }),
  ...(['float32', 'float16'] as const).flatMap(attention),
  ...sweepsOver('attention: rotaryEmbedding,', [[8, 'n', 64]], 512, {
    inputs: (shape) => [random(shape)],
    call: ([x]) => nn.rotaryEmbedding(x),
  }),
  ...(['float32', 'bfloat16'] as const).map((dtype) =>
    series({
      name: `losses: crossEntropy, ${dtype} [512, n]`,
      sizes: steps(1, 512),
      inputs: (n) => [random([512, n], dtype), indices([512], n)],
      call: ([logits, targets]) => nn.crossEntropy(logits, targets),
    }),
  ),
];
