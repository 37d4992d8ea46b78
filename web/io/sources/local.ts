// Origins for what the caller hands over: blobs and streams.
import { describe, messageOf, TensorError } from '../../errors.js';
import { bytesOf } from '../../typed-arrays.js';
import { waitFor, type Patience } from '../../waiting.js';
import { PIECE_BYTES, refuse } from '../format.js';
import { describeCut, type Origin } from './origin.js';

export const typeOf = (value: unknown): string => Object.prototype.toString.call(value).slice('[object '.length, -1);

/** TextDecoder and the like refuse shared memory. */
export const isShared = (bytes: Uint8Array): boolean => typeOf(bytes.buffer) !== 'ArrayBuffer';

export function blobOrigin(blob: Blob): Origin {
  async function next(offset: number, end: number): Promise<Uint8Array | undefined> {
    try {
      const bytes = await blob.slice(offset, Math.min(end, offset + 4 * PIECE_BYTES)).arrayBuffer();
      return bytes.byteLength > 0 ? new Uint8Array(bytes) : undefined;
    } catch (error) {
      return refuse('IO', `cannot read it: ${messageOf(error)}`);
    }
  }
  return {
    size: blob.size,
    isLocal: true,
    canSeek: true,
    next,
    // A browser looks for a change on disk as a read starts, so one more read must vouch for the last.
    async accept() {
      await next(0, 1);
    },
    close: () => undefined,
  };
}

/** The chunks of a web stream or a Node one. An abort or a silence ends the wait for the next. */
export class Chunks {
  readonly #read: () => Promise<{ done?: boolean; value?: unknown }>;
  readonly #cancel: () => unknown;
  readonly #patience: Patience;

  constructor(stream: ReadableStream<unknown> | AsyncIterable<unknown>, patience: Patience) {
    this.#patience = patience;
    if ('getReader' in stream) {
      if (stream.locked) refuse('ARGUMENT', 'its stream is locked by another reader');
      const reader = stream.getReader();
      this.#read = () => reader.read();
      this.#cancel = () => reader.cancel();
    } else {
      const iterator = stream[Symbol.asyncIterator]();
      this.#read = () => iterator.next();
      // A Node stream's iterator would wait for the chunk that is on its way.
      this.#cancel = () => (stream as { destroy?: () => unknown }).destroy?.() ?? iterator.return?.();
    }
  }

  /** One or more bytes, or undefined at the end. */
  async next(): Promise<Uint8Array | undefined> {
    for (;;) {
      const { done, value } = await waitFor(Promise.resolve(this.#read()), this.#patience);
      if (done) return undefined;
      const bytes = bytesOf(value) ?? refuse('ARGUMENT', `its stream must give bytes, got ${describe(value)}`);
      if (bytes.length > 0) return isShared(bytes) ? bytes.slice() : bytes;
    }
  }

  /** For a body that has given its last byte. Cancelling it would lose its connection and its place in the HTTP cache. */
  drain(): void {
    this.#read()
      .then(this.#cancel)
      .catch(() => undefined);
  }

  /** Does not wait: cancelling one branch of a cloned response settles only with the other. */
  cancel(): void {
    Promise.resolve(this.#cancel()).catch(() => undefined);
  }
}

export function streamOrigin(chunks: Chunks, code: 'HTTP' | 'IO', size?: number): Origin {
  return {
    size,
    isLocal: false,
    canSeek: false,
    isOnce: true,
    async next(offset) {
      try {
        const chunk = await chunks.next();
        // A program's stream may fill the same buffer again while the reader still holds this chunk.
        return code === 'IO' ? chunk?.slice() : chunk;
      } catch (error) {
        if (error instanceof TensorError) throw error;
        return refuse(code, `the stream was ${describeCut(offset, size)} (${messageOf(error)})`);
      }
    },
    close() {
      chunks.cancel();
    },
  };
}
