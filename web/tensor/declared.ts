// What a model declares of its inputs and outputs, wherever it runs.
import type { DType } from '../dtype.js';
import { describe, quote, showList, TensorError } from '../errors.js';
import { isHandle } from '../runtime/handle.js';
import { showShape } from '../shapes.js';
import { Tensor } from './tensor.js';

/** An input or an output of a model. */
export interface ValueInfo {
  readonly name: string;
  /** For a sequence, that of its tensors. Undefined if the model does not say. */
  readonly dtype: DType | undefined;
  /** A size that may vary is its name, or `'?'`. Undefined if the model does not state the rank. */
  readonly shape: readonly (number | string)[] | undefined;
  /** Present if it is an array of tensors. */
  readonly isSequence?: true;
  /** Present if it may be null. */
  readonly isOptional?: true;
}

/** @internal */
export const listDeclared = (infos: readonly ValueInfo[]): string =>
  showList(
    infos.map(({ name }) => quote(name)),
    20,
  ) || 'none';

function show({ dtype, shape }: Pick<ValueInfo, 'dtype' | 'shape'>): string {
  const sizes = shape?.map((size) => (typeof size === 'number' ? size : quote(size).slice(1, -1)));
  return `${dtype ?? 'any dtype'} ${sizes ? showShape(sizes) : 'of any shape'}`;
}

/** @internal */
export const isTensor = (x: unknown): x is Tensor => isHandle(x) && x instanceof Tensor;

/** @internal The input, if it is what the model declares. `advice` follows the message for a wrong dtype. */
export function checkDeclared(info: ValueInfo, x: unknown, advice = ''): Tensor {
  const refuse = (code: 'ARGUMENT' | 'DISPOSED' | 'DTYPE' | 'SHAPE', got: string, ending = ''): never => {
    const declared = `${info.isSequence ? 'an array of tensors, each ' : ''}${show(info)}`;
    throw new TensorError(code, `input ${quote(info.name)} is ${got}, but the model declares ${declared}${ending}`);
  };
  if (!isTensor(x)) return refuse('ARGUMENT', x === undefined ? 'missing' : describe(x));
  if (x.isDisposed) refuse('DISPOSED', 'a disposed tensor');
  const { dtype = x.dtype, shape = x.shape } = info;
  if (x.dtype !== dtype) refuse('DTYPE', show(x), advice);
  if (shape.length !== x.ndim || shape.some((size, axis) => typeof size === 'number' && size !== x.shape[axis]))
    refuse('SHAPE', show(x));
  return x;
}
