// Finds the file that a path means, and lets those who replace it take turns.
import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';

import { refuse, type ByteSink } from '../format.js';
import { Draft, statFile } from './draft.js';
import { cannotWrite } from './system-error.js';

/** By file, while it is being replaced: the end of the last turn. */
const lastTurns = new Map<string, Promise<unknown>>();

/** The real path of a file, also of one that is yet to be made, or that a dangling link names. */
function follow(path: string): string {
  // The system follows the links first, and refuses a loop, or one that its rules forbid.
  const exists = statFile(path);
  if (path.endsWith('/') || path.endsWith(sep)) refuse('IO', 'cannot write it: it names a directory');
  let link;
  try {
    if (exists) return realpathSync.native(path);
    const folder = realpathSync.native(dirname(path));
    if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return join(folder, basename(path));
    link = readlinkSync(path);
    // `join` would cancel a `..` against a link before it.
    if (!isAbsolute(link)) link = folder + sep + link;
  } catch (error) {
    return cannotWrite(error);
  }
  return follow(link);
}

async function inTurn<T>(file: string, work: () => Promise<T>): Promise<T> {
  // On other systems, names that differ only in case are usually one file.
  const key = process.platform === 'linux' ? file : file.normalize().toLowerCase();
  const turn = (lastTurns.get(key) ?? Promise.resolve()).then(work, work);
  lastTurns.set(key, turn);
  try {
    return await turn;
  } finally {
    if (lastTurns.get(key) === turn) lastTurns.delete(key);
  }
}

/**
 * Replaces a file with what `write` put in the last sink that it asked for. On failure the old file stands, and no other
 * is left. The path is followed before the first wait, so that calls keep their order and their working directory.
 */
export async function replaceFile<T>(
  path: string,
  write: (newSink: () => Promise<ByteSink>) => Promise<T>,
): Promise<T> {
  const target = follow(path);
  return inTurn(target, async () => {
    let draft: Draft | undefined;
    try {
      const result = await write(async () => {
        await draft?.discard();
        draft = await Draft.create(target);
        return draft.sink;
      });
      await draft?.commit();
      return result;
    } catch (error) {
      await draft?.discard();
      throw error;
    }
  });
}
