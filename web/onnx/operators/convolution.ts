import { call } from '../../runtime/call.js';
import { concat } from '../../functions/join.js';
import { zeros } from '../../functions/create.js';
import { cast } from '../../tensor/composed.js';
import { checkShape, malformed, unsupported } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { BIAS, followedBy, kernel, MAYBE_TENSOR, TENSOR, WEIGHT, type Kernel } from '../parameters.js';
import { dim, narrow, widened } from '../values.js';
import { activationOf, contribActivation, finish, inputFor, type Activation } from './layer.js';
import { outputSizes, readWindow } from './window.js';

export const convolutionOver = (axes: number): 'conv1d' | 'conv2d' | 'conv3d' =>
  (['conv1d', 'conv2d', 'conv3d'] as const)[axes - 1] ?? unsupported(`a convolution over ${String(axes)} axes`);

/** x, the weight, a bias and a residual. */
function convolution(node: Node, activation?: Activation): Kernel {
  const [windowOf, groups] = [readWindow(node), node.int('group', 1)];
  return kernel([TENSOR, WEIGHT, BIAS, MAYBE_TENSOR], (given, weight, bias, residual) => {
    const window = windowOf(given.shape, weight.shape);
    const { kernel: taps, strides, dilations, before, after } = window;
    const [op, x] = [convolutionOver(taps.length), inputFor(given, weight)];
    return finish(
      (added, name) => call(op, x, weight, bias, added, name, strides, before, after, dilations, groups, undefined),
      () => [dim(x, 0), dim(weight, 0), ...outputSizes(x.shape, window)],
      residual,
      activation,
    );
  });
}

export const CONVOLUTION: Operators = {
  Conv: (node) => (node.inputs[3] ? unsupported('input 4') : convolution(node)),
  'com.microsoft.FusedConv': (node) =>
    followedBy(convolution(node), contribActivation(node, node.floats('activation_params', []))),
  CausalConvWithState(node) {
    const dilation = node.int('dilation', 1);
    const activation = node.choice('activation', ['none', 'silu', 'swish']) === 'none' ? undefined : 'silu';
    if (dilation < 1) malformed('dilation is not positive');
    return kernel([TENSOR, TENSOR, MAYBE_TENSOR, MAYBE_TENSOR], (x, weight, bias, past) => {
      const [channels, history] = [dim(x, 1), (dim(weight, 2) - 1) * dilation];
      checkShape(!past || dim(past, 2) === history, () => `the state must hold ${String(history)} steps`);
      const all = concat([past ?? zeros([dim(x, 0), channels, history], { dtype: x.dtype }), x], 2);
      const sums =
        x.size === 0
          ? x
          : call(
              'conv1d',
              widened(all),
              weight,
              bias,
              undefined,
              activation,
              1,
              0,
              0,
              history ? dilation : 1,
              channels,
              undefined,
            );
      return [cast(sums, x.dtype), narrow(all, 2, dim(x, 2))];
    });
  },
};

export const FUSED_CONVOLUTION: Operators = {
  Convolve: (node) => convolution(node, activationOf(node)),
};
