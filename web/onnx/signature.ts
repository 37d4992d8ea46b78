// From a file's declarations to `ValueInfo`, and the check of a run's inputs against them.
import { describe, quote } from '../errors.js';
import { DTYPE_OF, elementTypeName, type Declaration } from '../io/onnx/model.js';
import { isList } from '../options.js';
import { checkDeclared, type ValueInfo } from '../tensor/declared.js';
import type { Tensor } from '../tensor/tensor.js';
import { reject } from './errors.js';
import { Sequence, type Value } from './values.js';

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

const checkTensor = (info: ValueInfo, x: unknown): Tensor => checkDeclared(info, x, '; astype() converts');

/** The caller's value, if it is what the model declares. */
export function checkInput(info: ValueInfo, given: unknown): Value {
  if (info.isOptional && (given === null || given === undefined)) return null;
  if (!info.isSequence) return checkTensor(info, given);
  if (!isList(given))
    reject('ARGUMENT', `input ${quote(info.name)} is ${describe(given)}, but the model declares an array of tensors`);
  // Exporters often declare the shape of only one of a sequence's tensors.
  return new Sequence(Array.from(given, (item) => checkTensor({ ...info, shape: undefined }, item)));
}
