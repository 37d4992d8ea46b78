// The transposes of convolution, pooling and unfolding, which spread each input over a window.
import { isFloat } from '../../dtype.js';
import { arange, full, zeros } from '../../functions/create.js';
import { pack, type PackedWeight } from '../../nn/pack.js';
import { call } from '../../runtime/call.js';
import { countOf, range, sameShape, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed } from '../errors.js';
import type { Operators } from '../node.js';
import { BIAS, kernel, MAYBE_NUMBERS, NUMBERS, parameter, TENSOR } from '../parameters.js';
import { dim, toTensor, widened } from '../values.js';
import { convolutionOver } from './convolution.js';
import { inputFor } from './layer.js';
import { readWindow, type Window } from './window.js';

const INT32 = { dtype: 'int32' } as const;

/** One spatial axis of a window. */
type Axis = Record<keyof Window, number> & { size: number; span: number };

const axesOf = (window: Window, sizes: readonly number[]): Axis[] =>
  sizes.map((size, index) => {
    const [kernel, strides, dilations, before, after] = (
      [window.kernel, window.strides, window.dilations, window.before, window.after] as const
    ).map((list) => list[index]) as [number, number, number, number, number];
    return { kernel, strides, dilations, before, after, size, span: (kernel - 1) * dilations + 1 };
  });

/** How far the windows of all the inputs reach, with their padding. */
const reachOf = ({ size, strides, span }: Axis): number => (size - 1) * strides + span;

const crop = (x: Tensor, ranges: (readonly [number, number])[]): Tensor => x.slice('...', ...ranges);

/**
 * If the strides divide the kernel, the outputs at each remainder are an ordinary convolution of the input. All of
 * them together are then one, whose weight can be packed once.
 */
function packPhases(weight: Tensor, given: readonly number[]): PackedWeight | undefined {
  const [inputs = 0, outputs = 0, ...taps] = weight.shape;
  const strides = taps.map((_, axis) => given[axis] ?? 1);
  const steps = taps.map((count, axis) => count / (strides[axis] as number));
  if (!isFloat(weight.dtype) || weight.size === 0 || taps.length > 3 || !steps.every(Number.isInteger)) return;
  const stepAxes = taps.map((_, axis) => 2 + 2 * axis);
  return pack(
    weight
      .reshape([inputs, outputs, ...steps.flatMap((count, axis) => [count, strides[axis] as number])])
      .flip(stepAxes)
      .transpose([1, ...stepAxes.map((axis) => axis + 1), 0, ...stepAxes])
      .reshape([-1, inputs, ...steps]),
  );
}

function convolvePhases(x: Tensor, phases: PackedWeight, bias: Tensor | undefined, axes: Axis[]): Tensor {
  const parts = axes.map((axis) => {
    const { kernel: taps, strides, before, size } = axis;
    const end = reachOf(axis) - axis.after;
    const skipped = Math.min(Math.floor(before / strides), taps / strides - 1);
    return {
      before: taps / strides - 1 - skipped,
      after: Math.max(Math.ceil(end / strides) - size, 0),
      kept: [before - skipped * strides, end - skipped * strides] as const,
    };
  });
  const strides = axes.map((axis) => axis.strides);
  const [before, after] = [parts.map((part) => part.before), parts.map((part) => part.after)];
  const biases = bias?.repeat(countOf(strides));
  const op = convolutionOver(axes.length);
  const sums = call(op, inputFor(x, phases), phases, biases, undefined, undefined, 1, before, after, 1, 1, undefined);
  const [leading, sizes] = [[dim(x, 0), dim(sums, 1) / countOf(strides)], sums.shape.slice(2)];
  const woven = sums
    .reshape([...leading, ...strides, ...sizes])
    .transpose([0, 1, ...range(axes.length, 2).flatMap((axis) => [axis + axes.length, axis])])
    .reshape([...leading, ...sizes.map((size, axis) => size * (strides[axis] as number))]);
  return crop(
    woven,
    parts.map((part) => part.kept),
  );
}

export const SPREADING: Operators = {
  ConvTranspose(node) {
    const [windowOf, groups] = [readWindow(node), node.int('group', 1)];
    const [extras, stated] = [node.ints('output_padding', []), node.ints('output_shape', [])];
    const [padding, strides] = [node.string('auto_pad', ''), node.ints('strides', [])];
    const isPlain = groups === 1 && node.ints('dilations', []).every((dilation) => dilation === 1);
    if (extras.some((extra) => extra < 0)) malformed('output_padding is negative');
    const filters = parameter((value, isConstant) => {
      const given = toTensor(value);
      const weight = (isConstant && isPlain && given.ndim > 2 && packPhases(given, strides)) || given;
      return { shape: given.shape, weight };
    });
    return kernel([TENSOR, filters, BIAS], (x, { shape, weight }, bias) => {
      const window = windowOf(x.shape, shape);
      const axes = axesOf(window, x.shape.slice(2));
      const sizes = stated.length === x.ndim ? stated.slice(2) : stated;
      const suits = (list: readonly number[]): boolean => list.length === 0 || list.length === axes.length;
      // From here on, a negative padding after an axis lengthens the result.
      axes.forEach((axis, index) => {
        const extra = extras[index] ?? 0;
        const wanted = sizes[index] ?? (padding.startsWith('SAME') ? axis.size * axis.strides : undefined);
        if (wanted === undefined) {
          axis.after -= extra;
        } else {
          const total = Math.max(reachOf(axis) + extra - wanted, 0);
          axis.before = (padding === 'SAME_UPPER' ? Math.floor : Math.ceil)(total / 2);
          axis.after = reachOf(axis) - axis.before - wanted;
        }
        checkShape(
          suits(sizes) && suits(extras) && axis.size > 0 && reachOf(axis) > axis.before + axis.after,
          () => `the input of shape ${showShape(x.shape)} does not suit the padding or the output's shape`,
        );
      });
      if (!(weight instanceof Tensor)) return convolvePhases(x, weight, bias, axes);
      const before = axes.map((axis) => axis.before);
      const [cut, added] = [1, -1].map((sign) => axes.map((axis) => Math.max(sign * axis.after, 0)));
      const op = convolutionOver(axes.length);
      const { strides: steps, dilations } = window;
      return call(op, x, weight, bias, undefined, undefined, steps, before, cut, dilations, groups, added);
    });
  },
  MaxUnpool(node) {
    const windowOf = readWindow(node);
    return kernel([TENSOR, TENSOR, MAYBE_NUMBERS], (x, places, stated) => {
      const sizes = axesOf(windowOf(x.shape), x.shape.slice(2)).map((axis) => reachOf(axis) - axis.before - axis.after);
      checkShape(sameShape(places.shape, x.shape), () => `the indices must have shape ${showShape(x.shape)}`);
      // Gathering, unlike writing in place, passes gradients. A place that no index names reads the padding.
      const sources = full(stated ?? [...x.shape.slice(0, 2), ...sizes], x.size, INT32);
      return x
        .flatten()
        .pad([0, 1])
        .take(sources.put(places.flatten(), arange(x.size, INT32)));
    });
  },
  Col2Im(node) {
    const windowOf = readWindow(node);
    return kernel([TENSOR, NUMBERS, NUMBERS], (x, image, block) => {
      const axes = axesOf(windowOf([0, 0, ...image], [0, 0, ...block]), image).map((axis) => {
        const padded = axis.size + axis.before + axis.after;
        return { ...axis, padded, windows: Math.floor((padded - axis.span) / axis.strides) + 1 };
      });
      const [taps, windows] = [countOf(block), countOf(axes.map((axis) => axis.windows))];
      checkShape(
        x.ndim === 3 &&
          axes.every((axis) => axis.size > 0 && axis.kernel > 0 && axis.windows > 0) &&
          dim(x, 1) % taps === 0 &&
          dim(x, 2) === windows,
        () => `shape ${showShape(x.shape)} is not the blocks ${showShape(block)} of an image ${showShape(image)}`,
      );
      const leading = [dim(x, 0), dim(x, 1) / taps];
      const padded = axes.map((axis) => axis.padded);
      const terms = widened(x).reshape([...leading, taps, windows]);
      const canvas = zeros([...leading, countOf(padded)], { dtype: terms.dtype });
      // [taps, windows] of each term's place.
      let places: Tensor = zeros([1, 1], INT32);
      for (const axis of axes) {
        const starts = arange(axis.windows, INT32).mul(axis.strides);
        const own = arange(axis.kernel, INT32).mul(axis.dilations).reshape([-1, 1, 1]).add(starts);
        places = own.add(places.mul(axis.padded).expandDims([1, 3])).reshape([dim(places, 0) * axis.kernel, -1]);
      }
      const sums = canvas.indexAdd(places, terms, 2).reshape([...leading, ...padded]);
      const kept = axes.map(({ before, size }) => [before, before + size] as const);
      return cast(crop(sums, kept), x.dtype);
    });
  },
};
