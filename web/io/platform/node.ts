// What files need of Node. The build gives browsers browser.ts in its place, as '#files'.
import { open } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';

import { PIECE_BYTES } from '../format.js';
import type { Origin } from '../sources/origin.js';
import { refuseSystemError } from './system-error.js';

export { replaceFile } from './replace-file.js';

/** Whether responses from other origins show only some of their headers. */
export const HIDES_HEADERS = false as boolean;

/** The path that an address means, or undefined if it is to be fetched. */
export function pathOf(address: string): string | undefined {
  if (!/^\s*([a-z][\w+.-]+:\/\/|(https?|blob|data|file):)/i.test(address)) return address;
  try {
    return fileURLToPath(address);
  } catch {
    return undefined;
  }
}

export const resolveUrl = (address: string): URL => new URL(address);

/** A file, or a pipe such as /dev/stdin. */
export async function openPath(path: string): Promise<Origin> {
  const cannotRead = refuseSystemError('read');
  const file = await open(path).catch(cannotRead);
  const stats = await file.stat().catch(async (error: unknown) => {
    await file.close();
    return cannotRead(error);
  });
  const canSeek = stats.isFile();
  const readInto = async (offset: number, target: Uint8Array): Promise<number> =>
    (await file.read(target, 0, target.length, canSeek ? offset : null).catch(cannotRead)).bytesRead;
  return {
    size: canSeek ? stats.size : undefined,
    isLocal: canSeek,
    canSeek,
    readInto: canSeek ? readInto : undefined,
    async next(offset, end) {
      // A pipe gives little at a time, whatever is asked of it.
      const buffer = new Uint8Array(
        canSeek ? Math.max(0, Math.min(end, stats.size, offset + PIECE_BYTES) - offset) : 2 ** 16,
      );
      const count = await readInto(offset, buffer);
      return count > 0 ? buffer.subarray(0, count) : undefined;
    },
    close: () => file.close(),
  };
}
