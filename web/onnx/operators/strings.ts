// Operators on text, which run in JavaScript.
import { quote } from '../../errors.js';
import { broadcastArrays } from '../../functions/broadcast.js';
import { tensor } from '../../functions/from-values.js';
import { range, showShape } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, reject, unsupported } from '../errors.js';
import type { Operators } from '../node.js';
import { kernel, TENSOR } from '../parameters.js';
import { wholeMatcher } from './re2.js';

export const textsOf = (x: Tensor): string[] =>
  x.dtype === 'string' ? (x.flatten().toArray() as string[]) : reject('DTYPE', `needs strings, got ${x.dtype}`);

const fromTexts = (texts: string[], shape: readonly number[]): Tensor => tensor(texts, { dtype: 'string', shape });

/** A letter stays one letter, as in onnxruntime: ß has no capital. */
const recase = (text: string, isUpper: boolean): string =>
  text.replaceAll(/./gu, (letter) => {
    const changed = isUpper ? letter.toUpperCase() : letter.toLowerCase();
    return changed.length === letter.length ? changed : letter;
  });

/** With no delimiter, it splits at runs of white space. A negative `most` is no limit. */
function split(text: string, delimiter: string, most: number): string[] {
  const words: string[] = [];
  let rest = delimiter ? text : text.trim();
  while (words.length !== most) {
    const end = delimiter ? rest.indexOf(delimiter) : rest.search(/\s/);
    if (end < 0) break;
    words.push(rest.slice(0, end));
    rest = delimiter ? rest.slice(end + delimiter.length) : rest.slice(end).trimStart();
  }
  if (delimiter || rest) words.push(rest);
  return words;
}

export const STRINGS: Operators = {
  StringConcat: () =>
    kernel([TENSOR, TENSOR], (a, b) => {
      const [starts, ends] = broadcastArrays(a, b) as [Tensor, Tensor];
      const endings = textsOf(ends);
      return fromTexts(
        textsOf(starts).map((start, index) => start + (endings[index] as string)),
        starts.shape,
      );
    }),
  StringSplit(node) {
    const [delimiter, most] = [node.string('delimiter', ''), node.int('maxsplit', -1)];
    return kernel([TENSOR], (x) => {
      const rows = textsOf(x).map((text) => split(text, delimiter, most));
      const counts = rows.map(({ length }) => length);
      const places = range(counts.reduce((widest, count) => Math.max(widest, count), 0));
      const padded = rows.flatMap((row) => places.map((place) => row[place] ?? ''));
      return [fromTexts(padded, [...x.shape, places.length]), tensor(counts, { dtype: 'int64', shape: x.shape })];
    });
  },
  StringNormalizer(node) {
    const action = node.choice('case_change_action', ['NONE', 'LOWER', 'UPPER']);
    const isExact = node.flag('is_case_sensitive');
    const locale = node.string('locale', '');
    // Only these change the case of a letter in a way of their own.
    if (/^(tr|az|lt)/i.test(locale)) unsupported(`locale = ${quote(locale)}`);
    const keyOf = (text: string): string => (isExact ? text : recase(text, false));
    const stopWords = new Set(node.strings('stopwords', []).map(keyOf));
    return kernel([TENSOR], (x) => {
      checkShape(x.ndim === 1 || (x.ndim === 2 && x.shape[0] === 1), () => `needs one row, got ${showShape(x.shape)}`);
      const kept = textsOf(x).filter((text) => !stopWords.has(keyOf(text)));
      const texts = action === 'NONE' ? kept : kept.map((text) => recase(text, action === 'UPPER'));
      return fromTexts(texts.length > 0 ? texts : [''], [...x.shape.slice(0, -1), -1]);
    });
  },
  RegexFullMatch(node) {
    const matcher = wholeMatcher(node.string('pattern'));
    return kernel([TENSOR], (x) =>
      tensor(
        textsOf(x).map((text) => matcher.test(text)),
        { dtype: 'bool', shape: x.shape },
      ),
    );
  },
};
