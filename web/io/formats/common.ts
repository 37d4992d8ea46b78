// What the formats that are loaded on demand share. ften.ts must not use it, or every page would fetch it.
import type { DType } from '../../dtype.js';
import { fromBytes } from '../../functions/from-values.js';
import { callAs, type OpLike, type ResultOf } from '../../runtime/call.js';
import { countOf } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { titleOf } from '../entries.js';
import { refuse, type Contents, type Entry } from '../format.js';
import { checkLimit } from '../limits.js';

export function refuseCutOff(expected: number, actual: number): never {
  return refuse('FORMAT', `it is cut off: expected at least ${String(expected)} bytes, got ${String(actual)}`);
}

/** Refuses a shape past the limits. A zero counts as one, so that an empty tensor's other sizes are bounded too. */
export function checkShape(shape: readonly number[], elementBytes: number, subject: string): void {
  checkLimit('axes', shape.length, subject);
  const extent = countOf(shape.filter(Boolean));
  checkLimit('bytes in a tensor', shape.includes(0) ? extent : extent * elementBytes, subject);
}

/** Returns a function that gives each name back, with `_2`, `_3` and so on after one that it has seen. */
export function uniqueNames(): (name: string) => string {
  const uses = new Map<string, number>();
  return (name) => {
    let count = uses.get(name) ?? 1;
    let unique = name;
    while (uses.has(unique)) unique = `${name}_${String(++count)}`;
    uses.set(unique, 1).set(name, count);
    return unique;
  };
}

type Unpacker = OpLike<[bytes: Tensor], unknown>;

/** @internal Runs an op that takes a buffer. `label` starts the message of an error. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- As for `call`.
export function unpack<Name extends Unpacker, Result extends ResultOf<Name>>(
  op: Name,
  bytes: Uint8Array,
  label: string = op,
): Result {
  const buffer = fromBytes(bytes, { shape: bytes.length, dtype: 'uint8' });
  try {
    return callAs<Unpacker, Result>(label, op, buffer);
  } finally {
    buffer.dispose();
  }
}

export const withoutMetadata = (entries: readonly Entry[]): Contents => ({
  metadata: Object.create(null) as Record<string, string>,
  entries,
});

/** For writers: refuses a dtype that the format lacks, and suggests the cast to `nearest`, if there is one. */
export function refuseDType(format: string, entry: Entry, nearest?: DType): never {
  const advice = nearest ? `convert it with astype('${nearest}'), or use` : 'use';
  return refuse('DTYPE', `${titleOf(entry)} is ${entry.dtype}, which ${format} cannot hold; ${advice} the ften format`);
}

/** For writers: refuses metadata, which the format has no place for. */
export function entriesOnly(format: string, { metadata, entries }: Contents): readonly Entry[] {
  if (Object.keys(metadata).length > 0) {
    refuse('ARGUMENT', `${format} cannot hold metadata; leave it out, or use the ften or safetensors format`);
  }
  return entries;
}

/** For writers of formats that hold one tensor and nothing else. */
export function onlyEntry(format: string, contents: Contents): Entry {
  const [entry, ...others] = entriesOnly(format, contents);
  if (entry && others.length === 0) return entry;
  const got = String(contents.entries.length);
  return refuse('ARGUMENT', `${format} holds one tensor, got ${got}; pick one, or use the ften format`);
}
