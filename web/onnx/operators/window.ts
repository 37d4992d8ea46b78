// The attributes that convolutions and poolings share.
import { sameShape, showShape } from '../../shapes.js';
import { checkShape, malformed } from '../errors.js';
import type { Node } from '../node.js';

/** One number for each spatial axis. */
export interface Window {
  readonly kernel: readonly number[];
  readonly strides: readonly number[];
  readonly dilations: readonly number[];
  readonly before: readonly number[];
  readonly after: readonly number[];
}

type WindowOf = (input: readonly number[], weight?: readonly number[]) => Window;

/** Gives the window over an input of shape [batch, channels, ...]. The kernel is a weight's, or else the attribute's. */
export function readWindow(node: Node): WindowOf {
  const padding = node.choice('auto_pad', ['NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER', '']);
  const stated = node.ints('kernel_shape', []);
  const givenStrides = node.ints('strides', []);
  const givenDilations = node.ints('dilations', []);
  const pads = node.ints('pads', []);
  const isExplicit = padding === 'NOTSET' || padding === '';
  if ([...stated, ...givenStrides, ...givenDilations].some((size) => size < 1) || pads.some((size) => size < 0))
    malformed('a kernel size, stride or dilation is not positive, or a padding is negative');

  const windowOf: WindowOf = (input, weight) => {
    const kernel = weight?.slice(2) ?? stated;
    const axes = input.length - 2;
    const fits = (list: readonly number[], length = axes): boolean => list.length === 0 || list.length === length;
    checkShape(
      axes > 0 &&
        kernel.length === axes &&
        fits(stated) &&
        fits(givenStrides) &&
        fits(givenDilations) &&
        fits(pads, 2 * axes) &&
        stated.every((size, axis) => size === kernel[axis]),
      () => `the input of shape ${showShape(input)} does not suit the kernel ${showShape(kernel)} and the attributes`,
    );
    const strides = kernel.map((_, axis) => givenStrides[axis] ?? 1);
    const dilations = kernel.map((_, axis) => givenDilations[axis] ?? 1);
    const before: number[] = [];
    const after: number[] = [];
    kernel.forEach((taps, axis) => {
      const [size, stride] = [input[axis + 2] as number, strides[axis] as number];
      const span = (taps - 1) * (dilations[axis] as number) + 1;
      const total = padding === 'VALID' ? 0 : Math.max((Math.ceil(size / stride) - 1) * stride + span - size, 0);
      const first = (padding === 'SAME_UPPER' ? Math.floor : Math.ceil)(total / 2);
      before.push(isExplicit ? (pads[axis] ?? 0) : first);
      after.push(isExplicit ? (pads[axis + axes] ?? 0) : total - first);
    });
    return { kernel, strides, dilations, before, after };
  };

  // Working it out takes as long as a small layer, and the next run's shapes are usually the same.
  let last: { input: readonly number[]; weight: readonly number[]; window: Window } | undefined;
  return (input, weight) => {
    if (!last || !sameShape(last.input, input) || !sameShape(last.weight, weight ?? []))
      last = { input, weight: weight ?? [], window: windowOf(input, weight) };
    return last.window;
  };
}

/** Those of a convolution's spatial axes. */
export const outputSizes = (
  input: readonly number[],
  { kernel, strides, dilations, before, after }: Window,
): number[] =>
  kernel.map((taps, axis) => {
    const padded = (input[axis + 2] as number) + (before[axis] as number) + (after[axis] as number);
    return Math.floor((padded - (taps - 1) * (dilations[axis] as number) - 1) / (strides[axis] as number)) + 1;
  });
