// The header of a .npy file: a Python dict literal that gives the element type, the order and the shape.
import { DTYPE_NAMES, type DType } from '../../dtype.js';
import { quote } from '../../errors.js';
import { DTYPES } from '../../generated/constants.js';
import { decodeText, encodeText } from '../../text.js';
import { countOf } from '../entries.js';
import { refuse } from '../format.js';
import { checkLimit } from '../limits.js';
import { checkShape, viewOf } from './common.js';

export interface NpyHeader {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly isFortran: boolean;
  readonly isBigEndian: boolean;
  /** The data as it lies in the file. Strings are a matrix with a row of bytes or code points for each. */
  readonly stored: { readonly dtype: DType; readonly shape: readonly number[] };
  /** The header itself, after which the data starts. */
  readonly bytes: Uint8Array;
}

const MAGIC = [0x93, ...encodeText('NUMPY')];
const ALIGNMENT = 64;
/** NumPy leaves room for the first size to grow to this many digits. */
const GROWTH_DIGITS = 21;

const REFUSED_KINDS: Partial<Record<string, string>> = {
  O: 'an object array, whose data is a pickle',
  c: 'a complex long double array; save it as complex128',
  M: 'a datetime array; save it as int64',
  m: 'a timedelta array; save it as int64',
  f: 'a long double (extended-precision) array; save it as float64',
  V: 'an array of opaque (void) elements, which is how NumPy saves bfloat16; save it as float32, or with safetensors',
};

/** NumPy's letter and size for a numeric dtype, such as f4. */
export const typeCodeOf = (dtype: DType): string => `${DTYPES[dtype].kind.charAt(0)}${String(DTYPES[dtype].bytes)}`;

function checkNesting(text: string): void {
  let depth = 0;
  for (const [bracket] of text.matchAll(/[[({})\]]/g)) {
    checkLimit('levels of nesting', (depth += '[({'.includes(bracket) ? 1 : -1), 'the .npy header');
  }
}

/** What NumPy writes for a plain array differs from JSON only in spelling. */
function parseLiteral(text: string): Record<string, unknown> | undefined {
  const json = text
    .replaceAll(/\bu(?=')|(?<=\d)L|,(?=\s*[)}])/g, '')
    .replaceAll(/\b(?:True|False)\b/g, (word) => word.toLowerCase())
    .replaceAll(/['()]/g, (mark) => '"[]'.charAt("'()".indexOf(mark)));
  try {
    return JSON.parse(json) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

const isSize = (size: unknown): size is number => Number.isInteger(size) && (size as number) >= 0;

function parseHeader(text: string, bytes: Uint8Array, subject: string): NpyHeader {
  checkNesting(text);
  if (/['"]descr['"]\s*:\s*[[({]/.test(text)) {
    refuse('FORMAT', `${subject} is a structured array; save each field as an array of its own`);
  }
  const { descr, fortran_order: isFortran, shape } = parseLiteral(text) ?? {};
  if (typeof descr !== 'string' || typeof isFortran !== 'boolean' || !Array.isArray(shape) || !shape.every(isSize)) {
    refuse('FORMAT', `${subject} has a damaged .npy header: ${quote(text.trim())}`);
  }
  const [, order, kind = '', digits = ''] = /^([<>|=]?)(\w)(\d*)/.exec(descr) ?? [];
  const common = { shape, isFortran, isBigEndian: order === '>', bytes };
  if ((kind === 'U' || kind === 'S') && digits) {
    const [dtype, length] = [kind === 'U' ? 'uint32' : 'uint8', Number(digits)] as const;
    checkShape(shape, length * DTYPES[dtype].bytes, subject);
    // These take no room in the file, but each does in a tensor.
    if (length === 0) checkLimit('strings of no width', countOf(shape), subject);
    return { ...common, dtype: 'string', stored: { dtype, shape: [countOf(shape), countOf(shape) && length] } };
  }
  const dtype =
    DTYPE_NAMES.find((each) => each !== 'string' && each !== 'bfloat16' && typeCodeOf(each) === kind + digits) ??
    refuse(
      'FORMAT',
      `${subject} has the NumPy dtype ${quote(descr)}: it is ${REFUSED_KINDS[kind] ?? 'of no known kind'}`,
    );
  checkShape(shape, DTYPES[dtype].bytes, subject);
  return { ...common, dtype, stored: { dtype, shape: isFortran ? shape.toReversed() : shape } };
}

/** `start` gives exactly that many bytes from the start of the array's file, more of them each time. */
export async function readHeader(start: (length: number) => Promise<Uint8Array>, subject: string): Promise<NpyHeader> {
  const prefix = await start(MAGIC.length + 6);
  if (MAGIC.some((byte, index) => prefix[index] !== byte))
    refuse('FORMAT', `${subject} does not start as a .npy file does`);
  const version = prefix[MAGIC.length] ?? 0;
  if (version < 1 || version > 3)
    refuse('FORMAT', `${subject} has .npy version ${String(version)}; 1 to 3 can be read`);
  const [offset, length] =
    version === 1 ? [10, viewOf(prefix).getUint16(8, true)] : [12, viewOf(prefix).getUint32(8, true)];
  checkLimit('bytes in a .npy header', length, subject);
  const bytes = await start(Math.max(offset + length, prefix.length));
  return parseHeader(decodeText(bytes.subarray(offset)), bytes, subject);
}

/** The bytes that NumPy writes for a row-major array. */
export function encodeHeader(descr: string, shape: readonly number[]): Uint8Array {
  const sizes = shape.length === 1 ? `${shape.join()},` : shape.join(', ');
  const room = shape.length === 0 ? 0 : GROWTH_DIGITS - String(shape[0]).length;
  const literal = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${sizes}), }${' '.repeat(room)}`;
  const unpadded = MAGIC.length + 4 + literal.length + 1;
  const text = `${literal}${' '.repeat(ALIGNMENT - (unpadded % ALIGNMENT))}\n`;
  return Uint8Array.of(...MAGIC, 1, 0, text.length & 0xff, text.length >> 8, ...encodeText(text));
}
