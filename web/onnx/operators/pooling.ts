// Maxima, means and norms over windows.
import { arange } from '../../functions/create.js';
import { call } from '../../runtime/call.js';
import { countOf, range, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { kernel, TENSOR, type Kernel } from '../parameters.js';
import { dim, widened } from '../values.js';
import { readWindow } from './window.js';

type Sizes = readonly number[];
type Arguments = [axes: number, x: Tensor, kernel: Sizes, strides: Sizes, Sizes, Sizes, dilations: Sizes, boolean];

/** Gives the arguments that both kinds of pooling start with. */
function readPooling(node: Node): (x: Tensor) => Arguments {
  const [windowOf, roundsUp] = [readWindow(node), node.flag('ceil_mode')];
  return (x) => {
    const { kernel: taps, strides, before, after, dilations } = windowOf(x.shape);
    return [taps.length, x, taps, strides, before, after, dilations, roundsUp];
  };
}

function readOrder(node: Node): number {
  const order = node.float('p', 2);
  return order > 0 ? order : malformed('p is not positive');
}

const overPlanes = (reduce: (x: Tensor, axes: number[]) => Tensor): Kernel =>
  kernel([TENSOR], (x) => {
    checkShape(x.ndim >= 2, () => `needs [batch, channels, ...], got shape ${showShape(x.shape)}`);
    return cast(reduce(x, range(x.ndim - 2, 2)), x.dtype);
  });

const KEEP = { keepdims: true };

export const POOLING: Operators = {
  MaxPool(node) {
    const [argumentsOf, isColumnMajor] = [readPooling(node), node.flag('storage_order')];
    return kernel([TENSOR], (x) => {
      const [maxima, places]: [Tensor, Tensor?] = call('maxPool', ...argumentsOf(x), node.wants(1));
      if (!places) return cast(maxima, x.dtype);
      const plane = x.shape.slice(2);
      const size = countOf(plane);
      const starts = arange(0, x.size, size, { dtype: 'int64' }).reshape(x.shape.map((n, axis) => (axis < 2 ? n : 1)));
      const within = isColumnMajor ? arange(size, { dtype: 'int32' }).reshape(plane.reverse()).T.take(places) : places;
      return [cast(maxima, x.dtype), starts.add(within)];
    });
  },
  AveragePool(node) {
    const [argumentsOf, countsPadding] = [readPooling(node), node.flag('count_include_pad')];
    // Where ceil_mode lets a window hang over the padding, the standard's test counts that part for a dilated window.
    // PyTorch, which has no such windows, does not count it, and its exports rely on that.
    const isDilated = node.ints('dilations', []).some((dilation) => dilation > 1);
    const divisor = countsPadding && isDilated ? countOf(node.ints('kernel_shape')) : undefined;
    return kernel([TENSOR], (x) => call('avgPool', ...argumentsOf(x), countsPadding, divisor));
  },
  LpPool(node) {
    const [argumentsOf, order] = [readPooling(node), readOrder(node)];
    return kernel([TENSOR], (x) => {
      const sums = call('avgPool', ...argumentsOf(widened(x).abs().pow(order)), false, 1);
      return cast(sums.pow(1 / order), x.dtype);
    });
  },
  GlobalAveragePool: () => overPlanes((x, axes) => x.mean(axes, KEEP)),
  GlobalMaxPool: () => overPlanes((x, axes) => x.max(axes, KEEP)),
  GlobalLpPool(node) {
    const ord = readOrder(node);
    return overPlanes((x, axes) => x.norm(axes, { ord, keepdims: true }));
  },
  LRN(node) {
    const [alpha, beta, bias] = [node.float('alpha', 1e-4), node.float('beta', 0.75), node.float('bias', 1)];
    const size = node.int('size');
    if (size < 1) malformed('size is not positive');
    const [before, after] = [Math.floor((size - 1) / 2), Math.floor(size / 2)];
    return kernel([TENSOR], (x) => {
      if (x.size === 0) return x;
      const rows = widened(x).reshape([dim(x, 0), dim(x, 1), -1]);
      const means = call('avgPool', 2, rows.square(), [size, 1], 1, [before, 0], [after, 0], 1, false, true, undefined);
      const base = means.mul(alpha).add(bias);
      // Nearly every model has this power, and two roots are far cheaper.
      const divisor = beta === 0.75 ? base.sqrt().mul(base).sqrt() : base.pow(beta);
      return cast(rows.div(divisor), x.dtype).reshape(x.shape);
    });
  },
};
