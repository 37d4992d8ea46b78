// What files need of Node. The build gives browsers browser.ts in its place, as '#files'.
import { fstatSync, type Stats } from 'node:fs';
import { open, realpath, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { PIECE_BYTES, refuse } from '../format.js';
import { Restart, type Origin } from '../sources/origin.js';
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

/**
 * The real path of a file in the folder of `path`. A link may lead out only to where `path` itself leads, as in a
 * Hugging Face cache, whose files are all links into one folder.
 */
export async function pathBeside(path: string, relativePath: string): Promise<string> {
  const cannotRead = refuseSystemError('read');
  const resolve = (name: string): Promise<string> => realpath(name).catch(cannotRead);
  const folder = await resolve(dirname(path));
  const found = await resolve(join(folder, relativePath));
  if (!found.startsWith(join(folder, sep)) && dirname(found) !== dirname(await resolve(path)))
    refuse('FORMAT', "it is a link that leads out of the model's folder");
  if (!(await stat(found).catch(cannotRead)).isFile()) refuse('IO', 'it is not a regular file');
  return found;
}

/** Waits out the tick of the file system's clock in which the file last changed, since a write within it would not show. */
async function settle({ ctimeMs }: Stats): Promise<void> {
  const tickMs = ctimeMs % 1000 === 0 ? 2000 : 20;
  const age = Date.now() - ctimeMs;
  if (Math.abs(age) < tickMs) await sleep(tickMs - age);
}

/** A writer can put mtime back, but not ctime. That also moves when another file takes the name, which harms nothing. */
const wasWritten = (before: Stats, now: Stats): boolean =>
  now.size !== before.size ||
  now.mtimeMs !== before.mtimeMs ||
  (now.ctimeMs !== before.ctimeMs && now.nlink === before.nlink);

/** A file, or a pipe such as /dev/stdin. */
export async function openPath(path: string): Promise<Origin> {
  const cannotRead = refuseSystemError('read');
  const file = await open(path).catch(cannotRead);
  const stats = await file.stat().catch(async (error: unknown) => {
    await file.close();
    return cannotRead(error);
  });
  const canSeek = stats.isFile();
  if (canSeek) await settle(stats);
  async function readInto(offset: number, target: Uint8Array): Promise<number> {
    let bytesRead, isChanged;
    try {
      ({ bytesRead } = await file.read(target, 0, target.length, canSeek ? offset : null));
      // This costs less than a trip to the thread pool.
      isChanged = canSeek && wasWritten(stats, fstatSync(file.fd));
    } catch (error) {
      return cannotRead(error);
    }
    if (isChanged) throw new Restart('IO', 'the file changed while it was read');
    return bytesRead;
  }
  return {
    size: canSeek ? stats.size : undefined,
    isLocal: canSeek,
    canSeek,
    isOnce: !canSeek,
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
