// Functions that bring several operands to one shape or dtype.
import { DTYPE_NAMES, dtypeCode, type DType } from '../dtype.js';
import { call, callAs, callWithOut } from '../runtime/call.js';
import { isHandle, tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Operand, OutOptions, Promoted, Shape } from '../tensor/types.js';
import { checkTensor } from './checks.js';

/** Takes each element from `a` where the condition is other than zero, and else from `b`. */
export function where<D extends DType, O extends Operand>(
  condition: Operand,
  a: Tensor<D>,
  b: O,
  options?: OutOptions,
): Tensor<Promoted<D, O>>;
/** The same, with a scalar for `a`. */
export function where(condition: Operand, a: Operand, b: Operand, options?: OutOptions): Tensor;
export function where(condition: Operand, a: Operand, b: Operand, options?: OutOptions): Tensor {
  return callWithOut('where', options, condition, a, b);
}

/** The shape that all of these broadcast to. */
export function broadcastShapes(...shapes: Shape[]): number[] {
  return shapes.reduce<number[]>((common, shape) => call('broadcastShapes', common, shape), []);
}

/** Read-only views of the tensors, all broadcast to one shape. */
export function broadcastArrays(...tensors: Tensor[]): Tensor[] {
  for (const each of tensors) checkTensor('broadcastArrays', each);
  const shape = broadcastShapes(...tensors.map((each) => each.shape));
  return tidy(() => tensors.map((each) => each.broadcastTo(shape)));
}

/** The dtype that these dtypes, or tensors of them, promote to. */
export function resultType(...operands: (DType | Tensor)[]): DType {
  const code = tidy(() => {
    const standIn = (dtype: DType): Tensor => callAs('resultType', 'emptyOnHost', 0, dtypeCode('resultType', dtype));
    return call(
      'resultType',
      operands.map((each) => (typeof each === 'string' ? standIn(each) : isHandle(each) ? standIn(each.dtype) : each)),
    );
  });
  return DTYPE_NAMES[code] as DType;
}
