// Counts the arrays of a CNTK Dictionary and allocates nothing for them, so that too many are refused at little cost.
import { PbfReader } from 'pbf';

import { checkLimit, LIMITS } from '../limits.js';
import { DELIMITED, DICTIONARY, ENTRY, ITEMS, VALUE } from './cntk-dictionary.js';

const [IN_DICTIONARY, IN_ENTRY, IN_VALUE, IN_VECTOR, IN_ARRAY, ELSEWHERE] = [0, 1, 2, 3, 4, 5];
/** A level of nesting is a dictionary, an entry and a value. */
const MAX_OPEN_MESSAGES = 3 * LIMITS['levels of nesting'];

/** The kind of message that a delimited field of `outer` holds. */
function innerKind(outer: number | undefined, field: number): number {
  if (outer === IN_DICTIONARY) return field === DICTIONARY.entry ? IN_ENTRY : ELSEWHERE;
  if (outer === IN_ENTRY) return field === ENTRY.value ? IN_VALUE : ELSEWHERE;
  if (outer === IN_VECTOR) return field === ITEMS ? IN_VALUE : ELSEWHERE;
  if (field === VALUE.array) return IN_ARRAY;
  return field === VALUE.dictionary ? IN_DICTIONARY : field === VALUE.vector ? IN_VECTOR : ELSEWHERE;
}

/** A LIMIT error if the message has too many arrays. Any other fault is left for the walker to name. */
export function checkArrayCount(message: Uint8Array): void {
  const reader = new PbfReader(message);
  const [kinds, ends] = [[IN_DICTIONARY], [message.length]];
  const limit = LIMITS.tensors;
  let count = 0;
  try {
    for (let depth = 0; reader.pos < message.length && depth <= MAX_OPEN_MESSAGES && count <= limit;) {
      while (reader.pos >= (ends[depth] ?? 0)) --depth;
      const tag = reader.readVarint();
      const kind = (tag & 7) === DELIMITED ? innerKind(kinds[depth], tag >>> 3) : ELSEWHERE;
      if (kind === IN_ARRAY) ++count;
      if (kind >= IN_ARRAY) {
        reader.skip(tag);
      } else {
        kinds[++depth] = kind;
        ends[depth] = reader.readVarint() + reader.pos;
      }
    }
  } catch {
    // A number is cut off, or a field has no valid wire type.
  }
  checkLimit('tensors', count, 'the start of the file');
}
