// Operators that work along axes.
import { isFloat, type DType } from '../../dtype.js';
import { iinfo } from '../../dtype-queries.js';
import { arange, full, fullLike, zeros } from '../../functions/create.js';
import { concat } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { range } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape } from '../errors.js';
import type { Operator, Operators } from '../node.js';
import { kernel, MAYBE_NUMBERS, NUMBER, ON_HOST, TENSOR } from '../parameters.js';
import { axisOf, dim, narrow, widened } from '../values.js';

type Reduce = (x: Tensor, axes: readonly number[], keeps: boolean) => Tensor;

const reduction =
  (reduce: Reduce): Operator =>
  (node) => {
    const keeps = node.flag('keepdims', true);
    const isNoneByDefault = node.flag('noop_with_empty_axes');
    return kernel([TENSOR, MAYBE_NUMBERS], (x, given = []) => {
      const axes = given.length > 0 || isNoneByDefault ? given : range(x.ndim);
      return cast(reduce(x, [...new Set(axes.map((axis) => axisOf(axis, x.ndim)))], keeps), x.dtype);
    });
  };

const sum: Reduce = (x, axes, keeps) => call('sum', x, axes, keeps);
const asFloat = (x: Tensor): Tensor => (isFloat(x.dtype) ? widened(x) : x.astype('float64'));

function bound(dtype: DType, side: 'min' | 'max'): number | bigint | boolean {
  if (dtype === 'bool') return side === 'max';
  return isFloat(dtype) ? (side === 'max' ? Infinity : -Infinity) : iinfo(dtype as 'int64')[side];
}

/** The extreme of no elements is the dtype's other end. */
const extreme = (name: 'min' | 'max'): Operator =>
  reduction((x, axes, keeps) =>
    x.size > 0
      ? call(name, x, axes, keeps)
      : full(sum(x, axes, keeps).shape, bound(x.dtype, name === 'max' ? 'min' : 'max'), { dtype: x.dtype }),
  );

const position =
  (name: 'argmin' | 'argmax'): Operator =>
  (node) => {
    const [axis, keeps, isLast] = [node.int('axis', 0), node.flag('keepdims', true), node.flag('select_last_index')];
    return kernel([TENSOR], (x) => {
      const found = call(name, isLast ? x.flip(axis) : x, axis, keeps).astype('int64');
      return isLast ? found.neg().add(dim(x, axis) - 1) : found;
    });
  };

const running =
  (name: 'cumsum' | 'cumprod', identity: number): Operator =>
  (node) => {
    const [isExclusive, isReversed] = [node.flag('exclusive'), node.flag('reverse')];
    return kernel([TENSOR, NUMBER], (given, axis) => {
      let x = isReversed ? given.flip(axis) : given;
      if (isExclusive) x = concat([fullLike(narrow(x, axis, 0, 1), identity), narrow(x, axis, 0, -1)], axis);
      const totals = cast(call(name, x, axis), x.dtype);
      return isReversed ? totals.flip(axis) : totals;
    });
  };

/** Numbers the slices along the first axis in their sorted order, with one number for equal slices. */
function rankSlices(x: Tensor): Tensor {
  const count = dim(x, 0);
  let ranks: Tensor = zeros([count], { dtype: 'int64' });
  for (const column of count > 0 ? x.reshape([count, -1]).unstack(1) : []) {
    const both = ranks.mul(count).add(column.uniqueInverse().inverseIndices);
    ranks = both.uniqueInverse().inverseIndices.astype('int64');
  }
  return ranks;
}

export const REDUCTIONS: Operators = {
  ReduceSum: reduction(sum),
  ReduceMean: reduction((x, axes, keeps) => call('mean', isFloat(x.dtype) ? x : asFloat(x), axes, keeps)),
  ReduceProd: reduction((x, axes, keeps) => call('prod', x, axes, keeps)),
  ReduceMax: extreme('max'),
  ReduceMin: extreme('min'),
  ReduceL1: reduction((x, axes, keeps) => sum(x.abs(), axes, keeps)),
  ReduceL2: reduction((x, axes, keeps) => call('norm', asFloat(x), axes, keeps, 2)),
  ReduceSumSquare: reduction((x, axes, keeps) => sum(widened(x).square(), axes, keeps)),
  ReduceLogSum: reduction((x, axes, keeps) => sum(asFloat(x), axes, keeps).log()),
  ReduceLogSumExp: reduction((x, axes, keeps) => call('logsumexp', asFloat(x), axes, keeps)),
  ArgMax: position('argmax'),
  ArgMin: position('argmin'),
  CumSum: running('cumsum', 0),
  CumProd: running('cumprod', 1),
  LogCumSumExp(node) {
    const axis = node.int('axis', 0);
    return kernel([TENSOR], (x) => {
      let sums = widened(x);
      // Each round doubles the run that an element has summed.
      for (let run = 1; run < dim(x, axis); run *= 2) {
        const later = narrow(sums, axis, run).logaddexp(narrow(sums, axis, 0, -run));
        sums = concat([narrow(sums, axis, 0, run), later], axis);
      }
      return cast(sums, x.dtype);
    });
  },
  TopK(node) {
    const [axis, largest] = [node.int('axis', -1), node.flag('largest', true)];
    node.allow('sorted');
    return kernel([TENSOR, NUMBER], (x, count) => {
      checkShape(count >= 0 && count <= dim(x, axis), () => `cannot take ${String(count)} of ${String(dim(x, axis))}`);
      const { values, indices } = x.topk(count, axis, { largest });
      return [values, indices.astype('int64')];
    });
  },
  Unique(node) {
    const isSorted = node.flag('sorted', true);
    const axis = node.has('axis') ? node.int('axis') : undefined;
    return kernel(
      [TENSOR],
      (x) => {
        const keys = axis === undefined ? x.flatten() : rankSlices(x.moveaxis(axis, 0));
        const { indices, inverseIndices, counts } = keys.uniqueAll();
        const order = isSorted ? arange(indices.size) : indices.argsort();
        const firsts = indices.take(order.astype('int32'));
        const others = [firsts, order.argsort().take(inverseIndices), counts.take(order.astype('int32'))];
        return [x.take(firsts, axis), ...others.map((each) => each.astype('int64'))];
      },
      ON_HOST,
    );
  },
};
