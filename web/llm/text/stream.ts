// Turns tokens into text as they come, holding back what is not yet certain.
import type { Vocabulary } from './vocabulary.js';

/** What the first bytes of a character decode to. */
const INCOMPLETE = '\ufffd';

export class TextStream {
  /** The tokens since the text last ended on a whole character, and how much of their text has been taken. */
  #tokens: number[] = [];
  #taken = 0;
  /** Text that may be the start of a stop. */
  #held = '';

  /** At the start of a text, a vocabulary may drop the space that it puts before every word. */
  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly stops: readonly string[],
    private isAtStart: boolean,
  ) {}

  /** The text that is now certain, which after the last tokens is all that is left. */
  add(tokens: readonly number[], isLast: boolean): { text: string; hasStopped: boolean } {
    const text = this.#held + this.#decode(tokens, isLast);
    const stop = this.stops.reduce((first, each) => Math.min(first, text.indexOf(each) >>> 0), text.length);
    if (stop < text.length) return { text: text.slice(0, stop), hasStopped: true };
    let certain = isLast ? text.length : 0;
    while (certain < text.length && !this.stops.some((each) => each.startsWith(text.slice(certain)))) ++certain;
    this.#held = text.slice(certain);
    return { text: text.slice(0, certain), hasStopped: false };
  }

  #decode(tokens: readonly number[], isLast: boolean): string {
    this.#tokens.push(...tokens);
    const all = this.vocabulary.decodePart(this.#tokens, this.isAtStart);
    const isWhole = isLast || !all.endsWith(INCOMPLETE);
    const text = all.slice(this.#taken, isWhole ? undefined : -1);
    this.#taken += text.length;
    if (isWhole) [this.#tokens, this.#taken, this.isAtStart] = [[], 0, false];
    return text;
  }
}
