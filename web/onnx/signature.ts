// What a model declares of its inputs and outputs.
import type { DType } from '../dtype.js';
import { describe, quote } from '../errors.js';
import { DTYPE_OF, elementTypeName, type Declaration } from '../io/onnx/model.js';
import { isList } from '../options.js';
import { isHandle } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';
import { reject, showShape } from './errors.js';
import { Sequence, type Value } from './values.js';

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

/** Adds to `lacking` the types that we lack. */
export function infoOf({ name, type: declared }: Declaration, lacking: Set<string>): ValueInfo {
  let type = declared;
  const traits: { isSequence?: true; isOptional?: true } = {};
  if (type?.kind === 'optional') [type, traits.isOptional] = [type.of, true];
  if (type?.kind === 'sequence') [type, traits.isSequence] = [type.of, true];
  if (type && type.kind !== 'tensor')
    lacking.add(`values of the kind ${type.kind}${type === declared ? '' : ', nested'}`);
  const { elementType = 0, shape } = type?.kind === 'tensor' ? type : {};
  if (elementType && !DTYPE_OF[elementType]) lacking.add(`tensors of ${elementTypeName(elementType)}`);
  const sizes = shape?.map((size) => size ?? '?');
  return Object.freeze({ name, dtype: DTYPE_OF[elementType], shape: sizes && Object.freeze(sizes), ...traits });
}

const show = ({ dtype, shape }: Pick<ValueInfo, 'dtype' | 'shape'>): string =>
  `${dtype ?? 'any dtype'} ${shape ? showShape(shape.map((size) => (typeof size === 'number' ? size : quote(size).slice(1, -1)))) : 'of any shape'}`;

const isTensor = (x: unknown): x is Tensor => isHandle(x) && x instanceof Tensor;

function checkTensor(info: ValueInfo, x: unknown): Tensor {
  const refuse = (code: 'ARGUMENT' | 'DISPOSED' | 'DTYPE' | 'SHAPE', got: string, advice = ''): never =>
    reject(
      code,
      `input ${quote(info.name)} is ${got}, but the model declares ${info.isSequence ? 'an array of tensors, each ' : ''}${show(info)}${advice}`,
    );
  if (!isTensor(x)) return refuse('ARGUMENT', x === undefined ? 'missing' : describe(x));
  if (x.isDisposed) refuse('DISPOSED', 'a disposed tensor');
  const { dtype = x.dtype, shape = x.shape } = info;
  if (x.dtype !== dtype) refuse('DTYPE', show(x), '; astype() converts');
  if (shape.length !== x.ndim || shape.some((size, axis) => typeof size === 'number' && size !== x.shape[axis]))
    refuse('SHAPE', show(x));
  return x;
}

/** The caller's value, if it is what the model declares. */
export function checkInput(info: ValueInfo, given: unknown): Value {
  if (info.isOptional && (given === null || given === undefined)) return null;
  if (!info.isSequence) return checkTensor(info, given);
  if (!isList(given))
    reject('ARGUMENT', `input ${quote(info.name)} is ${describe(given)}, but the model declares an array of tensors`);
  // Exporters often declare the shape of only one of a sequence's tensors.
  return new Sequence(Array.from(given, (item) => checkTensor({ ...info, shape: undefined }, item)));
}
