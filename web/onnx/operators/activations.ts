// Activation functions, and the softmax family.
import { where } from '../../functions/broadcast.js';
import { call, callInto } from '../../runtime/call.js';
import { countOf, sameShape, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, unsupported } from '../errors.js';
import type { Node, Operator, Operators } from '../node.js';
import { kernel, MAYBE_NUMBER, MAYBE_TENSOR, TENSOR } from '../parameters.js';
import { axisOf, dim, widened } from '../values.js';
import { spare, unary } from './in-place.js';
import { dtypeCode } from '../../dtype.js';

/** A formula of several steps, which rounds a 16-bit float only at the end. */
const formula = (compute: (x: Tensor) => Tensor): ReturnType<Operator> =>
  kernel([TENSOR], (x) => cast(compute(widened(x)), x.dtype));

const withOptions = (
  name: 'elu' | 'leakyRelu' | 'hardsigmoid' | 'softplus',
  first: number,
  second?: number,
): ReturnType<Operator> => kernel([TENSOR], (x, frame) => callInto(name, spare(frame, x), x, first, second));

const swish = (x: Tensor, alpha: number): Tensor => (alpha === 1 ? call('silu', x) : x.mul(alpha).sigmoid().mul(x));

/** Past this, softplus is its input even in float64. */
const SOFTPLUS_THRESHOLD = 40;

export const geluOf = (node: Node): 'gelu' | 'geluTanh' =>
  node.choice('approximate', ['none', 'tanh']) === 'none' ? 'gelu' : 'geluTanh';

const gated = (activate: (gate: Tensor) => Tensor): ReturnType<Operator> =>
  kernel([TENSOR, TENSOR], (gate, x) => {
    checkShape(
      sameShape(gate.shape, x.shape),
      () => `shapes ${showShape(gate.shape)} and ${showShape(x.shape)} differ`,
    );
    return cast(activate(widened(gate)).mul(x), x.dtype);
  });

const biased =
  (name: 'gelu' | 'geluTanh'): Operator =>
  () =>
    kernel([TENSOR, MAYBE_TENSOR], (x, bias) => call(name, bias ? x.add(bias) : x));

type Along = (x: Tensor, axis: number) => Tensor;

/** If it is flat, as before opset 13, the axis and all after it count as one. */
export const alongAxis =
  (apply: Along, given: number, isFlat: boolean) =>
  (x: Tensor): Tensor => {
    const axis = axisOf(given, x.ndim);
    if (!isFlat || axis === x.ndim - 1) return apply(x, axis);
    return apply(x.reshape([...x.shape.slice(0, axis), countOf(x.shape.slice(axis))]), axis).reshape(x.shape);
  };

export const softmaxAxis = (node: Node): number => node.int('axis', node.version < 13 ? 1 : -1);

const overAxis =
  (apply: Along): Operator =>
  (node) =>
    kernel([TENSOR], alongAxis(apply, softmaxAxis(node), node.version < 13));

export const ACTIVATIONS: Operators = {
  Relu: unary('relu'),
  Sigmoid: unary('sigmoid'),
  HardSwish: unary('hardswish'),
  Gelu: (node) => unary(geluOf(node))(node),
  LeakyRelu: (node) => withOptions('leakyRelu', node.float('alpha', 0.01)),
  Elu: (node) => withOptions('elu', node.float('alpha', 1)),
  HardSigmoid: (node) => withOptions('hardsigmoid', node.float('alpha', 0.2), node.float('beta', 0.5)),
  Softplus: () => withOptions('softplus', 1, SOFTPLUS_THRESHOLD),
  Swish(node) {
    const alpha = node.float('alpha', 1);
    return alpha === 1 ? unary('silu')(node) : formula((x) => swish(x, alpha));
  },
  Selu(node) {
    const [alpha, gamma] = [node.float('alpha', 1.6732632), node.float('gamma', 1.050701)];
    return formula((x) => call('elu', x, alpha, undefined).mul(gamma));
  },
  Celu(node) {
    const alpha = node.float('alpha', 1);
    return formula((x) => x.relu().add(x.minimum(0).div(alpha).expm1().mul(alpha)));
  },
  Mish: () => formula((x) => call('softplus', x, 1, SOFTPLUS_THRESHOLD).tanh().mul(x)),
  Softsign: () => formula((x) => x.div(x.abs().add(1))),
  ThresholdedRelu(node) {
    const alpha = node.float('alpha', 1);
    return formula((x) => where(x.gt(alpha), x, 0));
  },
  Shrink(node) {
    const [bias, bound] = [node.float('bias', 0), node.float('lambd', 0.5)];
    return formula((given) => {
      const x = given.dtype === 'float32' ? given : given.astype('float64');
      return where(x.lt(-bound), x.add(bias), where(x.gt(bound), x.sub(bias), 0));
    });
  },
  PRelu(node) {
    if (node.version < 7) unsupported('an opset before 7');
    return kernel([TENSOR, TENSOR], (x, slope) => where(x.lt(0), x.mul(slope), x));
  },
  GeGLU(node) {
    const name = geluOf(node);
    return gated((gate) => call(name, gate));
  },
  SwiGLU(node) {
    const alpha = node.float('alpha', 1);
    return gated((gate) => swish(gate, alpha));
  },
  Dropout(node) {
    node.allow('seed');
    return kernel([TENSOR, MAYBE_NUMBER, MAYBE_NUMBER], (x, ratio, isTraining) => {
      if (isTraining && ratio !== 0) unsupported('training mode is not supported');
      // Before opset 10 the mask has the input's dtype.
      const dtype = dtypeCode('run', node.version < 10 ? x.dtype : 'bool');
      return node.wants(1) ? [x, call('full', x.shape, true, dtype)] : x;
    });
  },

  Softmax: overAxis((x, axis) => x.softmax(axis)),
  LogSoftmax: overAxis((x, axis) => x.logSoftmax(axis)),
  Hardmax: overAxis((x, axis) =>
    x.size === 0 ? x : call('oneHot', x.argmax(axis), dim(x, axis), dtypeCode('run', x.dtype)).moveaxis(-1, axis),
  ),

  'com.microsoft.Gelu': unary('gelu'),
  'com.microsoft.BiasGelu': biased('gelu'),
  'com.microsoft.FastGelu': biased('geluTanh'),
  'com.microsoft.QuickGelu'(node) {
    const alpha = node.float('alpha', 1.702);
    return formula((x) => swish(x, alpha));
  },
  'com.microsoft.BiasAdd': () => kernel([TENSOR, TENSOR, TENSOR], (x, bias, skip) => x.add(bias).add(skip)),
  'com.microsoft.BiasSplitGelu': () =>
    kernel([TENSOR, TENSOR], (x, bias) => {
      const [value, gate] = x.add(bias).split(2, -1) as [Tensor, Tensor];
      return value.mul(call('gelu', gate));
    }),
};

export const FUSED_ACTIVATIONS: Operators = { Relu6: unary('relu6'), Square: unary('square') };
