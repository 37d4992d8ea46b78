// The JSON of a safetensors header, or of an index of shards.
import { describe, messageOf, quote } from '../../errors.js';
import { isPlainObject } from '../../options.js';
import { refuse } from '../format.js';
import { checkLimit, LIMITS } from '../limits.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
/** A tensor of the highest rank takes 21 commas and brackets; the rest is room for fields that are ignored. */
const MAX_VALUES_IN_LISTS = 256;
const STEP_BYTES = 1024;

/** What the fields of a member of the outermost object count as. */
type FieldLimit = 'metadata entries' | 'tensors';

/** Holds a JSON header to the limits as it arrives, since JSON.parse would first build all of it. */
class HeaderScanner {
  /** The members of the outermost object so far. */
  members = 0;
  #fields = 0;
  #listValues = 0;
  #depth = 0;
  #isInString = false;
  #isEscaped = false;

  constructor(private readonly fieldLimit: FieldLimit) {}

  scan(chunk: Uint8Array): void {
    // An engine optimises a function that is called often sooner, and better, than one long loop.
    for (let start = 0; start < chunk.length; start += STEP_BYTES) {
      this.#scanStep(chunk, start, Math.min(start + STEP_BYTES, chunk.length));
    }
  }

  #scanStep(chunk: Uint8Array, start: number, end: number): void {
    let isInString = this.#isInString;
    let position = this.#isEscaped ? start + 1 : start;
    while (position < end) {
      const byte = chunk[position++];
      if (byte === QUOTE) isInString = !isInString;
      else if (!isInString) this.#takePunctuation(byte);
      else if (byte === BACKSLASH) ++position;
    }
    this.#isInString = isInString;
    this.#isEscaped = position > end;
  }

  #takePunctuation(byte: number | undefined): void {
    if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      if (++this.#depth > LIMITS['levels of nesting']) checkLimit('levels of nesting', this.#depth, 'the header');
    } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      --this.#depth;
    } else if (byte === COLON && this.#depth === 1) {
      this.#fields = this.#listValues = 0;
      // One member may be the metadata.
      if (++this.members > LIMITS.tensors + 1) checkLimit('tensors', this.members - 1, 'the start of the header');
    } else if (byte === COMMA && this.#depth === 2) {
      if (++this.#fields >= LIMITS[this.fieldLimit])
        checkLimit(this.fieldLimit, this.#fields + 1, 'the start of the header');
    } else if (byte === COMMA && ++this.#listValues > MAX_VALUES_IN_LISTS) {
      refuse('LIMIT', `a list in the header is too long; a shape has at most ${String(LIMITS.axes)} axes`);
    }
  }
}

/** Parses an object within the limits. `title` is what messages call it. */
export async function readJsonObject(
  arriving: AsyncIterable<Uint8Array>,
  title: string,
  fieldLimit: FieldLimit,
): Promise<Record<string, unknown>> {
  const scanner = new HeaderScanner(fieldLimit);
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  for await (const chunk of arriving) {
    scanner.scan(chunk);
    chunks.push(chunk as Uint8Array<ArrayBuffer>);
  }
  let header: unknown;
  try {
    const decoder = new TextDecoder('utf-8', { fatal: true });
    header = JSON.parse(chunks.map((chunk) => decoder.decode(chunk, { stream: true })).join('') + decoder.decode());
  } catch (error) {
    refuse('FORMAT', `the ${title} is not JSON: ${quote(messageOf(error))}`);
  }
  if (!isPlainObject(header)) refuse('FORMAT', `the ${title} is ${describe(header)}, not an object`);
  // JSON.parse keeps the last of two members with one name.
  if (Object.keys(header).length !== scanner.members) refuse('FORMAT', `the ${title} has a name twice`);
  return header;
}
