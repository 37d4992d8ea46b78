import { describe, fail } from './errors.js';
import { DTYPES } from './generated/constants.js';

/** The type of a tensor's elements. */
export type DType = keyof typeof DTYPES;

type OfKind<Kind> = { [D in DType]: (typeof DTYPES)[D]['kind'] extends Kind ? D : never }[DType];

/** float16, bfloat16, float32 and float64. */
export type FloatDType = OfKind<'float'>;
/** complex64 and complex128: a real and an imaginary part, of float32 or of float64. */
export type ComplexDType = OfKind<'complex'>;
/** The eight integer dtypes. */
export type IntegerDType = OfKind<'int' | 'uint'>;

/** What {@link dtypeInfo} tells. */
export interface DTypeInfo {
  /** The size of an element; 0 for strings, which have no fixed size. */
  readonly bytes: number;
  readonly kind: 'bool' | 'int' | 'uint' | 'float' | 'complex' | 'string';
  /** The code in libtorch and gotch, if they have this dtype. */
  readonly torchCode?: number;
  /** The code in GraphPipe, if it has this dtype. */
  readonly graphpipeCode?: number;
}

/** @internal The dtypes, each at the position of its code. */
export const DTYPE_NAMES = Object.keys(DTYPES) as readonly DType[];

/** @internal The number by which C++ knows a dtype. The brand keeps an axis or a size from passing for one. */
export type DTypeCode = number & { readonly brand: 'DTypeCode' };

/** @internal No dtype has no code. */
export function dtypeCode(op: string, dtype: DType): DTypeCode;
/** @internal */
export function dtypeCode(op: string, dtype: DType | undefined): DTypeCode | undefined;
export function dtypeCode(op: string, dtype: DType | undefined): number | undefined {
  if (dtype === undefined) return undefined;
  const code = DTYPE_NAMES.indexOf(dtype);
  if (code < 0) fail('DTYPE', op, `unknown dtype ${describe(dtype)}; the dtypes are ${DTYPE_NAMES.join(', ')}`);
  return code;
}

/** @internal A dtype that is not known is no float. */
export const isFloat = (dtype: DType | undefined): boolean => dtype !== undefined && DTYPES[dtype].kind === 'float';

/** @internal */
export const isComplex = (dtype: DType | undefined): boolean => dtype !== undefined && DTYPES[dtype].kind === 'complex';

/** @internal It also takes a packed weight's dtype. */
export const isHalf = (dtype: string): boolean => dtype === 'float16' || dtype === 'bfloat16';

/** @internal */
export const isInexact = (dtype: DType): boolean => isFloat(dtype) || isComplex(dtype);

/** The dtype of the parts of each complex dtype. Any other is its own. */
export type RealOf = { [D in DType]: D extends 'complex64' ? 'float32' : D extends 'complex128' ? 'float64' : D };

/** @internal */
export const realDType = <D extends DType>(dtype: D): RealOf[D] =>
  (dtype === 'complex64' ? 'float32' : dtype === 'complex128' ? 'float64' : dtype) as RealOf[D];

/** The size and kind of a dtype, and its codes in other libraries. */
export function dtypeInfo(dtype: DType): DTypeInfo {
  if (!DTYPE_NAMES.includes(dtype)) fail('DTYPE', 'dtypeInfo', `unknown dtype ${describe(dtype)}`);
  return { ...DTYPES[dtype] };
}

/** The dtype that has this code in libtorch and gotch. */
export function dtypeFromTorch(code: number): DType {
  const found = DTYPE_NAMES.find((dtype) => (dtypeInfo(dtype).torchCode ?? NaN) === code);
  return found ?? fail('DTYPE', 'dtypeFromTorch', `no dtype has the libtorch code ${describe(code)}`);
}
