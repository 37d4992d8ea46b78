// The protocol's names for things, and the JSON in which it describes a model.
import { DTYPE_NAMES, isComplex, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { isList, isPlainObject } from '../options.js';
import type { ValueInfo } from '../tensor/declared.js';

export const BINARY_EXTENSION = 'binary_tensor_data';
/** Where tensors follow the JSON as bytes, this header has the JSON's length. */
export const JSON_LENGTH_HEADER = 'inference-header-content-length';

const IRREGULAR: Partial<Record<DType, string>> = { bfloat16: 'BF16', string: 'BYTES' };

/** Undefined for the dtypes that the protocol lacks. */
export const datatypeOf = (dtype: DType): string | undefined =>
  isComplex(dtype) ? undefined : (IRREGULAR[dtype] ?? dtype.replace('float', 'fp').toUpperCase());

export const dtypeOf = (datatype: unknown): DType | undefined =>
  typeof datatype === 'string' ? DTYPE_NAMES.find((dtype) => datatypeOf(dtype) === datatype) : undefined;

/** An object's fields. Servers write null for one that they leave out. */
export const fieldsOf = (value: unknown): Record<string, unknown> => (isPlainObject(value) ? value : {});

export type Named = Record<string, unknown> & { name: string };

/** A list of inputs or outputs, in which each has a name of its own. */
export function namedList(label: string, key: string, list: unknown): readonly Named[] {
  if (!isList(list)) fail('FORMAT', label, `"${key}" must be a list, got ${describe(list)}`);
  const names = new Set<unknown>();
  for (const entry of list) {
    const { name } = fieldsOf(entry);
    if (typeof name !== 'string') fail('FORMAT', label, `each of "${key}" needs a name, got ${describe(name)}`);
    if (names.has(name)) fail('FORMAT', label, `"${key}" has the name ${describe(name)} twice`);
    names.add(name);
  }
  return list as Named[];
}

/** Both protocols have -1 for a size that may vary. */
export const sizesOf = (shape: ValueInfo['shape']): number[] | undefined =>
  shape?.map((size) => (typeof size === 'number' ? size : -1));

/** What a model does not declare is left out, since the protocol has no word for it. */
export const describeTensors = (infos: readonly ValueInfo[]): object[] =>
  infos.map(({ name, dtype, shape }) => ({ name, datatype: dtype && datatypeOf(dtype), shape: sizesOf(shape) }));

export function infosOf(label: string, key: string, list: unknown): readonly ValueInfo[] {
  const infos = namedList(label, key, list ?? []).map(({ name, datatype, shape }) => {
    const sizes = isList(shape) ? shape.map((size) => (typeof size === 'number' && size >= 0 ? size : '?')) : undefined;
    return Object.freeze({ name, dtype: dtypeOf(datatype), shape: sizes && Object.freeze(sizes) });
  });
  return Object.freeze(infos);
}
