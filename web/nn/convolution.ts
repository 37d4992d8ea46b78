import type { DType } from '../dtype.js';
import { checkChoice, checkOptions } from '../options.js';
import { callAs } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Weighted } from '../tensor/types.js';
import type { FusedOptions } from './linear.js';
import type { PackedWeight } from './pack.js';
import { type Padding, sidesOf } from './padding.js';

/** Options of the convolutions. A size is one number for every axis, or one for each. */
export interface ConvOptions extends FusedOptions {
  /** The default is 1. */
  stride?: number | readonly number[];
  /** Zeros on each side, or `[before, after]` for each axis. The default is 0, or `'valid'`; `'same'` keeps the input's size. */
  padding?: Padding | 'same' | 'valid';
  /** The distance between the kernel's taps. The default is 1. */
  dilation?: number | readonly number[];
  /** The channels and the outputs are split into this many separate convolutions. The default is 1. */
  groups?: number;
}

/** Options of the transposed convolutions. */
export interface ConvTransposeOptions extends ConvOptions {
  /** Entries cut from each side of the result. The default is 0. */
  padding?: Padding;
  /** Entries added at the end of each axis of the result. The default is 0. */
  outputPadding?: number | readonly number[];
}

type Op = 'conv1d' | 'conv2d' | 'conv3d';
type Weight<W extends DType = DType> = Tensor<W> | PackedWeight;
type Operands = [x: Tensor, weight: Weight, bias: Tensor | null | undefined];

const OPTIONS = ['stride', 'padding', 'dilation', 'groups', 'activation', 'residual'] as const;

function convolve<D extends DType>(
  label: string,
  op: Op,
  operands: Operands,
  options: ConvOptions,
  outputPadding?: ConvTransposeOptions['outputPadding'],
): Tensor<D> {
  const { stride = 1, dilation = 1, groups = 1, activation, residual } = options;
  const padding = options.padding ?? 0;
  if (typeof padding === 'string') checkChoice(label, 'padding', padding, ['same', 'valid']);
  const [before, after] = padding === 'same' ? [] : sidesOf(label, padding === 'valid' ? 0 : padding);
  return callAs(label, op, ...operands, residual, activation, stride, before, after, dilation, groups, outputPadding);
}

function convolveTransposed<D extends DType>(
  label: string,
  op: Op,
  operands: Operands,
  options?: ConvTransposeOptions,
): Tensor<D> {
  const checked = checkOptions(label, options, [...OPTIONS, 'outputPadding']);
  return convolve(label, op, operands, checked, checked.outputPadding ?? 0);
}

/** Convolves `[batch, in, length]` with a weight of shape `[out, in / groups, size]`. The batch axis may be left out. */
export function conv1d<D extends DType, W extends DType = DType>(
  x: Tensor<D>,
  weight: Weight<W>,
  bias?: Tensor | null,
  options?: ConvOptions,
): Tensor<Weighted<D, W>> {
  return convolve('conv1d', 'conv1d', [x, weight, bias], checkOptions('conv1d', options, OPTIONS));
}

/** Convolves `[batch, in, height, width]` with a weight of shape `[out, in / groups, rows, columns]`. The batch axis may be left out. */
export function conv2d<D extends DType, W extends DType = DType>(
  x: Tensor<D>,
  weight: Weight<W>,
  bias?: Tensor | null,
  options?: ConvOptions,
): Tensor<Weighted<D, W>> {
  return convolve('conv2d', 'conv2d', [x, weight, bias], checkOptions('conv2d', options, OPTIONS));
}

/** Convolves `[batch, in, depth, height, width]` with a weight of shape `[out, in / groups, planes, rows, columns]`. The batch axis may be left out. */
export function conv3d<D extends DType, W extends DType = DType>(
  x: Tensor<D>,
  weight: Weight<W>,
  bias?: Tensor | null,
  options?: ConvOptions,
): Tensor<Weighted<D, W>> {
  return convolve('conv3d', 'conv3d', [x, weight, bias], checkOptions('conv3d', options, OPTIONS));
}

/** The transpose of {@link conv1d}, with a weight of shape `[in, out / groups, size]`. */
export function convTranspose1d<D extends DType, W extends DType = DType>(
  x: Tensor<D>,
  weight: Weight<W>,
  bias?: Tensor | null,
  options?: ConvTransposeOptions,
): Tensor<Weighted<D, W>> {
  return convolveTransposed('convTranspose1d', 'conv1d', [x, weight, bias], options);
}

/** The transpose of {@link conv2d}, with a weight of shape `[in, out / groups, rows, columns]`. */
export function convTranspose2d<D extends DType, W extends DType = DType>(
  x: Tensor<D>,
  weight: Weight<W>,
  bias?: Tensor | null,
  options?: ConvTransposeOptions,
): Tensor<Weighted<D, W>> {
  return convolveTransposed('convTranspose2d', 'conv2d', [x, weight, bias], options);
}

/** The transpose of {@link conv3d}, with a weight of shape `[in, out / groups, planes, rows, columns]`. */
export function convTranspose3d<D extends DType, W extends DType = DType>(
  x: Tensor<D>,
  weight: Weight<W>,
  bias?: Tensor | null,
  options?: ConvTransposeOptions,
): Tensor<Weighted<D, W>> {
  return convolveTransposed('convTranspose3d', 'conv3d', [x, weight, bias], options);
}
