// Ops that take indices.
import { dtypeCode, type DType } from '../dtype.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from './tensor.js';

export function oneHot<D extends DType>(indices: Tensor, classes: number, options?: { dtype?: D }): Tensor<D> {
  const { dtype = 'float32' } = checkOptions('oneHot', options, ['dtype']);
  return call('oneHot', indices, classes, dtypeCode('oneHot', dtype));
}
