// The header of a .npy file: a Python dict literal that gives the type of an item, the order and the shape.
import { quote } from '../../errors.js';
import { countOf } from '../../shapes.js';
import { decodeText, encodeText } from '../../text.js';
import { refuse, viewOf } from '../format.js';
import { checkShape } from '../formats/common.js';
import { checkLimit } from '../limits.js';
import { columnsOf, type Column } from './columns.js';
import { parseDescr, shapeFrom, type ItemType } from './descr.js';
import { parseLiteral } from './python-literal.js';
import { dtypeOf } from './scalars.js';

export interface NpyHeader {
  readonly shape: readonly number[];
  readonly isFortran: boolean;
  readonly itemBytes: number;
  readonly columns: readonly Column[];
  /** The length of the data. Only unpickling would tell that of an array with objects, which has none here. */
  readonly dataBytes: number | undefined;
  /** Where the data starts, counted from the start of the magic. */
  readonly dataOffset: number;
}

export const MAGIC = Uint8Array.of(0x93, ...encodeText('NUMPY'));
const VERSION_BYTES = 2;
const ALIGNMENT = 64;
/** NumPy leaves room for the first size to grow to this many digits. */
const GROWTH_DIGITS = 21;

/** TextDecoder's 'latin1' is Windows-1252. */
export const decodeLatin1 = (bytes: Uint8Array): string =>
  Reflect.apply(String.fromCharCode, undefined, bytes) as string;

/** Whether the bytes are the magic, or as much of it as they have room for. */
export const beginsMagic = (bytes: Uint8Array): boolean =>
  bytes.length > 0 && bytes.every((byte, index) => byte === MAGIC[index]);

/** Moves the axes of items that are subarrays to the array. */
function unwrap(item: ItemType, shape: readonly number[]): readonly [item: ItemType, shape: readonly number[]] {
  if (!('base' in item)) return [item, shape];
  // np.load drops axes that add no values. It takes others only when it maps the file.
  const whole = [...shape, ...item.shape];
  return unwrap(item.base, countOf(whole) === countOf(shape) ? shape : whole);
}

function checkColumns(columns: readonly Column[], arrayShape: readonly number[], subject: string): void {
  let emptyStrings = 0;
  for (const column of columns.filter(({ scalar }) => dtypeOf(scalar))) {
    const shape = [...arrayShape, ...column.shape];
    checkShape(shape, column.scalar.bytes, subject);
    // These take no room in the file, but each does in a tensor.
    if (column.scalar.bytes === 0) checkLimit('strings of no width', (emptyStrings += countOf(shape)), subject);
  }
}

function parseHeader(text: string, dataOffset: number, subject: string): NpyHeader {
  const fail = (spelling?: string): never =>
    refuse(
      'FORMAT',
      spelling === undefined
        ? `${subject} has a damaged .npy header: ${quote(text.trim())}`
        : `${subject} has the dtype ${quote(spelling)}, which is none of NumPy's`,
    );
  const literal = parseLiteral(text, fail);
  const dict = literal instanceof Map ? literal : fail();
  const isFortran = dict.get('fortran_order');
  if (typeof isFortran !== 'boolean') return fail();
  const [item, shape] = unwrap(parseDescr(dict.get('descr'), fail), shapeFrom(dict.get('shape')) ?? fail());
  const columns = columnsOf(item);
  const header = { shape, isFortran, itemBytes: item.bytes, columns, dataOffset };
  if (columns.some(({ scalar }) => scalar.kind === 'O')) return { ...header, dataBytes: undefined };
  const dataBytes = countOf([...shape, item.bytes]);
  checkColumns(columns, shape, subject);
  checkLimit('bytes in a tensor', dataBytes, subject);
  return { ...header, dataBytes };
}

/** `take` gives exactly that many of the next bytes, starting after the magic. */
export async function readHeader(take: (length: number) => Promise<Uint8Array>, subject: string): Promise<NpyHeader> {
  const [version = 0] = await take(VERSION_BYTES);
  if (version < 1 || version > 3)
    refuse('FORMAT', `${subject} has .npy version ${String(version)}; 1 to 3 can be read`);
  const field = viewOf(await take(version === 1 ? 2 : 4));
  const length = version === 1 ? field.getUint16(0, true) : field.getUint32(0, true);
  checkLimit('bytes in a .npy header', length, subject);
  const text = (version === 3 ? decodeText : decodeLatin1)(await take(length));
  return parseHeader(text, MAGIC.length + VERSION_BYTES + field.byteLength + length, subject);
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
