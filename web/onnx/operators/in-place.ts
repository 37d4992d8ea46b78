// Element-wise ops that write over an operand that nothing will read again.
import { call, callInto, type OpLike, type OpWithOut } from '../../runtime/call.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Frame } from '../frame.js';
import type { Operator } from '../node.js';
import { kernel, TENSOR } from '../parameters.js';

/** @internal */
export type UnaryName = OpLike<[Tensor], Tensor> & OpWithOut;
/** @internal */
export type BinaryName = OpLike<[Tensor, Tensor], Tensor> & OpWithOut;

/** Where to put a result that has the dtype of its operands, if they are floats. */
export const spare = (frame: Frame, x: Tensor, other?: Tensor): Tensor | undefined =>
  frame.isSpare(x) && call('canOverwrite', x, other) ? x : undefined;

/** @internal */
export const combine = (name: BinaryName, a: Tensor, b: Tensor, frame: Frame): Tensor =>
  callInto(name, spare(frame, a, b) ?? spare(frame, b, a), a, b);

/** @internal */
export const unary =
  (name: UnaryName): Operator =>
  () =>
    kernel([TENSOR], (x, frame) => callInto(name, spare(frame, x), x));

/** @internal */
export const binary =
  (name: BinaryName): Operator =>
  () =>
    kernel([TENSOR, TENSOR], (a, b, frame) => combine(name, a, b, frame));
