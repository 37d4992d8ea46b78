import { where } from '../../functions/broadcast.js';
import { ones } from '../../functions/create.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Node, Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, TENSOR } from '../parameters.js';
import { dim, widened } from '../values.js';

function likelihoodOf(node: Node): (logs: Tensor, targets: Tensor, weights?: Tensor) => Tensor {
  const reduction = node.choice('reduction', ['mean', 'sum', 'none']);
  const ignored = node.has('ignore_index') ? node.int('ignore_index') : undefined;
  return (logs, targets, weights = ones([dim(logs, 1)], { dtype: logs.dtype })) => {
    const counts = ignored === undefined ? ones([], { dtype: 'bool' }) : cast(targets, 'int64').ne(ignored);
    const classes = where(counts, targets, 0);
    const scales = where(counts, widened(weights).take(classes), 0);
    const losses = where(counts, logs.takeAlongAxis(classes.expandDims(1), 1).squeeze(1).mul(scales).neg(), 0);
    return cast(
      reduction === 'none' ? losses : reduction === 'sum' ? losses.sum() : losses.sum().div(scales.sum()),
      logs.dtype,
    );
  };
}

export const LOSSES: Operators = {
  NegativeLogLikelihoodLoss: (node) => kernel([TENSOR, TENSOR, MAYBE_TENSOR], likelihoodOf(node)),
  SoftmaxCrossEntropyLoss(node) {
    const likelihood = likelihoodOf(node);
    return kernel([TENSOR, TENSOR, MAYBE_TENSOR], (scores, targets, weights) => {
      const logs = scores.logSoftmax(1);
      return [likelihood(logs, targets, weights), logs];
    });
  },
};
