// Counts the arrays of a CNTK Dictionary and allocates nothing for them, so that too many are refused at little cost.
import { checkLimit, LIMITS } from '../limits.js';
import { DICTIONARY, ENTRY, ITEMS, MEMBER } from './cntk-schema.js';
import { Wire } from './cntk-wire.js';

const { tensors: MAX_ARRAYS, 'levels of nesting': MAX_DEPTH } = LIMITS;

class ArrayCounter {
  #count = 0;

  constructor(private readonly wire: Wire) {}

  dictionary(end: number, depth: number): void {
    const { wire } = this;
    while (wire.next(end)) if (wire.tag === DICTIONARY.entry && this.#entry(wire.enter(), depth + 1)) this.#add();
  }

  #vector(end: number, depth: number): void {
    const { wire } = this;
    while (wire.next(end)) if (wire.tag === ITEMS && this.#value(wire.enter(), depth + 1)) this.#add();
  }

  /** Whether its value has an array, in however many parts. */
  #entry(end: number, depth: number): boolean {
    const { wire } = this;
    let hasArray = false;
    while (wire.next(end)) if (wire.tag === ENTRY.value && this.#value(wire.enter(), depth)) hasArray = true;
    return hasArray;
  }

  #value(end: number, depth: number): boolean {
    const { wire } = this;
    if (depth > MAX_DEPTH) checkLimit('levels of nesting', depth);
    let hasArray = false;
    while (wire.next(end)) {
      if (wire.tag === MEMBER.array) hasArray = true;
      else if (wire.tag === MEMBER.dictionary) this.dictionary(wire.enter(), depth);
      else if (wire.tag === MEMBER.vector) this.#vector(wire.enter(), depth);
    }
    return hasArray;
  }

  #add(): void {
    if (++this.#count > MAX_ARRAYS) checkLimit('tensors', this.#count, 'the start of the file');
  }
}

/** A LIMIT error for too many arrays or levels. Those that a later field replaces count, since they are read too. */
export function checkArrayCount(message: Uint8Array): void {
  new ArrayCounter(new Wire(message)).dictionary(message.length, 0);
}
