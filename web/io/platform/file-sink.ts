import type { FileHandle } from 'node:fs/promises';

import { PIECE_BYTES, type ByteSink } from '../format.js';
import { cannotWrite } from './system-error.js';

/** Gathers writes that follow one another, so that many small tensors cost few system calls. */
export class FileSink implements ByteSink {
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
