// Ops on elements, or on the lines along one axis. Each is swept over the same shapes.
import * as ft from 'flattensor';
import * as nn from 'flattensor/nn';

import { indices, other, type Pooled, random, type Shape } from '../inputs.js';
import { dot, element, greatest, lineOf, mean, sorted, sum, variance } from '../references.js';
import { type Series, series, steps } from '../series.js';

interface LineOp {
  /** `y` has x's shape. A reduction keeps the axis. */
  call: (x: ft.Tensor, axis: number, y: ft.Tensor) => unknown;
  /** The result at `index` of a line. */
  expected?: (line: number[], index: number, otherLine: number[]) => number;
  /** The most elements that it is given, so that no call takes much over a millisecond. */
  most: number;
  axes?: 'last' | 'none';
}

const [CHEAP, COSTLY, SLOW] = [2 ** 20, 2 ** 18, 2 ** 16];
const KEEP = { keepdims: true };

const mapping = (call: LineOp['call'], expected?: LineOp['expected'], most = CHEAP): LineOp => ({
  call,
  expected,
  most,
  axes: 'none',
});

function gradientOf(call: (x: ft.Tensor, axis: number) => ft.Tensor): LineOp {
  return { call: (x, axis) => ft.grad((leaf: ft.Tensor) => call(leaf, axis).square().sum())(x), most: SLOW };
}

const OPS: Record<string, Record<string, LineOp>> = {
  'element-wise': {
    add: mapping(
      (x, _, y) => x.add(y),
      (x, i, y) => x[i] + y[i],
    ),
    'mul by a broadcast line': { call: (x, axis, y) => x.mul(y.take([0], axis)), most: CHEAP },
    tanh: mapping(
      (x) => x.tanh(),
      (x, i) => Math.tanh(x[i]),
      COSTLY,
    ),
    where: mapping(
      (x, _, y) => ft.where(x.lt(y), x, y),
      (x, i, y) => Math.min(x[i], y[i]),
      COSTLY,
    ),
    'add of a cropped view': mapping((x) => x.slice('...', x.shape.at(-1) === 1 ? ':' : '1:').add(1)),
  },
  casts: {
    'astype float64': mapping(
      (x) => x.astype('float64'),
      (x, i) => x[i],
    ),
    'astype int8': mapping((x) => x.astype('int8')),
    'contiguous of a transpose': mapping((x) => x.transpose().clone()),
  },
  reductions: {
    sum: { call: (x, axis) => x.sum(axis, KEEP), expected: sum, most: CHEAP },
    prod: { call: (x, axis) => x.sign().prod(axis, KEEP), most: COSTLY },
    max: { call: (x, axis) => x.max(axis, KEEP), expected: greatest, most: CHEAP },
    argmax: { call: (x, axis) => x.argmax(axis, KEEP), expected: (x) => x.indexOf(greatest(x)), most: COSTLY },
    var: { call: (x, axis) => x.var(axis, KEEP), expected: variance, most: COSTLY },
    norm: { call: (x, axis) => x.norm(axis, KEEP), expected: (x) => Math.sqrt(dot(x, x)), most: COSTLY },
    logsumexp: {
      call: (x, axis) => x.logsumexp(axis, KEEP),
      expected: (x) => Math.log(sum(x.map(Math.exp))),
      most: COSTLY,
    },
    all: { call: (x, axis) => x.all(axis, KEEP), expected: (x) => Number(x.every(Boolean)), most: COSTLY },
  },
  scans: {
    cumsum: { call: (x, axis) => x.cumsum(axis), expected: (x, i) => sum(x.slice(0, i + 1)), most: COSTLY },
  },
  softmax: {
    softmax: {
      call: (x, axis) => x.softmax(axis),
      expected: (x, i) => Math.exp(x[i]) / sum(x.map(Math.exp)),
      most: COSTLY,
    },
    logSoftmax: {
      call: (x, axis) => x.logSoftmax(axis),
      expected: (x, i) => x[i] - Math.log(sum(x.map(Math.exp))),
      most: COSTLY,
    },
  },
  sorting: {
    sort: { call: (x, axis) => x.sort(axis), expected: (x, i) => sorted(x)[i], most: SLOW },
    'topk(1)': { call: (x, axis) => x.topk(1, axis).values, expected: greatest, most: COSTLY },
    median: {
      call: (x, axis) => x.median(axis, KEEP),
      expected: (x) => mean(sorted(x).slice((x.length - 1) >> 1, (x.length >> 1) + 1)),
      most: SLOW,
    },
  },
  indexing: {
    take: { call: (x, axis) => x.take(indices([x.shape[axis]], x.shape[axis]), axis), most: COSTLY },
    scatterAdd: { call: (x, axis, y) => x.scatterAdd(indices(x.shape, x.shape[axis]), y, axis), most: SLOW },
    maskedSelect: mapping((x) => x.maskedSelect(x.gt(0)), undefined, SLOW),
  },
  joining: {
    concat: { call: (x, axis, y) => ft.concat([x, y], axis), expected: (x, i, y) => [...x, ...y][i], most: COSTLY },
    stack: mapping((x, _, y) => ft.stack([x, y], -1), undefined, COSTLY),
    pad: mapping((x) => x.pad(1, { mode: 'edge' }), undefined, COSTLY),
    roll: { call: (x, axis) => x.roll(1, axis), expected: (x, i) => x.at(i - 1) as number, most: COSTLY },
    repeat: { call: (x, axis) => x.repeat(2, axis), expected: (x, i) => x[i >> 1], most: COSTLY },
  },
  products: {
    vecdot: {
      call: (x, axis, y) => x.vecdot(y, axis).expandDims(axis),
      expected: (x, _, y) => dot(x, y),
      most: COSTLY,
    },
  },
  norms: {
    layerNorm: {
      call: (x) => nn.layerNorm(x),
      expected: (x, i) => (x[i] - mean(x)) / Math.sqrt(variance(x) + 1e-5),
      most: COSTLY,
      axes: 'last',
    },
    normalize: {
      call: (x, axis) => nn.normalize(x, { axis }),
      expected: (x, i) => x[i] / Math.sqrt(dot(x, x)),
      most: COSTLY,
    },
    cosineSimilarity: {
      call: (x, axis, y) => nn.cosineSimilarity(x, y, { axis }).expandDims(axis),
      expected: (x, _, y) => dot(x, y) / Math.sqrt(dot(x, x) * dot(y, y)),
      most: COSTLY,
    },
  },
  losses: {
    mseLoss: mapping((x, _, y) => nn.mseLoss(x, y), undefined, COSTLY),
    binaryCrossEntropyWithLogits: mapping((x, _, y) => nn.binaryCrossEntropyWithLogits(x, y), undefined, SLOW),
  },
  random: {
    normal: mapping((x) => ft.normal(x.shape, { dtype: x.dtype as ft.FloatDType }), undefined, SLOW),
    dropout: mapping((x) => nn.dropout(x), undefined, COSTLY),
    categorical: { call: (x) => ft.categorical(x), most: SLOW, axes: 'last' },
  },
  gradients: {
    'gradient of max': gradientOf((x, axis) => x.max(axis)),
    'gradient of softmax': gradientOf((x, axis) => x.softmax(axis)),
    'gradient of layerNorm': { ...gradientOf((x) => nn.layerNorm(x)), axes: 'last' },
  },
};

/** The longest of the short axes, and the length of the lines that are counted. */
const SIDE = 256;

function sweepsOf(name: string, { call, expected, most, axes }: LineOp): Series[] {
  const over = (shapeOf: (n: number) => Shape, axis: number, last: number, dtype: Pooled = 'float32') => {
    const shape = shapeOf(NaN).join(', ').replace('NaN', 'n');
    return series({
      name: `${name}, ${dtype} [${shape}]${axes || axis === shapeOf(1).length - 1 ? '' : ' along axis 0'}`,
      sizes: steps(1, last),
      inputs: (n) => [random(shapeOf(n), dtype), other(shapeOf(n), dtype)],
      call: ([x, y]) => call(x, axis, y),
      expected: expected && ((at, [x, y]) => expected(lineOf(x, at, axis), at[axis], lineOf(y, at, axis))),
    });
  };
  const rows = most / SIDE;
  return [
    over((n) => [n], 0, most),
    ...(['float32', 'float16', 'bfloat16'] as const).map((dtype) => over((n) => [rows, n], 1, SIDE, dtype)),
    ...(axes ? [] : [over((n) => [rows, n], 0, SIDE), over((n) => [n, rows], 0, SIDE)]),
  ];
}

const WIDTHS = (['int16', 'float64'] as const).flatMap((dtype) => [
  series({
    name: `element-wise: maximum, ${dtype} [1024, n] with [1024, 1]`,
    sizes: steps(1, SIDE),
    inputs: (n) => [random([1024, n], dtype), other([1024, 1], dtype)],
    call: ([x, y]) => x.maximum(y),
    expected: ([row, column], [x, y]) => Math.max(element(x, row, column), element(y, row, 0)),
  }),
  series({
    name: `sorting: sort, ${dtype} [128, n]`,
    sizes: steps(1, 2 * SIDE),
    inputs: (n) => [random([128, n], dtype)],
    call: ([x]) => x.sort(),
    expected: (at, [x]) => sorted(lineOf(x, at, 1))[at[1]],
  }),
]);

export const LINES: Series[] = [
  ...Object.entries(OPS).flatMap(([family, ops]) =>
    Object.entries(ops).flatMap(([name, op]) => sweepsOf(`${family}: ${name}`, op)),
  ),
  ...WIDTHS,
];
