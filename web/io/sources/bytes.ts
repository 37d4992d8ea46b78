// A file in the caller's memory, which is the caller's to change again as soon as the call returns.
import { PIECE_BYTES, refuse } from '../format.js';
import { FORMATS, SIGNATURE_BYTES, type FormatName } from '../registry.js';
import { isShared } from './local.js';
import type { Origin } from './origin.js';

/** What .ften and safetensors put around an index, whose length they start with. */
const FRAME_BYTES = 12;

/** How much of the file must be copied. An index is enough if no more is read, or if it has the rest's checksums. */
function lengthToCopy(bytes: Uint8Array, isIndexOnly: boolean): number {
  const start = String.fromCharCode(...bytes.subarray(0, SIGNATURE_BYTES));
  const is = (format: FormatName): boolean | undefined => FORMATS[format].signature?.test(start);
  const isIndexEnough = is('ften') === true || (isIndexOnly && is('safetensors'));
  if (!isIndexEnough || isShared(bytes)) return bytes.length;
  return Math.max(PIECE_BYTES, FRAME_BYTES + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true));
}

export function bytesOrigin(bytes: Uint8Array, isIndexOnly: boolean): Origin {
  const size = bytes.length;
  let copy: Uint8Array;
  try {
    copy = bytes.slice(0, lengthToCopy(bytes, isIndexOnly));
  } catch {
    refuse('OUT_OF_MEMORY', `there is no room for a copy of its ${String(size)} bytes; pass a Blob or a stream`);
  }
  return {
    size,
    isLocal: true,
    canSeek: true,
    bytes: copy.length === size ? copy : undefined,
    next(offset, end) {
      if (offset >= size) return Promise.resolve(undefined);
      const holder = offset < copy.length ? copy : bytes;
      if (offset >= holder.length) refuse('IO', 'its buffer was transferred or shrunk while it was read');
      return Promise.resolve(holder.subarray(offset, Math.min(end, offset + PIECE_BYTES)));
    },
    close: () => undefined,
  };
}
