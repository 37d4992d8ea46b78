// Matrix products.
import { where } from '../../functions/broadcast.js';
import { ones, zeros } from '../../functions/create.js';
import { einsum } from '../../functions/einsum.js';
import { concat } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { onDevice } from '../../runtime/devices.js';
import { showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape } from '../errors.js';
import type { Node, Operators } from '../node.js';
import {
  BIAS,
  followedBy,
  HOST_TENSOR,
  kernel,
  MAYBE_TENSOR,
  rest,
  TENSOR,
  TRANSPOSED_WEIGHT,
  WEIGHT,
  type Kernel,
} from '../parameters.js';
import { dim, here, narrow, widened } from '../values.js';
import { positions } from './indexing.js';
import { activationOf, contribActivation, finish } from './layer.js';

const transposedIf = (x: Tensor, isTransposed: boolean): Tensor =>
  isTransposed && x.ndim > 1 ? x.matrixTranspose() : x;
const scaled = (x: Tensor, factor: number): Tensor => (factor === 1 ? x : x.mul(factor));

/** By elimination, with the largest pivot of each column. */
function determinant(matrices: Tensor): Tensor {
  const batch = matrices.shape.slice(0, -2);
  let total: Tensor = ones(batch, { dtype: matrices.dtype });
  for (let left = matrices, size = dim(left, -1); size > 0; --size) {
    const best = left.slice('...', [0, 1]).abs().argmax(-2, { keepdims: true });
    const pivotRow = left.takeAlongAxis(best, -2);
    const pivot = pivotRow.slice('...', [0, 1]);
    total = total.mul(where(best.eq(0), pivot, pivot.neg()).reshape(batch));
    const later = positions(size).slice([1], null);
    const others = left.takeAlongAxis(where(later.eq(best), 0, later), -2);
    const factors = others.slice('...', [0, 1]).div(where(pivot.eq(0), 1, pivot));
    left = narrow(others.sub(factors.mul(pivotRow)), -1, 1);
  }
  return total;
}

function gemm(node: Node): Kernel {
  const [alpha, beta, flipsA, flipsB] = [
    node.float('alpha', 1),
    node.float('beta', 1),
    node.flag('transA'),
    node.flag('transB'),
  ];
  return kernel([TENSOR, TENSOR, MAYBE_TENSOR], (a, b, c) => {
    checkShape(b.ndim === 2, () => `B must be a matrix, got shape ${showShape(b.shape)}`);
    const sums = scaled(transposedIf(widened(a), flipsA).matmul(transposedIf(b, flipsB)), alpha);
    return cast(c && beta !== 0 ? sums.add(scaled(widened(c), beta).broadcastTo(sums.shape)) : sums, a.dtype);
  });
}

export const PRODUCTS: Operators = {
  MatMul: () => kernel([TENSOR, TENSOR], (a, b) => call('matmul', a, b)),
  Gemm: gemm,
  'com.microsoft.FusedGemm'(node) {
    const parameters = ['activation_alpha', 'activation_beta'].map((name) =>
      node.has(name) ? node.float(name) : undefined,
    );
    return followedBy(gemm(node), contribActivation(node, parameters));
  },
  Einsum(node) {
    const equation = node.string('equation');
    return kernel([TENSOR, rest(TENSOR)], (first, others) => cast(einsum(equation, first, ...others), first.dtype));
  },
  Det: () =>
    kernel([TENSOR], (x) => {
      checkShape(dim(x, -1) === dim(x, -2), () => `needs square matrices, got shape ${showShape(x.shape)}`);
      return cast(determinant(widened(x)), x.dtype);
    }),
  GroupedMatMul(node) {
    const flips = node.flag('transB');
    return kernel([TENSOR, TENSOR, HOST_TENSOR, MAYBE_TENSOR], (x, weights, given, bias) => {
      checkShape(
        x.ndim === 2 && weights.ndim === 3 && given.ndim === 2 && dim(given, 0) === dim(x, 0),
        () => 'needs [M, K], [G, K, N] and [M, S]',
      );
      const matrices = transposedIf(weights, flips);
      const groups = onDevice('run', 'cpu', () => positions(dim(weights, 0))).take(given.flatten());
      const order = here(groups.argsort());
      const rows = widened(x).take(order.floorDiv(Math.max(dim(given, 1), 1)), 0);
      let end = 0;
      const parts = Array.from(groups.bincount().toTypedArray(), (count, group) => {
        const sums = narrow(rows, 0, end, (end += count)).matmul(matrices.slice(group));
        return bias ? sums.add(bias.slice(group)) : sums;
      });
      const sorted = concat([zeros([0, dim(matrices, 2)], { dtype: rows.dtype }), ...parts]);
      return cast(sorted.take(order.argsort().reshape(given.shape), 0), x.dtype);
    });
  },
  'com.microsoft.FusedMatMul'(node) {
    const alpha = node.float('alpha', 1);
    const [left, right] = ['A', 'B'].map((name) => {
      const [movesBatch, flips] = [node.flag(`transBatch${name}`), node.flag(`trans${name}`)];
      return (x: Tensor): Tensor => transposedIf(movesBatch ? x.moveaxis(0, -2) : x, flips);
    }) as [typeof widened, typeof widened];
    return kernel([TENSOR, TENSOR], (a, b) => scaled(left(a).matmul(right(b)), alpha));
  },
};

export const FUSED_PRODUCTS: Operators = {
  /** x, a constant weight, a bias and a residual. The weight is [outputs, inputs] unless it is `transposed`. */
  Linear(node) {
    const activation = activationOf(node);
    return kernel(
      [TENSOR, node.flag('transposed') ? TRANSPOSED_WEIGHT : WEIGHT, BIAS, MAYBE_TENSOR],
      (x, weight, bias, residual) =>
        finish(
          (added, name) => call('linear', widened(x), weight, bias, added, name),
          () => [...x.shape.slice(0, -1), dim(weight, 0)],
          residual,
          activation,
        ),
    );
  },
};
