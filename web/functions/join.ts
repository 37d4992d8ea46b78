// Tensors made from several others.
import type { DType } from '../dtype.js';
import { checkChoice, checkOptions, isPlainObject, refuseOptions } from '../options.js';
import { call } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Operand } from '../tensor/types.js';

/** Joins tensors along an axis that they have, in the dtype that all promote to. A null axis flattens them first. */
export function concat<D extends DType>(tensors: readonly Tensor<D>[], axis?: number | null): Tensor<D>;
/** The same, for tensors of several dtypes. */
export function concat(tensors: readonly Tensor[], axis?: number | null): Tensor;
export function concat(tensors: readonly Tensor[], axis: number | null = 0, options?: unknown): Tensor {
  refuseOptions('concat', options);
  return call('concat', tensors, axis);
}

/** Joins tensors of one shape along a new axis, in the dtype that all promote to. */
export function stack<D extends DType>(tensors: readonly Tensor<D>[], axis?: number): Tensor<D>;
/** The same, for scalars or tensors of several dtypes. */
export function stack(tensors: readonly Operand[], axis?: number): Tensor;
export function stack(tensors: readonly Operand[], axis = 0, options?: unknown): Tensor {
  refuseOptions('stack', options);
  return call('stack', tensors, axis);
}

/** Options of {@link meshgrid}. */
export interface MeshgridOptions {
  /** With `ij`, vector n runs along axis n. `xy`, the default, swaps the first two axes, as a plot does. */
  indexing?: 'xy' | 'ij';
}

/** For each vector, the grid of its coordinate at every combination of all the vectors' values. */
export function meshgrid<D extends DType>(...args: Tensor<D>[] | [...Tensor<D>[], MeshgridOptions]): Tensor<D>[] {
  const options = isPlainObject(args.at(-1)) ? (args.pop() as MeshgridOptions) : undefined;
  const { indexing = 'xy' } = checkOptions('meshgrid', options, ['indexing']);
  checkChoice('meshgrid', 'indexing', indexing, ['xy', 'ij']);
  return call('meshgrid', args as Tensor<D>[], indexing === 'xy');
}
