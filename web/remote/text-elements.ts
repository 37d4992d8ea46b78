// A tensor's elements as a JSON list, in which every value is exact.
import { isFloat } from '../dtype.js';
import { fail, quote } from '../errors.js';
import { DTYPES } from '../generated/constants.js';
import type { Element } from '../runtime/op-values.js';
import { showShape } from '../shapes.js';
import { forEachString, withElements } from '../tensor/nested.js';
import type { Tensor } from '../tensor/tensor.js';
import { encodeText } from '../text.js';
import { fillWith, type Announced } from './filler.js';
import { BACKSLASH, CLOSE_BRACKET, isSpace, MAX_LIST_BYTES, OPEN_BRACKET, parseJson, QUOTE } from './json.js';

const COMMA = 0x2c;
/** Triton and Python spell NaN and infinity so, though JSON has no such words. */
const WORD = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|-?Infinity|NaN|true|false|null/y;
const BOOLEANS = new Map([
  ['true', true],
  ['false', false],
  ['1', true],
  ['0', false],
]);
const CHARACTERS_AT_ONCE = 2 ** 16;
const LONGEST_ESCAPE = '\\u0000'.length;

const strictDecoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Where the value at `start` ends, or -1 if there is none. */
function endOfValue(text: string, start: number): number {
  if (text.charCodeAt(start) !== QUOTE) {
    WORD.lastIndex = start;
    return WORD.test(text) ? WORD.lastIndex : -1;
  }
  let at = start;
  while (++at < text.length && text.charCodeAt(at) !== QUOTE) if (text.charCodeAt(at) === BACKSLASH) ++at;
  return at + 1;
}

/** Hands over the text of each value. A list inside must hold whole axes, so a transposed one is not misread. */
function forEachValue({ label, shape }: Announced, text: string, take: (word: string) => void): void {
  const runs = new Set([1]);
  shape.reduceRight((run, size) => (runs.add(run * size), run * size), 1);
  const starts: number[] = [];
  let count = 0;
  let last: 'opening' | 'comma' | 'value' = 'opening';
  const refuse = (at: number): never =>
    fail('FORMAT', label, `its data is damaged at ${quote(text.slice(at, at + 20))}`);
  for (let at = 0; at < text.length; ++at) {
    const code = text.charCodeAt(at);
    if (code === COMMA) {
      last = last === 'value' ? 'comma' : refuse(at);
    } else if (code === CLOSE_BRACKET) {
      last = last === 'comma' ? refuse(at) : 'value';
      const run = count - (starts.pop() as number);
      if (starts.length > 0 && !runs.has(run))
        fail(
          'FORMAT',
          label,
          `its data has a list of ${String(run)}, which does not fit the shape ${showShape(shape)}`,
        );
    } else if (code === OPEN_BRACKET) {
      last = last === 'value' ? refuse(at) : 'opening';
      starts.push(count);
    } else if (!isSpace(code)) {
      const end = last === 'value' ? -1 : endOfValue(text, at);
      take(end < 0 ? refuse(at) : text.slice(at, end));
      ++count;
      last = 'value';
      at = end - 1;
    }
  }
  if (starts.length > 0) refuse(text.length - 1);
}

function floatOf(word: string, isNullNaN: boolean): number | undefined {
  const value = Number(word);
  return !Number.isNaN(value) || word === 'NaN' || (isNullNaN && word === 'null') ? value : undefined;
}

function integerOf(word: string): number | bigint | undefined {
  const value = Number(word);
  return Number.isSafeInteger(value) ? value : /^-?\d{1,20}$/.test(word) ? BigInt(word) : undefined;
}

function stringOf(label: string, word: string): string | undefined {
  const value = word.startsWith('"') ? (parseJson(label, word) as string) : undefined;
  // UTF-8 has no bytes for half of a pair.
  return value === undefined || /\p{Surrogate}/u.test(value) ? undefined : value;
}

/** `nullAdvice` follows the error for a null among floats. With none, a null is NaN. Call it in a `tidy`. */
export function readList(announced: Announced, text: string, nullAdvice: string | undefined): Tensor {
  const { label, dtype } = announced;
  const { kind } = DTYPES[dtype];
  const valueOf = (word: string): Element | undefined => {
    if (kind === 'float') return floatOf(word, nullAdvice === undefined);
    if (kind === 'bool') return BOOLEANS.get(word);
    return kind === 'string' ? stringOf(label, word) : integerOf(word);
  };
  const refuse = (word: string): never =>
    word === 'null' && isFloat(dtype)
      ? fail('FORMAT', label, `its data has a null, which may stand for NaN or for an infinity; ${String(nullAdvice)}`)
      : fail('FORMAT', label, `its data has ${quote(word)}, which is no ${dtype}`);
  return fillWith(announced, text.length / 2, (add) => {
    forEachValue(announced, text, (word) => {
      add(valueOf(word) ?? refuse(word));
    });
  });
}

function spellString(label: string, bytes: Uint8Array): string {
  if (bytes.length > MAX_LIST_BYTES / LONGEST_ESCAPE) fail('LIMIT', label, 'it has a string that is too long for JSON');
  try {
    return JSON.stringify(strictDecoder.decode(bytes));
  } catch {
    return fail('ARGUMENT', label, 'it has bytes that are not UTF-8, which only the binary extension can carry');
  }
}

/** Gives `write` the list's text, in pieces and without its brackets. `nan` is the word for NaN. */
export function writeList(label: string, x: Tensor, nan: string, write: (bytes: Uint8Array) => void): void {
  let [text, separator] = ['', ''];
  const add = (word: string): void => {
    text += separator + word;
    separator = ',';
    if (text.length < CHARACTERS_AT_ONCE) return;
    write(encodeText(text));
    text = '';
  };
  if (x.dtype === 'string') {
    forEachString(label, x, (bytes) => {
      add(spellString(label, bytes));
    });
  } else {
    const isBool = x.dtype === 'bool';
    withElements(label, x, (elements) => {
      for (const value of elements)
        add(Object.is(value, -0) ? '-0.0' : Number.isNaN(value) ? nan : String(isBool ? value !== 0 : value));
    });
  }
  write(encodeText(text));
}
