// Questions about dtypes, as the Python Array API standard asks them.
import {
  dtypeCode,
  realDType,
  type ComplexDType,
  type DType,
  type DTypeInfo,
  type FloatDType,
  type IntegerDType,
} from './dtype.js';
import { fail } from './errors.js';
import { DTYPES } from './generated/constants.js';
import { checkChoice } from './options.js';

/** What {@link finfo} tells. */
export interface FloatInfo {
  readonly bits: number;
  /** The distance from 1 to the next value above it. */
  readonly eps: number;
  readonly max: number;
  readonly min: number;
  /** The smallest positive value that has full precision. */
  readonly smallestNormal: number;
}

/** What {@link iinfo} tells. */
export interface IntegerInfo<Value extends number | bigint = number | bigint> {
  readonly bits: number;
  readonly max: Value;
  readonly min: Value;
}

const FRACTION_BITS = { float16: 10, bfloat16: 7, float32: 23, float64: 52 };

const KINDS = {
  'signed integer': ['int'],
  'unsigned integer': ['uint'],
  integral: ['int', 'uint'],
  'real floating': ['float'],
  'complex floating': ['complex'],
  numeric: ['int', 'uint', 'float', 'complex'],
};

/** A dtype, or the name of a group of them. */
export type DTypeKind = DType | keyof typeof KINDS;

function infoOf(op: string, dtype: DType | undefined): DTypeInfo {
  if (dtype === undefined) fail('DTYPE', op, 'needs a dtype');
  dtypeCode(op, dtype);
  return DTYPES[dtype];
}

/** The limits of a float dtype, or of the parts of a complex one. */
export function finfo(dtype: FloatDType | ComplexDType): FloatInfo {
  dtype = realDType(dtype);
  const { kind, bytes } = infoOf('finfo', dtype);
  if (kind !== 'float') fail('DTYPE', 'finfo', `needs a float dtype, got ${dtype}`);
  const bits = 8 * bytes;
  const eps = 2 ** -FRACTION_BITS[dtype];
  const largestExponent = 2 ** (bits - FRACTION_BITS[dtype] - 2) - 1;
  const max = (2 - eps) * 2 ** largestExponent;
  return { bits, eps, max, min: -max, smallestNormal: 2 ** (1 - largestExponent) };
}

/** The limits of an integer dtype. Those of 64 bits are bigints. */
export function iinfo<D extends IntegerDType>(dtype: D): IntegerInfo<D extends 'int64' | 'uint64' ? bigint : number>;
export function iinfo(dtype: IntegerDType): IntegerInfo {
  const { kind, bytes } = infoOf('iinfo', dtype);
  if (kind !== 'int' && kind !== 'uint') fail('DTYPE', 'iinfo', `needs an integer dtype, got ${dtype}`);
  const bits = 8 * bytes;
  const end = 1n << BigInt(kind === 'int' ? bits - 1 : bits);
  const asElement = bits === 64 ? BigInt : Number;
  return { bits, max: asElement(end - 1n), min: asElement(kind === 'int' ? -end : 0n) };
}

/** Whether a dtype is the given one or belongs to the given group, or does so for any in a list. */
export function isdtype(dtype: DType, kind: DTypeKind | readonly DTypeKind[]): boolean {
  const own = infoOf('isdtype', dtype).kind;
  const kinds = [kind].flat();
  for (const each of kinds) checkChoice('isdtype', 'kind', each, Object.keys({ ...KINDS, ...DTYPES }));
  return kinds.some((each) => each === dtype || (each in KINDS && KINDS[each as keyof typeof KINDS].includes(own)));
}

/** The bits that hold an exact integer's magnitude. */
function precision(dtype: DType): number {
  const { kind, bytes } = DTYPES[dtype];
  if (kind === 'float') return FRACTION_BITS[dtype as FloatDType] + 1;
  return kind === 'bool' ? 1 : 8 * bytes - (kind === 'int' ? 1 : 0);
}

/** Whether `to` holds every value of `from` exactly. */
export function canCast(from: DType, to: DType): boolean {
  const [source, target] = [infoOf('canCast', from), infoOf('canCast', to)];
  if (from === to) return true;
  if (target.kind === 'complex') return canCast(realDType(from), realDType(to));
  const order = ['bool', 'uint', 'int', 'float'];
  const isKindWider = order.includes(source.kind) && order.indexOf(source.kind) <= order.indexOf(target.kind);
  // Of two floats of one size, each has more precision or more range than the other.
  const hasRange = source.kind !== 'float' || source.bytes < target.bytes;
  return isKindWider && hasRange && precision(from) <= precision(to);
}
