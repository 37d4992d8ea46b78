// What holds for the contents of every format, and how its errors reach the user.
import { fail, quote, reworded, showList, TensorError } from '../errors.js';
import { DTYPES } from '../generated/constants.js';
import { checkChoice } from '../options.js';
import { countOf } from '../shapes.js';
import { isPacked, storedLayoutOf, titleOf } from './entries.js';
import { refuse, type Contents, type Entry, type Format } from './format.js';
import { checkLimit, LIMITS } from './limits.js';
import { FORMATS, type FormatName } from './registry.js';
import type { SkippedTensor } from './types.js';

const STRING_SLOT_BYTES = 8;

const labelled = new WeakSet<object>();

/** The error, with the names of the user's function and file in place of the inner op's. Others pass unchanged. */
export function withLabel(op: string, label: string, error: unknown): unknown {
  if (!(error instanceof TensorError) || labelled.has(error)) return error;
  const message = [op, label, error.message.replace(/^\w+: /, '')].filter(Boolean).join(': ');
  const result = reworded(error, message);
  labelled.add(result);
  return result;
}

export function checkFormatName(op: string, format: FormatName): void {
  checkChoice(op, 'format', format, Object.keys(FORMATS));
}

/** Waits for code that is loaded on demand. */
export const fetchCode = <T>(importing: Promise<T>, purpose: string): Promise<T> =>
  importing.catch((cause: unknown) => fail('IO', 'file', `cannot fetch the code for ${purpose}`, { cause }));

export const loadFormat = (name: FormatName): Promise<Format> => fetchCode(FORMATS[name].load(), `the ${name} format`);

export function checkContents({ metadata, entries }: Contents): void {
  checkLimit('tensors', entries.length);
  checkLimit('metadata entries', Object.keys(metadata).length);
  const names = new Set<string>();
  for (const entry of entries) {
    if (entry.shape.length > LIMITS.axes) checkLimit('axes', entry.shape.length, titleOf(entry));
    if (names.has(entry.name)) refuse('FORMAT', `the name ${quote(entry.name)} appears twice`);
    names.add(entry.name);
  }
}

/** The memory that the entries need at least. One that no memory could hold is a LIMIT error. */
export function memoryNeeded(entries: readonly Pick<Entry, 'name' | 'dtype' | 'shape'>[]): number {
  let total = 0;
  for (const entry of entries) {
    const bytes = countOf(entry.shape) * (DTYPES[entry.dtype].bytes || STRING_SLOT_BYTES);
    // The other axes of an empty tensor must still have strides.
    const extent = bytes || countOf(entry.shape.filter(Boolean));
    if (extent > LIMITS['bytes in a tensor']) checkLimit('bytes in a tensor', extent, titleOf(entry));
    total += bytes;
  }
  return total;
}

/** The same, if quantised entries stay so. */
export function memoryNeededPacked(entries: readonly Entry[]): number {
  for (const entry of entries.filter(isPacked))
    checkLimit('quantised values', countOf(entry.shape.filter(Boolean)), titleOf(entry));
  return memoryNeeded(entries.map((entry) => (isPacked(entry) ? { ...entry, ...storedLayoutOf(entry) } : entry)));
}

/** Some of the names, for a message. */
export const listNames = (names: readonly string[]): string => showList(names.map(quote)) || 'no tensors';

export const refuseUnknownName = (name: string, names: readonly string[]): never =>
  refuse('ARGUMENT', `no tensor is named ${quote(name)}; the file has ${listNames(names)}`);

export const refuseSkipped = ({ name, reason }: SkippedTensor): never =>
  refuse('DTYPE', `${titleOf({ name })}: ${reason}`);
