// A file that is written beside its place, and renamed only when it is whole.
import { randomBytes } from 'node:crypto';
import { constants, statSync, type Stats } from 'node:fs';
import { access, open, rename, rm, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';

import { refuse } from '../format.js';
import { FileSink } from './file-sink.js';
import { cannotWrite, refuseSystemError } from './system-error.js';

const ignore = (): undefined => undefined;

/** The file at a path, if there is one. Anything else there is refused. */
export function statFile(path: string): Stats | undefined {
  let stats;
  try {
    stats = statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    cannotWrite(error);
  }
  if (!stats || stats.isFile()) return stats;
  return refuse('IO', `cannot write it: it is ${stats.isDirectory() ? 'a directory' : 'not a regular file'}`);
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

export class Draft {
  readonly sink: FileSink;

  private constructor(
    private readonly file: FileHandle,
    private readonly path: string,
    private readonly target: string,
    private readonly old: Stats | undefined,
  ) {
    this.sink = new FileSink(file);
  }

  /** Refuses a target that could not be written in place, or whose owner the new file cannot be given. */
  static async create(target: string): Promise<Draft> {
    const old = statFile(target);
    if (old) {
      // A rename asks nothing of the old file, and root has access to any.
      if (!(old.mode & 0o200)) refuse('IO', 'cannot write it: it is read-only');
      await access(target, constants.W_OK).catch(cannotWrite);
    }
    const path = join(dirname(target), `.flattensor-${randomBytes(8).toString('hex')}.tmp`);
    // It starts in our own group, which the old file's permissions were not meant for.
    const draft = new Draft(await open(path, 'wx', old ? 0o600 : 0o666).catch(cannotWrite), path, target, old);
    try {
      const { uid, gid } = await draft.file.stat();
      if (old && (uid !== old.uid || gid !== old.gid)) await draft.file.chown(old.uid, old.gid);
      return draft;
    } catch (error) {
      await draft.discard();
      return refuseSystemError('keep the owner and group of')(error);
    }
  }

  async commit(): Promise<void> {
    await this.sink.flush();
    // Last, since chown and writes clear the set-id bits. Some file systems have no permissions to set.
    if (this.old) await this.file.chmod(this.old.mode).catch(ignore);
    // Without this, a power cut could leave the new name on data that never reached the disk.
    await this.file.sync().catch(cannotWrite);
    await this.file.close().catch(cannotWrite);
    await rename(this.path, this.target).catch(cannotWrite);
    // And without this, it could bring back the old file. Not every system can sync a folder.
    await syncFolder(dirname(this.target)).catch(ignore);
  }

  async discard(): Promise<void> {
    await this.file.close().catch(ignore);
    await rm(this.path, { force: true }).catch(ignore);
  }
}
