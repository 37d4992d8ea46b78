// NumPy's spellings of the type of one value, such as '<f4', 'd' and 'float32'.
import { DTYPE_NAMES, type DType } from '../../dtype.js';
import { DTYPES } from '../../generated/constants.js';

export interface Scalar {
  /** NumPy's letter for the family: one of biufc for numbers, S and U for strings, M and m for times, V or O. */
  readonly kind: string;
  readonly bytes: number;
  readonly isBigEndian: boolean;
}

/** Each kind and size, with its letters and its names. C's long and pointers have 64 bits, as on Linux. */
const SPELLINGS: readonly (readonly [code: string, letters: string, ...names: string[]])[] = [
  ['b1', '?', 'bool', 'bool_'],
  ['i1', 'b', 'int8', 'byte'],
  ['i2', 'h', 'int16', 'short'],
  ['i4', 'i', 'int32', 'intc'],
  ['i8', 'lqnp', 'int64', 'int', 'int_', 'intp', 'long', 'longlong'],
  ['u1', 'B', 'uint8', 'ubyte'],
  ['u2', 'H', 'uint16', 'ushort'],
  ['u4', 'I', 'uint32', 'uintc'],
  ['u8', 'LQNP', 'uint64', 'uint', 'uintp', 'ulong', 'ulonglong'],
  ['f2', 'e', 'float16', 'half'],
  ['f4', 'f', 'float32', 'single'],
  ['f8', 'd', 'float64', 'float', 'double'],
  ['f12', '', 'float96'],
  ['f16', 'g', 'float128', 'longdouble'],
  ['c8', 'F', 'complex64', 'csingle'],
  ['c16', 'D', 'complex128', 'complex', 'cdouble'],
  ['c24', '', 'complex192'],
  ['c32', 'G', 'complex256', 'clongdouble'],
  ['S0', 'S', 'a', 'bytes', 'bytes_'],
  ['S1', 'c'],
  ['U0', 'U', 'str', 'str_', 'unicode'],
  ['V0', 'V', 'void'],
  ['M8', 'M'],
  ['m8', 'm'],
  ['O4', ''],
  // Strings of any length, T, are pickled as objects are.
  ['O8', 'OT', 'object', 'object_'],
];
/** A control character stands for the type that has its number in NumPy's C API. */
const LETTERS_BY_NUMBER = '?bBhHiIlLqQfdgFDGOSUVMme';
const TIME = /^(?:M8|m8|datetime64|timedelta64)(?:\[\d*(?:[YMWDhm]|[muμnpfa]?s|generic)(?:\/\d+)?\])?$/;

const WHY_UNREADABLE: Partial<Record<string, string>> = {
  O: 'an object array, whose data is a pickle',
  c: 'a complex long double array; save it as complex128',
  M: 'a datetime array; save it as int64',
  m: 'a timedelta array; save it as int64',
  f: 'a long double (extended-precision) array; save it as float64',
  V: 'an array of opaque (void) elements, which is how NumPy saves bfloat16; save it as float32, or with safetensors',
};

/** NumPy's letter and size for a numeric dtype, such as f4. */
export const typeCodeOf = (dtype: DType): string => `${DTYPES[dtype].kind.charAt(0)}${String(DTYPES[dtype].bytes)}`;

/** The bytes that each unit of a kind's size stands for. */
export const unitBytesOf = (kind: string): number => (kind === 'U' ? 4 : 1);

/** The kind and size that a spelling means, once its byte order is taken off. A name can have none. */
function codeOf(spelling: string, hasOrder: boolean): string | undefined {
  if (TIME.test(spelling)) return /^[Md]/.test(spelling) ? 'M8' : 'm8';
  const [, kind, digits] = /^([a-zA-Z])\s*\+?(\d+)$/.exec(spelling) ?? [];
  if (kind && digits) {
    const code = (kind === 'a' ? 'S' : kind) + String(Number(digits));
    return 'aSUV'.includes(kind) || SPELLINGS.some(([known]) => known === code) ? code : undefined;
  }
  const letter = spelling.length === 1 && (LETTERS_BY_NUMBER[spelling.charCodeAt(0)] ?? spelling);
  return SPELLINGS.find(
    ([, letters, ...names]) => (letter && letters.includes(letter)) || (!hasOrder && names.includes(spelling)),
  )?.[0];
}

export function parseScalar(spelling: string): Scalar | undefined {
  const hasOrder = /^[<>|=]/.test(spelling);
  const code = codeOf(spelling.slice(Number(hasOrder)), hasOrder);
  if (!code) return undefined;
  const kind = code.charAt(0);
  return { kind, bytes: Number(code.slice(1)) * unitBytesOf(kind), isBigEndian: spelling.startsWith('>') };
}

/** The dtype that holds such values, if any does. */
export function dtypeOf({ kind, bytes }: Scalar): DType | undefined {
  if (kind === 'S' || kind === 'U') return 'string';
  return DTYPE_NAMES.find((each) => each !== 'bfloat16' && typeCodeOf(each) === kind + String(bytes));
}

export const whyUnreadable = (kind: string): string => `it is ${WHY_UNREADABLE[kind] ?? 'of no known kind'}`;
