// Writes a file beside its place, and renames it only when it is whole.
import { randomBytes } from 'node:crypto';
import { open, realpath, rename, rm, stat, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';

import { PIECE_BYTES, refuse, type ByteSink } from '../format.js';
import { refuseSystemError } from './system-error.js';

const cannotWrite = refuseSystemError('write');

/** Gathers writes that follow one another, so that many small tensors cost few system calls. */
class FileSink implements ByteSink {
  size = 0;
  /** Holds less than one piece between calls, so there is always room for another. */
  readonly #batch = new Uint8Array(2 * PIECE_BYTES);
  #batchOffset = 0;
  #batchLength = 0;

  constructor(private readonly file: FileHandle) {}

  reserve(): void {
    // A file grows with no copy.
  }

  async write(bytes: Uint8Array, offset = this.size): Promise<void> {
    if (bytes.length === 0) return;
    this.size = Math.max(this.size, offset + bytes.length);
    if (offset === this.#batchOffset + this.#batchLength && bytes.length <= PIECE_BYTES) {
      this.#batch.set(bytes, this.#batchLength);
      this.#batchLength += bytes.length;
      if (this.#batchLength >= PIECE_BYTES) await this.flush();
    } else {
      const stable = bytes.length <= PIECE_BYTES ? bytes.slice() : bytes;
      await this.flush();
      await this.#writeOut(stable, offset);
    }
  }

  async flush(): Promise<void> {
    await this.#writeOut(this.#batch.subarray(0, this.#batchLength), this.#batchOffset);
    this.#batchLength = 0;
  }

  /** The system may write less than it is given, and takes under 2 GiB in a call. */
  async #writeOut(bytes: Uint8Array, offset: number): Promise<void> {
    for (let done = 0; done < bytes.length;) {
      const part = bytes.subarray(done, done + 64 * PIECE_BYTES);
      done += (await this.file.write(part, 0, part.length, offset + done).catch(cannotWrite)).bytesWritten;
    }
    this.#batchOffset = offset + bytes.length;
  }
}

/** Follows a link to the file, and keeps its permissions. On failure the old file stands, and no other is left. */
export async function replaceFile(path: string, write: (sink: ByteSink) => Promise<void>): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const old = await stat(target).catch(() => undefined);
  if (old && !old.isFile())
    refuse('IO', `cannot write it: it is ${old.isDirectory() ? 'a directory' : 'not a regular file'}`);
  const temporary = join(dirname(target), `.flattensor-${randomBytes(8).toString('hex')}.tmp`);
  const file = await open(temporary, 'wx', old?.mode).catch(cannotWrite);
  try {
    // `open` applied the umask. Some file systems have no permissions to set.
    if (old) await file.chmod(old.mode).catch(() => undefined);
    const sink = new FileSink(file);
    await write(sink);
    await sink.flush();
    // Without this, a power cut could leave the new name on data that never reached the disk.
    await file.sync().catch(cannotWrite);
    await file.close().catch(cannotWrite);
    await rename(temporary, target).catch(cannotWrite);
  } catch (error) {
    await file.close().catch(() => undefined);
    await rm(temporary, { force: true });
    throw error;
  }
}
