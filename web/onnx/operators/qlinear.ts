// onnxruntime's operators from 8-bit integers to 8-bit integers, other than its products.
import { where } from '../../functions/broadcast.js';
import { concat } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { countOf, range } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { malformed } from '../errors.js';
import type { Frame } from '../frame.js';
import type { Node, Operator, Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, rest, TENSOR } from '../parameters.js';
import { ACTIVATIONS, alongAxis } from './activations.js';
import { POOLING } from './pooling.js';
import { zeroLike } from './quantization.js';

/** Integers, their scale and their zero. */
const QUANTIZED = [TENSOR, TENSOR, MAYBE_TENSOR] as const;
const UNARY = [...QUANTIZED, TENSOR, MAYBE_TENSOR] as const;

const floats = (x: Tensor, scale: Tensor | undefined, zero: Tensor | undefined): Tensor =>
  call('dequantize', x, scale, zero);

const combination =
  (multiplies: boolean): Operator =>
  () =>
    kernel([...QUANTIZED, ...UNARY], (...operands) =>
      call('combineQuantized', operands.slice(0, 8) as Tensor[], multiplies),
    );

/** Gives a pooling its channels first, if the node has them last. */
function channelsFirst(node: Node): (x: Tensor, pool: (x: Tensor) => Tensor) => Tensor {
  const areLast = node.flag('channels_last');
  return (x, pool) => (areLast ? pool(x.moveaxis(-1, 1)).moveaxis(1, -1) : pool(x));
}

/** The float operator of that name, between dequantising and quantising. */
const throughFloats =
  (family: Operators, name: string): Operator =>
  (node) => {
    const run = (family[name] as Operator)(node).run as (x: Tensor, frame: Frame) => Tensor;
    const arranged = channelsFirst(node);
    return kernel(UNARY, (x, scale, zero, yScale, yZero, frame) =>
      call(
        'quantize',
        arranged(floats(x, scale, zero), (each) => run(each, frame)),
        yScale,
        yZero ?? zeroLike(x),
      ),
    );
  };

export const QLINEAR: Operators = {
  'com.microsoft.QLinearAdd': combination(false),
  'com.microsoft.QLinearMul': combination(true),
  'com.microsoft.QLinearSigmoid': throughFloats(ACTIVATIONS, 'Sigmoid'),
  'com.microsoft.QLinearLeakyRelu': throughFloats(ACTIVATIONS, 'LeakyRelu'),
  'com.microsoft.QLinearAveragePool': throughFloats(POOLING, 'AveragePool'),
  'com.microsoft.QLinearGlobalAveragePool'(node) {
    const arranged = channelsFirst(node);
    return kernel(UNARY, (given, scale, zero, yScale, yZero) =>
      arranged(given, (x) => {
        const sums = floats(x, undefined, zero).sum(range(x.ndim - 2, 2), { keepdims: true });
        const factor = scale.div(yScale.mul(countOf(x.shape.slice(2))));
        return call('quantize', sums.mul(factor.reshape([])), null, yZero ?? zeroLike(x));
      }),
    );
  },
  'com.microsoft.QLinearSoftmax'(node) {
    const softmax = alongAxis((x, axis) => x.softmax(axis), node.int('axis', -1), node.int('opset') < 13);
    return kernel(UNARY, (x, scale, zero, yScale, yZero) => {
      // onnxruntime takes the whole number of steps in 1.
      const step = yScale.reciprocal().floor().reciprocal();
      return call('quantize', softmax(floats(x, scale, zero)), step, yZero ?? zeroLike(x));
    });
  },
  'com.microsoft.QLinearWhere': () =>
    kernel(
      [TENSOR, ...QUANTIZED, ...QUANTIZED, TENSOR, TENSOR],
      (condition, x, xScale, xZero, y, yScale, yZero, scale, zero) =>
        call('quantize', where(condition, floats(x, xScale, xZero), floats(y, yScale, yZero)), scale, zero),
    ),
  'com.microsoft.QLinearConcat'(node) {
    const axis = node.int('axis');
    if (node.inputs.length % 3 !== 2) malformed('each input needs a scale and a zero point');
    return kernel([TENSOR, TENSOR, rest(TENSOR)], (scale, zero, given) => {
      const parts = range(given.length / 3).map((part): Tensor => {
        const [x, ownScale, ownZero] = given.slice(3 * part) as [Tensor, Tensor, Tensor];
        return call('quantize', floats(x, ownScale, ownZero), scale, zero);
      });
      return concat(parts, axis);
    });
  },
};
