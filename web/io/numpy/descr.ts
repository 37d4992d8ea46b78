// The `descr` of a .npy header, read as NumPy's `descr_to_dtype` and `np.dtype` do.
import { countOf } from '../../shapes.js';
import { itemsOf, parseLiteral, type Literal } from './python-literal.js';
import { parseScalar, unitBytesOf, type Scalar } from './scalars.js';

interface Subarray {
  readonly base: ItemType;
  readonly shape: readonly number[];
  readonly bytes: number;
}

interface RecordType {
  readonly fields: readonly { readonly name: string; readonly offset: number; readonly type: ItemType }[];
  readonly bytes: number;
}

/** What each item of an array is. */
export type ItemType = Scalar | Subarray | RecordType;

/** Is told the spelling that means nothing, if the fault lies in one. */
type Fail = (spelling?: string) => never;

/** It starts with a count or with (), or has a comma before any unit of time. */
const COMMA_STRING = /^[<>|=]?(?:\d|\(\))|^[^[]*,/;
/** A byte order, a shape, a byte order again, a type, and what ends the item. The lookahead forbids backtracking. */
const COMMA_ITEM = /([<>|=]?)(?=( *\(?[ ,\d]*\)? *))\2([<>|=]?)([a-z\d.?]*(?:\[[a-z\d,.]+\])?)\s*(?:(,)\s*|$)/giy;

const isSize = (size: Literal): size is number => Number.isInteger(size) && (size as number) >= 0;

export function shapeFrom(value: Literal | undefined): readonly number[] | undefined {
  const sizes = itemsOf(value);
  return sizes?.every(isSize) ? sizes : undefined;
}

/** `(type, extent)` is a subarray, unless the type still lacks its size. */
function repeated(base: ItemType, extent: Literal | undefined, fail: Fail): ItemType {
  if ('kind' in base && base.bytes === 0) {
    return extent !== undefined && isSize(extent) ? { ...base, bytes: extent * unitBytesOf(base.kind) } : fail();
  }
  const shape = shapeFrom(typeof extent === 'number' ? [extent] : extent) ?? fail();
  return shape.length === 0 ? base : { base, shape, bytes: countOf([...shape, base.bytes]) };
}

function recordOf(members: readonly (readonly [name: string, type: ItemType])[]): RecordType {
  let bytes = 0;
  const fields = members.flatMap(([name, type]) => {
    const offset = bytes;
    bytes += type.bytes;
    // To NumPy a subarray is void too.
    const isPadding = name === '' && ('base' in type || ('kind' in type && type.kind === 'V'));
    return isPadding ? [] : { name, offset, type };
  });
  return { fields, bytes };
}

/** Such as '(2,)f4', or 'i4,f4', which is a record. */
function parseCommaString(text: string, fail: () => never): ItemType {
  const types: ItemType[] = [];
  let [used, isRecord] = [0, false];
  for (const [item, before = '', extent, after = '', spelling = '', comma] of text.matchAll(COMMA_ITEM)) {
    if (!item) break;
    if (before && after && before.replace('=', '<') !== after.replace('=', '<')) fail();
    const type = parseSpelling(((before || after) === '>' ? '>' : '') + spelling, fail);
    types.push(extent ? repeated(type, parseLiteral(`(${extent})`, fail), fail) : type);
    used += item.length;
    isRecord ||= comma !== undefined;
  }
  if (used < text.length) fail();
  return isRecord ? recordOf(types.map((type, index) => [`f${String(index)}`, type])) : (types[0] ?? fail());
}

const parseSpelling = (text: string, fail: () => never): ItemType =>
  COMMA_STRING.test(text) ? parseCommaString(text, fail) : (parseScalar(text) ?? fail());

function parseField(field: Literal, fail: Fail): readonly [name: string, type: ItemType] {
  const [label, descr, extent, ...others] = itemsOf(field) ?? [];
  // A field with a title has (title, name).
  const name = Array.isArray(label) && label.length === 2 ? label[1] : label;
  if (typeof name !== 'string' || others.length > 0) return fail();
  const type = parseDescr(descr, fail);
  return [name, extent === undefined ? type : repeated(type, extent, fail)];
}

export function parseDescr(descr: Literal | undefined, fail: Fail): ItemType {
  if (typeof descr === 'string') return parseSpelling(descr, () => fail(descr));
  if (Array.isArray(descr)) return repeated(parseDescr(descr[0], fail), descr[1], fail);
  return recordOf((itemsOf(descr) ?? fail()).map((field) => parseField(field, fail)));
}
