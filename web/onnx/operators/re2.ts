// The patterns of RE2 that JavaScript can be made to read alike.
import { quote } from '../../errors.js';
import { unsupported } from '../errors.js';

/** Flags and named groups, a leading `]` in a class, POSIX classes, and counts that RE2 takes for text. */
const READ_OTHERWISE = /\(\?(?!:)|\[\^?\]|\[:|[{,]0\d/;
/** In a class, what stands in for `\s` would become the end of a range. */
const SPACE_IN_RANGE = /-\\s|\\s-(?!\])/;
const ESCAPE_OR_MARK = /\\(?:x[\dA-Fa-f]{2}|[pP]\{[LMNPSZ][a-z]?\}|.)|[[\].]/gs;
const SPACES = '\\t\\n\\f\\r ';

function translate(pattern: string, refuse: () => never): string {
  if (READ_OTHERWISE.test(pattern.replaceAll(/\\./gs, '_')) || SPACE_IN_RANGE.test(pattern)) refuse();
  let isInClass = false;
  return pattern.replaceAll(ESCAPE_OR_MARK, (piece) => {
    if (piece === '[' || piece === ']') isInClass = piece === '[';
    if (piece === '.' && !isInClass) return '[^\\n]';
    if (piece.length !== 2) return piece;
    const letter = piece.slice(1);
    if (letter === 's') return isInClass ? SPACES : `[${SPACES}]`;
    if (letter === 'S' && !isInClass) return `[^${SPACES}]`;
    if (/[dDwWfnrtv]/.test(letter) || (/b/i.test(letter) && !isInClass)) return piece;
    return /[ -/:-@[-`{-~]/.test(letter) ? `\\x${letter.charCodeAt(0).toString(16)}` : refuse();
  });
}

/** Matches a whole text. Any pattern that might mean something else here is unsupported. */
export function wholeMatcher(pattern: string): RegExp {
  const refuse = (): never => unsupported(`the pattern ${quote(pattern)}`);
  try {
    // It is compiled alone first, since the group around it would balance a pattern such as `a)(b`.
    return new RegExp(`^(?:${new RegExp(translate(pattern, refuse), 'u').source})$`, 'u');
  } catch {
    return refuse();
  }
}
