// An ONNX file as it is written, with names unresolved. The default domain is always spelled ''.
import type { DType } from '../../dtype.js';
import type { Float8Name } from '../formats/float8.js';

/** The dtype of each element type that has one, by its code. */
export const DTYPE_OF: readonly (DType | undefined)[] = [
  undefined,
  'float32',
  'uint8',
  'int8',
  'uint16',
  'int16',
  'int32',
  'int64',
  'string',
  'bool',
  'float16',
  'float64',
  'uint32',
  'uint64',
  'complex64',
  'complex128',
  'bfloat16',
];

const LACKING = 'float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2';
const FIRST_LACKING = 17;

/** The name of any element type, for messages. */
export const elementTypeName = (code: number): string =>
  DTYPE_OF[code] ?? LACKING.split(' ')[code - FIRST_LACKING] ?? `element type ${String(code)}`;

/** Whether a type's elements are 4-bit integers, which come two to a byte, the first in the low half. */
export const isNibble = (code: number): boolean => /^u?int4$/.test(elementTypeName(code));

/** The kind of an 8-bit float type. */
export const float8Of = (code: number): Float8Name | undefined =>
  /^float8(.*)/.exec(elementTypeName(code))?.[1]?.replace('e8m0', 'e8m0fnu') as Float8Name | undefined;

/** What a graph says of an input or an output. A size is a number, a symbol's name, or null if it is not given. */
export type DeclaredType =
  | { readonly kind: 'tensor'; readonly elementType: number; readonly shape?: readonly (number | string | null)[] }
  | { readonly kind: 'sequence' | 'optional'; readonly of?: DeclaredType }
  | { readonly kind: 'map' | 'sparse tensor' | 'opaque' };

export interface Declaration {
  readonly name: string;
  readonly type?: DeclaredType;
}

/** A tensor in the file. `held` is what the reader's caller made of its elements, and is absent for a type that we lack. */
export interface StoredTensor<Held> {
  readonly name: string;
  readonly elementType: number;
  readonly shape: readonly number[];
  readonly isSparse?: boolean;
  held?: Held;
}

/** An integer is a bigint only if no number holds it exactly. */
export type Attribute<Held> =
  | { readonly kind: 'float'; readonly value: number }
  | { readonly kind: 'int'; readonly value: number | bigint }
  | { readonly kind: 'string'; readonly value: string }
  | { readonly kind: 'floats'; readonly value: readonly number[] }
  | { readonly kind: 'ints'; readonly value: readonly (number | bigint)[] }
  | { readonly kind: 'strings'; readonly value: readonly string[] }
  | { readonly kind: 'tensor'; readonly value: StoredTensor<Held> }
  | { readonly kind: 'graph'; readonly value: GraphDefinition<Held> }
  | { readonly kind: 'type'; readonly value: DeclaredType | undefined }
  /** In a function's body: the caller's attribute of this name. */
  | { readonly kind: 'reference'; readonly value: string }
  /** Lists of tensors, graphs or types, which no operator here takes. */
  | { readonly kind: 'other'; readonly value?: undefined };

/** An empty name is an absent input or output. */
export interface NodeDefinition<Held> {
  readonly name: string;
  readonly op: string;
  readonly domain: string;
  readonly overload: string;
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly attributes: ReadonlyMap<string, Attribute<Held>>;
}

export interface GraphDefinition<Held> {
  readonly nodes: readonly NodeDefinition<Held>[];
  /** Sparse ones have been made dense. */
  readonly initializers: readonly StoredTensor<Held>[];
  readonly inputs: readonly Declaration[];
  readonly outputs: readonly Declaration[];
}

export interface FunctionDefinition<Held> {
  readonly name: string;
  readonly domain: string;
  readonly overload: string;
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** Every attribute that it takes, with its default if it has one. */
  readonly attributes: ReadonlyMap<string, Attribute<Held> | undefined>;
  readonly nodes: readonly NodeDefinition<Held>[];
  readonly opsets: ReadonlyMap<string, number>;
}

export interface ModelDefinition<Held> {
  /** The version of each domain. */
  readonly opsets: ReadonlyMap<string, number>;
  readonly graph: GraphDefinition<Held>;
  readonly functions: readonly FunctionDefinition<Held>[];
  /** With no prototype. */
  readonly metadata: Record<string, string>;
}
