// The element-wise ops that have options of their own.
import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call, callInto } from '../runtime/call.js';
import type { Tensor } from './tensor.js';
import type { Operand, OutOptions } from './types.js';

/** Two values are close if `|a - b| <= atol + rtol * |b|`. */
export interface CloseOptions {
  /** The default is 1e-5. */
  rtol?: number;
  /** The default is 1e-8. */
  atol?: number;
  /** Whether NaN is close to NaN. The default is false. */
  equalNan?: boolean;
}

const CLOSE_OPTIONS = ['rtol', 'atol', 'equalNan'] as const;

const tolerances = ({ rtol = 1e-5, atol = 1e-8, equalNan = false }: CloseOptions) => [rtol, atol, equalNan] as const;

export function isclose(x: Tensor, other: Operand, options?: CloseOptions & OutOptions): Tensor<'bool'> {
  const checked = checkOptions('isclose', options, [...CLOSE_OPTIONS, 'out']);
  return callInto('isclose', checked.out, x, other, ...tolerances(checked));
}

export function allclose(x: Tensor, other: Operand, options?: CloseOptions): Tensor<'bool'> {
  return call('allclose', x, other, ...tolerances(checkOptions('allclose', options, CLOSE_OPTIONS)));
}

export function nanToNum<D extends DType>(
  x: Tensor<D>,
  options?: OutOptions & { nan?: number; posinf?: number; neginf?: number },
): Tensor<D> {
  const { nan = 0, posinf, neginf, out } = checkOptions('nanToNum', options, ['nan', 'posinf', 'neginf', 'out']);
  return callInto('nanToNum', out, x, nan, posinf, neginf);
}
