// Recognises a CNTK file whose fields are not in the order that CNTK writes, and which so has no signature.
import { TensorError } from '../../errors.js';
import { DICTIONARY, ENTRY, MEMBERS, SPLIT_HEADER_BYTES, SPLIT_MARK } from './cntk-schema.js';
import { Wire } from './cntk-wire.js';

const ROUTE_TO_VALUE = [DICTIONARY.entry, ENTRY.value];

function reachesMember(wire: Wire, end: number, depth: number): boolean {
  const inner = ROUTE_TO_VALUE[depth];
  while (wire.next(end)) {
    if (inner === undefined && MEMBERS.has(wire.tag)) return true;
    if (wire.tag === inner && reachesMember(wire, wire.enter(), depth + 1)) return true;
  }
  return false;
}

/** Whether a file's first bytes are sound fields up to an entry whose value holds something. Text has no entry's tag. */
export function startsAsCntk(start: Uint8Array): boolean {
  const isSplit = String.fromCharCode(...start.subarray(0, SPLIT_MARK.length)) === SPLIT_MARK;
  try {
    return reachesMember(new Wire(start.subarray(isSplit ? SPLIT_HEADER_BYTES : 0), Infinity), Infinity, 0);
  } catch (error) {
    if (error instanceof TensorError) return false;
    throw error;
  }
}
