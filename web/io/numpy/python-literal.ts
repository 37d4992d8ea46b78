// The part of Python's `ast.literal_eval` that the header of a .npy file can need.
import { checkLimit } from '../limits.js';

/** An array is a tuple, and a number an integer. What nothing here needs, such as None, a float or bytes, is null. */
export type Literal = string | number | boolean | null | Literal[] | { list: Literal[] } | Map<Literal, Literal>;

const BLANK = /(?:[ \t\f\r\n]|\\\r?\n|#.*)*/y;
const STRING = /(u|r?b?|br)(?:('''|""")((?:\\.|[^\\])*?)\2|(['"])((?:\\.|[^\\\n])*?)\4)/isy;
/** Python 2 put an L after a long integer. */
const INTEGER = /([+-]?) *(0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|[1-9](?:_?\d)*|0+)(?: *L)?(?![\w.])/iy;
const FLOAT = /[+-]?(?:(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+)/iy;
const CONSTANT = /True|False|None/y;
const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|(.))/gs;
// prettier-ignore
const ESCAPED: Partial<Record<string, string>> = {
  a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\n': '', '\\': '\\', "'": "'", '"': '"',
};
const MAX_CODE_POINT = 0x10ffff;

/** The items of a tuple or a list. */
export function itemsOf(value: Literal | undefined): Literal[] | undefined {
  if (Array.isArray(value)) return value;
  return value && typeof value === 'object' && 'list' in value ? value.list : undefined;
}

class Parser {
  #position = 0;

  constructor(
    private readonly text: string,
    private readonly fail: () => never,
  ) {}

  whole(): Literal {
    const value = this.#value(0);
    this.#skipBlank();
    return this.#position === this.text.length ? value : this.fail();
  }

  #value(depth: number): Literal {
    checkLimit('levels of nesting', depth, 'the .npy header');
    const item = (): Literal => this.#value(depth + 1);
    if (this.#take('[')) return { list: this.#itemsUntil(']', item) };
    if (this.#take('{'))
      return new Map(this.#itemsUntil('}', () => [item(), this.#take(':') ? item() : this.fail()] as const));
    if (!this.#take('(')) return this.#atom();
    if (this.#take(')')) return [];
    const first = item();
    if (this.#take(')')) return first;
    return this.#take(',') ? [first, ...this.#itemsUntil(')', item)] : this.fail();
  }

  #itemsUntil<Item>(closer: string, item: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.#take(closer)) {
      items.push(item());
      if (!this.#take(',')) return this.#take(closer) ? items : this.fail();
    }
    return items;
  }

  #atom(): Literal {
    const [, sign, digits] = this.#match(INTEGER) ?? [];
    if (digits) {
      const size = Number(digits.replaceAll('_', ''));
      return sign === '-' ? 0 - size : size;
    }
    const [constant] = this.#match(CONSTANT) ?? [];
    if (constant) return constant === 'None' ? null : constant === 'True';
    return this.#match(FLOAT) ? null : this.#strings();
  }

  /** Neighbouring strings are one. */
  #strings(): string | null {
    const parts: (string | null)[] = [];
    for (let found; (found = this.#match(STRING));) {
      const [, prefix = '', , long, , short] = found;
      const body = long ?? short ?? '';
      parts.push(/b/i.test(prefix) ? null : /r/i.test(prefix) ? body : this.#unescape(body));
    }
    if (parts.length === 0) this.fail();
    return parts.includes(null) ? null : parts.join('');
  }

  #unescape(body: string): string {
    return body.replaceAll(ESCAPE, (escape, octal?: string, hex?: string, letter?: string) => {
      // These letters start an escape that is incomplete, or that needs Unicode's table of names.
      if (letter) return 'xuUN'.includes(letter) ? this.fail() : (ESCAPED[letter] ?? escape);
      const point = hex ? parseInt(hex.slice(1), 16) : parseInt(octal ?? '', 8);
      return point > MAX_CODE_POINT ? this.fail() : String.fromCodePoint(point);
    });
  }

  #skipBlank(): void {
    BLANK.lastIndex = this.#position;
    this.#position += BLANK.exec(this.text)?.[0].length ?? 0;
  }

  #take(mark: string): boolean {
    this.#skipBlank();
    const isThere = this.text[this.#position] === mark;
    if (isThere) ++this.#position;
    return isThere;
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    this.#skipBlank();
    pattern.lastIndex = this.#position;
    const found = pattern.exec(this.text);
    if (found) this.#position = pattern.lastIndex;
    return found;
  }
}

/** Calls `fail` if the text is no literal. */
export const parseLiteral = (text: string, fail: () => never): Literal => new Parser(text, fail).whole();
