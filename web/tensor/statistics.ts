// Weighted means, covariances and correlations. They work in the widest dtype, and round once.
import { isComplex, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { checkFlag, checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { sameShape, showShape } from '../shapes.js';
import { cast, floatOf, operandFor, peerOfMean, promoted, provided, runBeside, sizeAlong, widest } from './composed.js';
import type { Tensor } from './tensor.js';
import type { Axes, Operand } from './types.js';

/** The options of `average`. */
export interface AverageOptions<Weights extends Operand = Operand> {
  /** In the tensor's shape, or in that of the axes that are averaged. Their sum must not be zero. */
  weights?: Weights;
  /** Whether the reduced axes stay, with size 1. The default is false. */
  keepdims?: boolean;
}

/** The options of `cov`. */
export interface CovarianceOptions {
  /** Whether each row is a variable and each column an observation, as by default, or the other way round. */
  rowvar?: boolean;
  /** What to subtract from the count before dividing by it: 1 by default, where that of `var` is 0. */
  correction?: number;
  /** How many times each observation counts. */
  fweights?: Operand;
  /** How much each observation matters, beside the others. */
  aweights?: Operand;
}

const divisorOf = (op: string, sum: Tensor): Tensor => provided(op, sum, sum.ne(0), 'the weights sum to zero');

export function average<D extends DType>(x: Tensor, axis?: Axes | null, options?: AverageOptions): Tensor<D> {
  const op = 'average';
  const { weights, keepdims = false } = checkOptions(op, options, ['weights', 'keepdims']);
  return runBeside(op, [x], () => {
    if (weights === undefined) return x.mean(axis, { keepdims });
    const peer = peerOfMean(x);
    let w = widest(op, weights);
    if (!sameShape(w.shape, x.shape)) {
      const axes = [axis ?? []].flat();
      if (!axes.every(Number.isInteger))
        fail('ARGUMENT', op, `axis must be an integer or a list of them, got ${describe(axis)}`);
      const sizes = axes.map((each) => sizeAlong(x, each));
      if (w.ndim === 0 || !sameShape(w.shape, sizes)) {
        fail(
          'SHAPE',
          op,
          `weights of shape ${showShape(w.shape)} fit neither ${showShape(x.shape)} nor the given axes of it`,
        );
      }
      w = w.reshape(x.shape.map((_, place) => w.shape[place] ?? 1)).moveaxis([...axes.keys()], axes);
    }
    const total = divisorOf(op, w.sum(axis, { keepdims }));
    return cast(x.mul(w).sum(axis, { keepdims }).div(total), promoted(peer, operandFor(op, weights, peer)));
  });
}

function covariances(op: string, x: Tensor, options: CovarianceOptions): Tensor {
  const { rowvar = true, correction = 1, fweights, aweights } = options;
  checkFlag(op, 'rowvar', rowvar);
  if (typeof correction !== 'number') fail('ARGUMENT', op, 'correction must be a number');
  if (x.ndim > 2) fail('SHAPE', op, `needs a vector or a matrix, got shape ${showShape(x.shape)}`);
  const rows = widest(op, x.ndim < 2 ? x.reshape([1, x.size]) : rowvar ? x : x.T);
  const count = sizeAlong(rows, 1);
  const [counts, shares] = [fweights, aweights].map((given) => {
    if (given === undefined) return widest(op, 1).broadcastTo(count);
    const w = widest(op, given);
    if (!sameShape(w.shape, [count])) {
      fail('SHAPE', op, `needs a weight for each of ${String(count)} observations, got shape ${showShape(w.shape)}`);
    }
    const checked = provided(op, w, w.ge(0), 'weights must be at least 0');
    return given === fweights ? provided(op, checked, w.eq(w.floor()), 'fweights must be whole numbers') : checked;
  }) as [Tensor, Tensor];
  const w = counts.mul(shares);
  const total = count > 0 ? divisorOf(op, w.sum()) : w.sum();
  const centre = (values: Tensor): Tensor => values.sub(values.matmul(w).div(total).expandDims(1));
  // The second pass takes away the rounding error of a large mean.
  const centred = centre(centre(rows));
  const freedom = total.sub(w.dot(shares).div(total).mul(correction)).maximum(0);
  return centred.mul(w).matmul(centred.conj().T).div(freedom);
}

export function cov<D extends DType>(x: Tensor, options?: CovarianceOptions): Tensor<D> {
  const checked = checkOptions('cov', options, ['rowvar', 'correction', 'fweights', 'aweights']);
  return runBeside('cov', [x], () => cast(covariances('cov', x, checked), floatOf(x.dtype)).squeeze());
}

export function corrcoef<D extends DType>(x: Tensor, options?: Pick<CovarianceOptions, 'rowvar'>): Tensor<D> {
  const op = 'corrcoef';
  const checked = checkOptions(op, options, ['rowvar']);
  return runBeside(op, [x], () => {
    const matrix = covariances(op, x, checked);
    const deviations = matrix.diagonal().real().sqrt();
    const ratios = matrix.div(deviations.outer(deviations));
    // Rounding can take one just past 1.
    const clipped = isComplex(x.dtype) ? call('_fromPairs', call('_asPairs', ratios).clip(-1, 1)) : ratios.clip(-1, 1);
    return cast(clipped, floatOf(x.dtype)).squeeze();
  });
}
