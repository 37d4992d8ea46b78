// Matrix and tensor products.
import type { DType } from '../dtype.js';
import { fail } from '../errors.js';
import { checkOptions, isList } from '../options.js';
import { call, callAs } from '../runtime/call.js';
import { operandFor, runAs } from './composed.js';
import type { Tensor } from './tensor.js';
import type { Axes, Operand } from './types.js';

export function tensordot<D extends DType>(x: Tensor, other: Operand, axes: number | readonly [Axes, Axes]): Tensor<D> {
  if (!isList(axes)) return callAs('tensordot', 'tensordotEnds', x, other, axes);
  const count: number = axes.length;
  if (count !== 2) fail('ARGUMENT', 'tensordot', 'axes must be a number, or a pair with axes for each tensor');
  return call('tensordot', x, other, ...axes);
}

export function kron<D extends DType>(x: Tensor, other: Operand): Tensor<D> {
  return runAs('kron', () => {
    const y = operandFor('kron', other, x);
    const pairs = (x.ndim > y.ndim ? x : y).shape.map(
      (_, axis, { length }) => [x, y].map((each) => each.shape.at(axis - length) ?? 1) as [number, number],
    );
    const blocks = x.reshape(pairs.flatMap(([size]) => [size, 1]));
    return blocks.mul(y.reshape(pairs.flatMap(([, size]) => [1, size]))).reshape(pairs.map(([a, b]) => a * b));
  });
}

export function trace<D extends DType>(
  x: Tensor,
  offset: number,
  options?: { axis1?: number; axis2?: number },
): Tensor<D> {
  const { axis1 = 0, axis2 = 1 } = checkOptions('trace', options, ['axis1', 'axis2']);
  return call('trace', x, offset, axis1, axis2);
}
