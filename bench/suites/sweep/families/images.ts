// Convolution, pooling, resizing and the norms over channels.
import type * as ft from 'flattensor';
import * as nn from 'flattensor/nn';

import { other, type Pooled, random } from '../inputs.js';
import { convolved } from '../references.js';
import { type Series, series, steps, sweepsOver } from '../series.js';

/** Channels, height, width, outputs, and the kernel's height and width. */
const LAYERS = [
  ['n', 24, 24, 32, 3, 3],
  [32, 24, 24, 'n', 3, 3],
  [32, 'n', 'n', 32, 3, 3],
  [32, 32, 'n', 32, 3, 3],
  ['n', 7, 7, 'n', 3, 3],
  [64, 'n', 'n', 64, 1, 1],
  [64, 32, 32, 'n', 1, 1],
] as const;

const WEIGHTS: Record<string, (weight: ft.Tensor) => ft.Tensor | nn.PackedWeight> = {
  plain: (weight) => weight,
  packed: (weight) => nn.pack(weight),
  int8: (weight) => nn.pack(weight, { dtype: 'int8' }),
};

const layers = Object.entries(WEIGHTS).flatMap(([kind, prepare]) =>
  sweepsOver(`convolution: conv2d, ${kind}, channels, image, outputs and kernel`, LAYERS, 72, {
    inputs: ([channels, height, width, outputs, ...kernel]) => [
      random([1, channels, height, width]),
      prepare(other([outputs, channels, ...kernel])),
    ],
    call: ([x, weight]) => nn.conv2d(x, weight, null, { padding: 'same' }),
  }),
);

const CONVOLUTIONS = [nn.conv1d, nn.conv2d, nn.conv3d];
const MAX_POOLS = [nn.maxPool1d, nn.maxPool2d, nn.maxPool3d] as ((
  ...args: Parameters<typeof nn.avgPool1d>
) => unknown)[];
const AVERAGE_POOLS = [nn.avgPool1d, nn.avgPool2d, nn.avgPool3d];
/** Inputs of one, two and three axes, with about as many elements. */
const SHAPES = [
  [1, 8, 16_384],
  [1, 4, 192, 192],
  [1, 2, 48, 48, 48],
];

const VIEWS: Record<string, (shape: number[]) => ft.Tensor> = {
  float32: random,
  float16: (shape) => random(shape, 'float16'),
  'channels last': ([batch, channels, ...rest]) => random([batch, ...rest, channels]).moveaxis(-1, 1),
};

function windowsOver(shape: number[]): Series[] {
  const axes = shape.length - 2;
  const weightOf = (taps: number, dtype: Pooled = 'float32') =>
    other([8, shape[1], ...Array<number>(axes).fill(taps)], dtype);
  const label = (family: string, op: string, rest: string) =>
    `${family}: ${op}${String(axes)}d, ${rest} [${shape.join(', ')}]`;
  const pools = Object.entries({ maxPool: MAX_POOLS[axes - 1], avgPool: AVERAGE_POOLS[axes - 1] });
  // With only a few outputs along an axis, a step of the stride could halve their number.
  const strides = { sizes: steps(1, [64, 32, 9][axes - 1]), power: -axes };
  const kernels = { sizes: steps(1, [64, 12, 5][axes - 1]), power: axes };
  return [
    ...Object.entries(VIEWS).flatMap(([view, make]) =>
      [1, 3].flatMap((taps) => [
        series({
          name: label('convolution', 'conv', `kernel ${String(taps)}, stride n, ${view}`),
          ...strides,
          inputs: () => [make(shape), weightOf(taps, view === 'float16' ? view : undefined)],
          call: ([x, weight], stride) => CONVOLUTIONS[axes - 1](x, weight, null, { stride }),
          expected: (at, [x, weight], stride) => convolved(at, x, weight, stride),
        }),
        ...pools.map(([op, pool]) =>
          series({
            name: label('pooling', op, `kernel ${String(taps)}, stride n, ${view}`),
            ...strides,
            inputs: () => [make(shape)],
            call: ([x], stride) => pool(x, taps, { stride }),
          }),
        ),
      ]),
    ),
    series({
      name: label('convolution', 'conv', 'kernel n,'),
      ...kernels,
      inputs: (n) => [random(shape), weightOf(n)],
      call: ([x, weight]) => CONVOLUTIONS[axes - 1](x, weight),
      expected: (at, [x, weight]) => convolved(at, x, weight),
    }),
    series({
      name: label('convolution', 'conv', 'kernel and stride n,'),
      ...strides,
      inputs: (n) => [random(shape), weightOf(n)],
      call: ([x, weight], stride) => CONVOLUTIONS[axes - 1](x, weight, null, { stride }),
      expected: (at, [x, weight], stride) => convolved(at, x, weight, stride),
    }),
    ...pools.flatMap(([op, pool]) => [
      series({
        name: label('pooling', op, 'kernel n, stride 1,'),
        ...kernels,
        inputs: () => [random(shape)],
        call: ([x], n) => pool(x, n, { stride: 1 }),
      }),
      series({
        name: label('pooling', op, 'kernel and stride n,'),
        ...strides,
        inputs: () => [random(shape)],
        call: ([x], n) => pool(x, n),
      }),
    ]),
  ];
}

/** Channels, height and width. */
const IMAGES = [
  ['n', 32, 32],
  [16, 'n', 'n'],
  [16, 128, 'n'],
] as const;

const ON_IMAGES: Record<string, (x: ft.Tensor) => unknown> = {
  'pooling: maxPool2d': (x) => nn.maxPool2d(x, 3, { stride: 2, padding: 1 }),
  'pooling: maxPool2d at stride 1': (x) => nn.maxPool2d(x, 3, { stride: 1, padding: 1 }),
  'pooling: avgPool2d': (x) => nn.avgPool2d(x, 3, { stride: 2, padding: 1 }),
  'pooling: adaptiveAvgPool2d': (x) => nn.adaptiveAvgPool2d(x, 7),
  'resizing: nearest': (x) => nn.interpolate(x, { scaleFactor: 2 }),
  'resizing: bilinear': (x) => nn.interpolate(x, { scaleFactor: 2, mode: 'bilinear' }),
  'norms: groupNorm': (x) => nn.groupNorm(x, 1),
  'norms: batchNorm': (x) => nn.batchNorm(x, null, null, null, null, { training: true }),
};

export const IMAGE_SERIES: Series[] = [
  ...layers,
  ...Object.entries({ maxPool1d: MAX_POOLS[0], avgPool1d: AVERAGE_POOLS[0] }).flatMap(([op, pool]) =>
    sweepsOver(`pooling: ${op}, kernel 3, stride 1,`, [[8, 'n']], 40_000, {
      inputs: (shape) => [random(shape)],
      call: ([x]) => pool(x, 3, { stride: 1, padding: 1 }),
    }),
  ),
  series({
    name: 'convolution: conv2d at stride 2, float32 [1, 16, n, n], past the caches',
    sizes: steps(128, 520),
    inputs: (n) => [random([1, 16, n, n]), other([16, 16, 3, 3])],
    call: ([x, weight]) => nn.conv2d(x, weight, null, { stride: 2, padding: 1 }),
  }),
  ...[1, 3].map((taps) =>
    series({
      name: `convolution: depthwise conv2d, kernel ${String(taps)}, stride n, [1, 16, 128, 128]`,
      sizes: steps(1, 24),
      power: -2,
      inputs: () => [random([1, 16, 128, 128]), other([16, 1, taps, taps])],
      call: ([x, weight], stride) => nn.conv2d(x, weight, null, { stride, groups: 16 }),
    }),
  ),
  ...SHAPES.flatMap(windowsOver),
  ...sweepsOver('convolution: depthwise conv2d,', [...IMAGES, [4, 'n', 'n']], 240, {
    inputs: (shape) => [random([1, ...shape]), other([shape[0], 1, 3, 3])],
    call: ([x, weight], [groups]) => nn.conv2d(x, weight, null, { padding: 1, groups }),
  }),
  ...sweepsOver('convolution: conv2d in 16 groups, channels and outputs of each', [['n', 'n']], 12, {
    inputs: ([channels, outputs]) => [random([1, 16 * channels, 24, 24]), other([16 * outputs, channels, 3, 3])],
    call: ([x, weight]) => nn.conv2d(x, weight, null, { padding: 1, groups: 16 }),
  }),
  ...sweepsOver(
    'convolution: conv2d, dilation and stride',
    [
      ['n', 1],
      ['n', 8],
    ],
    24,
    {
      inputs: () => [random([1, 8, 96, 96]), other([8, 8, 3, 3])],
      call: ([x, weight], [dilation, stride]) => nn.conv2d(x, weight, null, { dilation, stride, padding: dilation }),
    },
  ),
  ...sweepsOver(
    'convolution: convTranspose2d, outputs, kernel and stride',
    [
      ['n', 4, 2],
      [8, 'n', 2],
      [8, 'n', 'n'],
    ],
    16,
    {
      inputs: ([outputs, taps]) => [random([1, 16, 24, 24]), other([16, outputs, taps, taps])],
      call: ([x, weight], [, , stride]) => nn.convTranspose2d(x, weight, null, { stride }),
    },
  ).map((each) => ({ ...each, power: 2 })),
  ...Object.entries(ON_IMAGES).flatMap(([name, call]) =>
    (['float32', 'float16'] as const).flatMap((dtype) =>
      sweepsOver(`${name}, two images of ${dtype}`, dtype === 'float32' ? IMAGES : IMAGES.slice(2), 80, {
        inputs: (shape) => [random([2, ...shape], dtype)],
        call: ([x]) => call(x),
      }),
    ),
  ),
  ...(['nearest', 'bilinear', 'bicubic', 'area'] as const).map((mode) =>
    series({
      name: `resizing: ${mode}, [1, 3, 128, 128] to n by n`,
      sizes: steps(1, 300),
      power: 2,
      inputs: () => [random([1, 3, 128, 128])],
      call: ([x], size) => nn.interpolate(x, { size, mode, antialias: mode === 'bicubic' }),
    }),
  ),
  ...sweepsOver(
    'resizing: gridSample, channels and points',
    [
      ['n', 32, 32],
      [4, 'n', 'n'],
    ],
    100,
    {
      inputs: ([channels, ...points]) => [random([1, channels, 32, 32]), other([1, ...points, 2])],
      call: ([x, grid]) => nn.gridSample(x, grid),
    },
  ),
];
