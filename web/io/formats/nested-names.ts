// Names for the tensors of nested files. Maps are stored in no fixed order, so no name may depend on it.
import { decodeText, encodeText } from '../../text.js';
import { checkLimit, LIMITS } from '../limits.js';

const MAX_NAME = LIMITS['characters in a nested name'];
/** No more of a key is spelled: in characters or in bytes, this is too long for a name. */
export const MAX_KEY = 3 * MAX_NAME + 1;

/** A name or a part of one: as people would write it, and in a form that nothing else has. */
export interface Spelling {
  readonly plain: string;
  readonly exact: string;
}

/** A key, a field or an index. */
export type Step = Spelling | string | number;

export const spelled = (step: Step, form: keyof Spelling): string =>
  typeof step === 'object' ? step[form] : String(step);

/** A key of text, whose exact form has quotes. One that is not UTF-8 has only that form, with its bytes escaped. */
export function textKey(whole: Uint8Array): Spelling {
  const bytes = whole.subarray(0, MAX_KEY);
  const plain = decodeText(bytes);
  if (!plain.includes('\ufffd') || encodeText(plain).join() === bytes.join())
    return { plain, exact: JSON.stringify(plain) };
  const escape = (byte: string): string => `\\x${byte.charCodeAt(0).toString(16)}`;
  const exact = JSON.stringify(String.fromCharCode(...bytes)).replaceAll(/[\x80-\xff]/g, escape);
  return { plain: exact, exact };
}

/** The steps that lead from the root of a file to the value being read. */
export class Path {
  readonly steps: Step[] = [];

  constructor(private readonly separator: string) {}

  enter(step: Step): void {
    if (this.steps.push(step) > LIMITS['levels of nesting']) checkLimit('levels of nesting', this.steps.length);
  }

  leave(): void {
    this.steps.pop();
  }

  /** Many tensors can lie under one long key, so a name's length has a limit. Empty parts are left out. */
  toName(): Spelling {
    const partsOf = (form: keyof Spelling): string[] => this.steps.map((step) => spelled(step, form)).filter(Boolean);
    const lengthOf = (parts: string[]): number => parts.reduce((sum, part) => sum + part.length, 0);
    const [plainParts, exactParts] = [partsOf('plain'), partsOf('exact')];
    checkLimit('characters in a nested name', lengthOf(plainParts), 'the start of a path');
    const plain = plainParts.join(this.separator);
    // Without its exact form, a name that collides is refused as one that appears twice.
    return { plain, exact: lengthOf(exactParts) > MAX_NAME ? plain : exactParts.join(this.separator) };
  }
}

/** Returns a function that gives a name's plain form, or its exact one if the plain could also mean another of these. */
export function chooseAmong(names: readonly Spelling[]): (name: Spelling) => string {
  const uses = countUses(names.flatMap(({ plain, exact }) => (plain === exact ? plain : [plain, exact])));
  return ({ plain, exact }) => (uses.get(plain) === 1 ? plain : exact);
}

export function countUses<T>(items: readonly T[]): Map<T, number> {
  const uses = new Map<T, number>();
  for (const item of items) uses.set(item, (uses.get(item) ?? 0) + 1);
  return uses;
}
