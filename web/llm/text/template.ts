// From messages to a prompt, in which only the template's own special tokens count as such.
import { describe, fail, messageOf, quote } from '../../errors.js';

/** One turn of a conversation. */
export interface Message {
  /** Such as `'system'`, `'user'` or `'assistant'`. */
  readonly role: string;
  readonly content: string;
}

/** @internal A prompt. Where `mark` interrupts the name of a special token, that is plain text. */
export interface MarkedText {
  readonly text: string;
  readonly mark: string;
}

type Render = (variables: Record<string, unknown>) => string;

const FIRST_PRIVATE_CHARACTER = 0xf0000;
const LAST_CHARACTER = 0x10ffff;

function checkMessage(op: string, message: unknown): Message {
  const { role, content, ...others } = Object(message) as Record<string, unknown>;
  if (typeof role !== 'string' || typeof content !== 'string')
    fail(
      'ARGUMENT',
      op,
      `a message needs strings for role and content, got ${describe(role)} and ${describe(content)}`,
    );
  for (const key of Object.keys(others)) fail('ARGUMENT', op, `a message has only role and content, got ${quote(key)}`);
  return { role, content };
}

function characterNotIn(op: string, text: string): string {
  const used = new Set(text.match(/[\u{f0000}-\u{10ffff}]/gu));
  for (let code = FIRST_PRIVATE_CHARACTER; code <= LAST_CHARACTER; ++code) {
    if (!used.has(String.fromCodePoint(code))) return String.fromCodePoint(code);
  }
  return fail('LIMIT', op, 'the messages use every private character of Unicode');
}

/** Matches the longest of these, and nothing if there are none. */
function anyOf(words: Iterable<string>): string {
  const sorted = [...new Set(words)].sort((a, b) => b.length - a.length);
  return sorted.map((word) => word.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|') || '(?!)';
}

/** @internal */
export class ChatTemplate {
  #render: Render | undefined;
  readonly #special: RegExp;
  /** The first character of a special token, and of one that could be. */
  readonly #opening: RegExp;
  readonly #possibleOpening: RegExp;

  constructor(
    private readonly source: string,
    private readonly compile: (source: string) => Render,
    private readonly variables: Readonly<Record<string, string>>,
    specials: readonly string[],
  ) {
    this.#special = new RegExp(anyOf(specials), 'gu');
    this.#opening = new RegExp(`(?=${anyOf(specials)}).`, 'gsu');
    this.#possibleOpening = new RegExp(anyOf(specials.map(([first = '']) => first)), 'gu');
  }

  /**
   * A template can join or cut texts, and so make a special token of parts that were harmless. Marking every character
   * that could start one rules that out, but hides tags such as `</think>` from the template, so it is the last resort.
   */
  apply(op: string, given: readonly unknown[]): MarkedText {
    const messages = Array.from(given, (message) => checkMessage(op, message));
    const mark = characterNotIn(op, this.source + JSON.stringify(messages));
    const [usual, guarded] = [this.#opening, this.#possibleOpening].map((pattern) => {
      const marked = (text: string): string => text.replaceAll(pattern, `$&${mark}`);
      return this.#fill(
        op,
        messages.map(({ role, content }) => ({ role: marked(role), content: marked(content) })),
      );
    }) as [string, string];
    const specialsOf = (text: string): string => JSON.stringify(text.match(this.#special));
    return { text: specialsOf(usual) === specialsOf(guarded) ? usual : guarded, mark };
  }

  #fill(op: string, messages: Message[]): string {
    try {
      // Python's Jinja gives every line this ending.
      this.#render ??= this.compile(this.source.replaceAll(/\r\n?/g, '\n'));
    } catch (error) {
      fail('UNSUPPORTED', op, `the model's chat template cannot be read: ${quote(messageOf(error))}`);
    }
    try {
      return this.#render({ ...this.variables, messages, add_generation_prompt: true, tools: null });
    } catch (error) {
      return fail('ARGUMENT', op, `the model's chat template refuses the messages: ${quote(messageOf(error))}`);
    }
  }
}
