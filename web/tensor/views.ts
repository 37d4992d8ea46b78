// Ops that share their input's storage.
import type { DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call, callAs } from '../runtime/call.js';
import type { Tensor } from './tensor.js';

export function diagonal<D extends DType>(
  x: Tensor<D>,
  offset: number,
  options?: { axis1?: number; axis2?: number },
): Tensor<D> {
  const { axis1 = 0, axis2 = 1 } = checkOptions('diagonal', options, ['axis1', 'axis2']);
  return call('diagonal', x, offset, axis1, axis2);
}

export function split<D extends DType>(x: Tensor<D>, sections: number | readonly number[], axis: number): Tensor<D>[] {
  return typeof sections === 'object'
    ? callAs('split', 'splitAt', x, sections, axis)
    : call('split', x, sections, axis);
}
