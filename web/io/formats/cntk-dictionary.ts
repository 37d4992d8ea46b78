// Finds the arrays in a CNTK Dictionary, a protobuf message in which dictionaries and vectors nest.
import { decodeText } from '../../text.js';
import { checkLimit } from '../limits.js';
import { StoredArray, type Holder } from './cntk-array.js';
import { checkArrayCount } from './cntk-count.js';
import { DICTIONARY, ENTRY, ITEMS, MEMBER, MEMBERS } from './cntk-schema.js';
import { Wire } from './cntk-wire.js';
import { Path, spelled, textKey, type Spelling } from './nested-names.js';

/** What a dictionary says of itself. In a model, each variable is a dictionary. */
export interface Description {
  type?: string | undefined;
  uid?: string | undefined;
  name?: string | undefined;
  needsGradient?: boolean;
}

export interface FoundArray {
  readonly path: Spelling;
  /** Whether it is the value of one of a model's variables. */
  readonly isVariable: boolean;
  /** The dictionary that it is in. */
  readonly owner: Description;
  readonly array: StoredArray;
  /** Whether some dictionary around it has arrays under more than one key. */
  isAmongSeveralKeys: boolean;
}

export interface Found {
  readonly root: Description;
  /** In the order of the message. */
  readonly arrays: readonly FoundArray[];
}

class Dictionary {
  readonly description: Description = {};
  /** It has only the keys with arrays under them, so other entries take no memory. */
  readonly #arraysByKey = new Map<string, FoundArray[]>();

  /** Replaces all that an earlier entry with this key had. */
  set(key: Spelling, arrays: FoundArray[]): void {
    this.#arraysByKey.delete(key.exact);
    if (arrays.length > 0) this.#arraysByKey.set(key.exact, arrays);
  }

  finish(): FoundArray[] {
    const arrays: FoundArray[] = [];
    for (const some of this.#arraysByKey.values()) for (const found of some) arrays.push(found);
    if (this.#arraysByKey.size > 1) for (const found of arrays) found.isAmongSeveralKeys = true;
    return arrays;
  }
}

class Vector {
  length = 0;
  readonly arrays: FoundArray[] = [];
}

/** The member that a value holds so far. A string is its bytes, and a member that says nothing of arrays is undefined. */
type Member = Dictionary | Vector | StoredArray | Uint8Array | boolean | undefined;

const [FROM_ENTRY, FROM_ITEM] = [[ENTRY.value], []];

function describe(description: Description, key: string, member: Member): void {
  if (key === 'needs_gradient') description.needsGradient = member === true;
  if (key !== 'type' && key !== 'uid' && key !== 'name') return;
  const text = member instanceof Uint8Array ? member : undefined;
  checkLimit('header bytes', text?.length ?? 0, 'a name');
  description[key] = text && decodeText(text);
}

/** Each `merge` method takes in the message that runs from the wire's position to `end`. */
class Walker {
  readonly #path = new Path('/');

  constructor(private readonly wire: Wire) {}

  mergeDictionary(dictionary: Dictionary, end: number): Dictionary {
    const { wire } = this;
    while (wire.next(end)) if (wire.tag === DICTIONARY.entry) this.#mergeEntry(dictionary, wire.enter());
    return dictionary;
  }

  #mergeEntry(dictionary: Dictionary, end: number): void {
    const { wire } = this;
    const holder = { start: wire.position, end, route: FROM_ENTRY };
    const key = this.#peekKey(end);
    this.#path.enter(key);
    let member: Member;
    while (wire.next(end)) if (wire.tag === ENTRY.value) member = this.#mergeValue(member, wire.enter(), holder);
    describe(dictionary.description, key.plain, member);
    dictionary.set(key, this.#arraysIn(member, dictionary.description));
    this.#path.leave();
  }

  /** The key need not come first, and the last one counts. */
  #peekKey(end: number): Spelling {
    const { wire } = this;
    const start = wire.position;
    let [keyStart, keyEnd] = [0, 0];
    while (wire.next(end)) if (wire.tag === ENTRY.key) [keyStart, keyEnd] = [wire.start, wire.position];
    wire.position = start;
    return textKey(wire.bytes.subarray(keyStart, keyEnd));
  }

  #mergeVector(vector: Vector, end: number): Vector {
    const { wire } = this;
    while (wire.next(end)) {
      if (wire.tag !== ITEMS) continue;
      this.#path.enter(vector.length++);
      const holder = { start: wire.start, end: wire.position, route: FROM_ITEM };
      for (const found of this.#arraysIn(this.#mergeValue(undefined, wire.enter(), holder), {}))
        vector.arrays.push(found);
      this.#path.leave();
    }
    return vector;
  }

  #mergeValue(earlier: Member, end: number, holder: Holder): Member {
    const { wire } = this;
    let member = earlier;
    while (wire.next(end)) if (MEMBERS.has(wire.tag)) member = this.#mergeMember(member, holder);
    return member;
  }

  /** A message merges with an earlier one of its kind. Anything else replaces what the value held. */
  #mergeMember(earlier: Member, holder: Holder): Member {
    const { wire } = this;
    switch (wire.tag) {
      case MEMBER.dictionary:
        return this.mergeDictionary(earlier instanceof Dictionary ? earlier : new Dictionary(), wire.enter());
      case MEMBER.vector:
        return this.#mergeVector(earlier instanceof Vector ? earlier : new Vector(), wire.enter());
      case MEMBER.array: {
        const array = earlier instanceof StoredArray ? earlier : new StoredArray(wire, holder);
        array.merge(wire.enter());
        return array;
      }
      case MEMBER.string:
        return wire.bytes.subarray(wire.start, wire.position);
      case MEMBER.bool:
        return wire.uint64 !== 0;
      default:
        return undefined;
    }
  }

  /** The arrays of the value at the current path, once all its parts are in. */
  #arraysIn(member: Member, owner: Description): FoundArray[] {
    if (member instanceof Dictionary) return member.finish();
    if (member instanceof Vector) return member.arrays;
    if (!(member instanceof StoredArray)) return [];
    const parts = this.#path.steps.map((step) => spelled(step, 'plain'));
    const isVariable = parts.length === 3 && parts[0] === 'inputs' && parts[2] === 'value';
    return [{ path: this.#path.toName(), isVariable, owner, array: member, isAmongSeveralKeys: false }];
  }
}

export function findArrays(message: Uint8Array): Found {
  checkArrayCount(message);
  const root = new Walker(new Wire(message)).mergeDictionary(new Dictionary(), message.length);
  return { root: root.description, arrays: root.finish() };
}
