// Between floats and integers: value = scale * (integer - zero).
import type { DType } from '../../dtype.js';
import { zeros } from '../../functions/create.js';
import { call } from '../../runtime/call.js';
import { sameShape, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed } from '../errors.js';
import type { Node, Operator, Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, TENSOR } from '../parameters.js';
import { along, axisOf, dim, narrow, widened } from '../values.js';

export const isSingle = (values: Tensor | undefined): boolean => !values || values.size === 1;

export const zeroLike = ({ dtype }: { dtype: DType }): Tensor => zeros([], { dtype });

/** An attribute that names a dtype, or that is 0 for none. */
const givenDtype = (node: Node, name: string): DType | undefined => (node.int(name, 0) ? node.dtype(name) : undefined);

/** Makes a scale or a zero broadcast to x. */
function spreader(node: Node): (values: Tensor, x: Tensor) => Tensor {
  const [axis, block] = [node.int('axis', 1), node.int('block_size', 0)];
  if (block < 0) malformed('block_size is negative');
  return (values, x) => {
    if (values.size === 1 && !block) return values.reshape([]);
    const at = axisOf(x.ndim === 1 && axis === 1 ? 0 : axis, x.ndim);
    const size = dim(x, at);
    const wanted = block ? x.shape.map((each, index) => (index === at ? Math.ceil(size / block) : each)) : [size];
    checkShape(
      sameShape(values.shape, wanted),
      () => `needs a scale and a zero point of shape ${showShape(wanted)}, got ${showShape(values.shape)}`,
    );
    return block ? narrow(values.repeat(Math.min(block, size), at), at, 0, size) : along(values, at, x.ndim);
  };
}

const quantizeLinear: Operator = (node) => {
  const [spread, dtype, precision] = [spreader(node), givenDtype(node, 'output_dtype'), givenDtype(node, 'precision')];
  // It applies only to 8-bit floats.
  node.allow('saturate');
  return kernel([TENSOR, TENSOR, MAYBE_TENSOR], (x, scale, zero) => {
    if (zero && dtype && zero.dtype !== dtype) malformed('output_dtype is not the type of the zero point');
    const origin = (): Tensor => zeroLike(zero ?? { dtype: dtype ?? 'uint8' });
    if (scale.size === 1 && isSingle(zero) && !precision) return call('quantize', x, scale, zero ?? origin());
    const working = precision ?? 'float32';
    const rounded = widened(cast(x, working).div(cast(spread(scale, x), working))).round();
    return call('quantize', zero ? rounded.add(spread(zero, x)) : rounded, undefined, origin());
  });
};

const dequantizeLinear: Operator = (node) => {
  const [spread, dtype] = [spreader(node), givenDtype(node, 'output_dtype')];
  return kernel(
    [TENSOR, TENSOR, MAYBE_TENSOR],
    (x, scale, zero) => {
      const isUniform = scale.size === 1 && isSingle(zero);
      const values: Tensor = isUniform ? call('dequantize', x, scale, zero) : call('dequantize', x, null, null);
      if (!isUniform) {
        if (zero) values.sub(spread(zero, x), { out: values });
        values.mul(spread(scale, x), { out: values });
      }
      return cast(values, dtype ?? scale.dtype);
    },
    // The floats would take four times the memory, and hide the integers from the rewrites.
    { staysUnfolded: true },
  );
};

export const QUANTIZATION: Operators = {
  QuantizeLinear: quantizeLinear,
  DequantizeLinear: dequantizeLinear,
  DynamicQuantizeLinear: () => kernel([TENSOR], (x) => call('quantizeDynamically', x)),
  'com.microsoft.QuantizeLinear': quantizeLinear,
  'com.microsoft.DequantizeLinear': dequantizeLinear,
};
