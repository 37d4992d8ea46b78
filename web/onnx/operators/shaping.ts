// Operators that arrange elements. Most give views.
import { concat } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { countOf, range, showShape } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed, reject } from '../errors.js';
import type { Node, Operator, Operators } from '../node.js';
import { HOST_TENSOR, kernel, MAYBE_NUMBERS, NUMBERS, optional, rest, SHAPED, TENSOR, VALUE } from '../parameters.js';
import { axisOf, dim, narrow, Sizes } from '../values.js';

const identity: Operator = () => kernel([VALUE], (value) => value);

export function reshapeOf(node: Node): (x: Tensor, shape: readonly number[]) => Tensor {
  const copiesZeros = !node.flag('allowzero');
  return (x, shape) =>
    call('reshape', x, copiesZeros && shape.includes(0) ? shape.map((size, axis) => size || dim(x, axis)) : shape);
}

/** Views of these lengths, which must add up. */
export function splitInto(x: Tensor, lengths: readonly number[], axis: number): Tensor[] {
  let end = 0;
  const parts = lengths.map((length) => narrow(x, axis, end, (end += length)));
  checkShape(
    end === dim(x, axis) && lengths.every((length) => length >= 0),
    () => `cannot split axis ${String(axis)} of shape ${showShape(x.shape)} into ${showShape(lengths)}`,
  );
  return parts;
}

/** An axis of `size` elements, cut by the operator's rules: [start, end, step], as NumPy would take them. */
function sliceBounds(size: number, start: number, end: number, step: number): [number, number | undefined, number] {
  if (step === 0) reject('ARGUMENT', 'a step is zero');
  const clamp = (index: number, lowest: number, highest: number): number =>
    Math.max(Math.min(index < 0 ? index + size : index, highest), lowest);
  const stride = Math.sign(step) * Math.min(Math.abs(step), size + 1);
  if (step > 0) return [clamp(start, 0, size), clamp(end, 0, size), stride];
  const last = clamp(end, -1, size - 1);
  return [clamp(start, 0, size - 1), last < 0 ? undefined : last, stride];
}

function padded(x: Tensor, widths: number[][], mode: 'constant' | 'reflect' | 'edge' | 'wrap', value?: Tensor): Tensor {
  const crop = (given: Tensor): Tensor =>
    widths.reduce((kept, [before = 0, after = 0], axis) => {
      if (before >= 0 && after >= 0) return kept;
      const [start, end] = [Math.max(-before, 0), dim(kept, axis) + Math.min(after, 0)];
      checkShape(start <= end, () => `the pads remove more than shape ${showShape(x.shape)} has`);
      return narrow(kept, axis, start, end);
    }, given);
  if (widths.every((pair) => pair.every((width) => width <= 0))) return crop(x);
  const added = widths.map((pair) => pair.map((width) => Math.max(width, 0)));
  // A constant can be cropped too. The other modes repeat only what is kept.
  if (mode === 'constant') return crop(call('pad', x, added, mode, value?.size ? value.item() : undefined));
  return call('pad', crop(x), added, mode, undefined);
}

function blocks(node: Node): [size: number, isColumnRowDepth: boolean] {
  const size = node.int('blocksize');
  return size > 0 ? [size, node.choice('mode', ['DCR', 'CRD']) === 'CRD'] : malformed('blocksize is not positive');
}

function imageShape(x: Tensor): readonly [number, number, number, number] {
  checkShape(x.ndim === 4, () => `needs [batch, channels, height, width], got shape ${showShape(x.shape)}`);
  return x.shape as never;
}

export const SHAPING: Operators = {
  Identity: identity,
  Constant: identity,
  Shape(node) {
    const [start, end] = [node.int('start', 0), node.int('end', Number.MAX_SAFE_INTEGER)];
    return kernel(
      [SHAPED],
      ({ shape }) => new Sizes(start === 0 && end >= shape.length ? shape : shape.slice(start, end)),
    );
  },
  Size: () => kernel([SHAPED], ({ shape }) => new Sizes([countOf(shape)], true)),
  Reshape: (node) => kernel([TENSOR, NUMBERS], reshapeOf(node)),
  Flatten(node) {
    const given = node.int('axis', 1);
    return kernel([TENSOR], (x) => {
      const axis = given === x.ndim ? given : axisOf(given, x.ndim);
      return x.reshape([countOf(x.shape.slice(0, axis)), countOf(x.shape.slice(axis))]);
    });
  },
  Transpose(node) {
    const order = node.has('perm') ? node.ints('perm') : undefined;
    return kernel([TENSOR], (x) => call('transpose', x, order));
  },
  Squeeze: () => kernel([TENSOR, MAYBE_NUMBERS], (x, axes) => call('squeeze', x, axes?.length ? axes : undefined)),
  Unsqueeze: () => kernel([TENSOR, NUMBERS], (x, axes) => call('expandDims', x, axes)),
  Expand: () =>
    kernel([TENSOR, NUMBERS], (x, shape) => call('broadcastTo', x, call('broadcastShapes', x.shape, shape))),
  Tile: () =>
    kernel([TENSOR, NUMBERS], (x, repeats) => {
      checkShape(repeats.length === x.ndim, () => `repeats ${showShape(repeats)} do not suit ${showShape(x.shape)}`);
      return call('tile', x, repeats);
    }),
  Concat(node) {
    const axis = node.int('axis');
    const mayBeCache = node.inputs.length === 2;
    return kernel([TENSOR, rest(TENSOR)], (first, others, { caches }) => {
      const grown = mayBeCache && node.outputs[0]?.isOutput && caches?.append(first, others[0] as Tensor, axis);
      if (grown) return grown;
      // PyTorch and onnxruntime skip an empty input, whatever its shape.
      const parts = [first, ...others].filter((part) => !part.shape.includes(0));
      return parts.length === 1 ? parts : concat(parts.length > 0 ? parts : [first, ...others], axis);
    });
  },
  Split(node) {
    const axis = node.int('axis', 0);
    const count = node.outputs.length;
    if (node.int('num_outputs', count) !== count) malformed('num_outputs is not the number of outputs');
    return kernel([TENSOR, MAYBE_NUMBERS], (x, given) => {
      const size = dim(x, axis);
      const share = Math.ceil(size / count);
      const last = node.version < 18 ? share : size - share * (count - 1);
      const lengths = given?.length ? given : range(count).map((index) => (index < count - 1 ? share : last));
      checkShape(lengths.length === count, () => `there are ${String(count)} outputs for ${showShape(lengths)}`);
      return splitInto(x, lengths, axis);
    });
  },
  Slice: () =>
    kernel([TENSOR, NUMBERS, NUMBERS, MAYBE_NUMBERS, MAYBE_NUMBERS], (x, starts, ends, axes, steps) => {
      checkShape(
        [ends, axes, steps].every((list) => !list || list.length === starts.length),
        () => 'starts, ends, axes and steps differ in length',
      );
      const items = x.shape.map((): (number | undefined)[] => [0, undefined, 1]);
      starts.forEach((start, index) => {
        const axis = axisOf(axes?.[index] ?? index, x.ndim);
        items[axis] = sliceBounds(dim(x, axis), start, ends[index] as number, steps?.[index] ?? 1);
      });
      return call('slice', x, items);
    }),
  Pad(node) {
    const mode = node.choice('mode', ['constant', 'reflect', 'edge', 'wrap']);
    return kernel([TENSOR, NUMBERS, optional(HOST_TENSOR), MAYBE_NUMBERS], (x, pads, value, axes = range(x.ndim)) => {
      checkShape(pads.length === 2 * axes.length, () => `pads ${showShape(pads)} do not suit ${showShape(x.shape)}`);
      const widths = x.shape.map(() => [0, 0]);
      axes.forEach((axis, index) => {
        widths[axisOf(axis, x.ndim)] = [pads[index] as number, pads[index + axes.length] as number];
      });
      return padded(x, widths, mode, value);
    });
  },
  CenterCropPad(node) {
    const given = node.has('axes') ? node.ints('axes') : undefined;
    return kernel([TENSOR, NUMBERS], (x, sizes) => {
      const axes = given ?? range(x.ndim);
      checkShape(sizes.length === axes.length, () => `sizes ${showShape(sizes)} do not suit the axes`);
      const widths = x.shape.map(() => [0, 0]);
      axes.forEach((axis, index) => {
        const change = (sizes[index] as number) - dim(x, axis);
        widths[axisOf(axis, x.ndim)] = [Math.trunc(change / 2), change - Math.trunc(change / 2)];
      });
      return padded(x, widths, 'constant');
    });
  },
  DepthToSpace(node) {
    const [size, isCrd] = blocks(node);
    return kernel([TENSOR], (x) => {
      const [batch, channels, height, width] = imageShape(x);
      const depth = Math.floor(channels / size ** 2);
      return x
        .reshape([batch, ...(isCrd ? [depth, size, size] : [size, size, depth]), height, width])
        .transpose(isCrd ? [0, 1, 4, 2, 5, 3] : [0, 3, 4, 1, 5, 2])
        .reshape([batch, depth, height * size, width * size]);
    });
  },
  SpaceToDepth(node) {
    const [size, isCrd] = blocks(node);
    return kernel([TENSOR], (x) => {
      const [batch, channels, height, width] = imageShape(x);
      const [rows, columns] = [Math.floor(height / size), Math.floor(width / size)];
      return x
        .reshape([batch, channels, rows, size, columns, size])
        .transpose(isCrd ? [0, 1, 3, 5, 2, 4] : [0, 3, 5, 1, 2, 4])
        .reshape([batch, channels * size ** 2, rows, columns]);
    });
  },
};
