// Origins for what the caller hands over: bytes, blobs and streams.
import { describe, messageOf, TensorError } from '../../errors.js';
import { bytesOf } from '../../typed-arrays.js';
import { PIECE_BYTES, refuse } from '../format.js';
import { describeCut, type Origin } from './origin.js';

export const typeOf = (value: unknown): string => Object.prototype.toString.call(value).slice('[object '.length, -1);

/** TextDecoder and the like refuse shared memory. */
export const unshared = (bytes: Uint8Array): Uint8Array =>
  typeOf(bytes.buffer) === 'ArrayBuffer' ? bytes : bytes.slice();

const orEnd = (bytes: Uint8Array): Uint8Array | undefined => (bytes.length > 0 ? bytes : undefined);

export function bytesOrigin(bytes: Uint8Array): Origin {
  return {
    size: bytes.length,
    isLocal: true,
    canSeek: true,
    bytes,
    next: (offset, end) => Promise.resolve(orEnd(bytes.subarray(offset, Math.min(end, offset + PIECE_BYTES)))),
    close: () => undefined,
  };
}

export function blobOrigin(blob: Blob): Origin {
  return {
    size: blob.size,
    isLocal: true,
    canSeek: true,
    async next(offset, end) {
      try {
        return orEnd(new Uint8Array(await blob.slice(offset, Math.min(end, offset + 4 * PIECE_BYTES)).arrayBuffer()));
      } catch (error) {
        return refuse('IO', `cannot read it: ${messageOf(error)}`);
      }
    },
    close: () => undefined,
  };
}

/** The chunks of a web stream or a Node one. An abort ends the wait for the next. */
export class Chunks {
  readonly #read: () => Promise<{ done?: boolean; value?: unknown }>;
  readonly #cancel: () => unknown;
  readonly #signal: AbortSignal | undefined;

  constructor(stream: ReadableStream<unknown> | AsyncIterable<unknown>, signal: AbortSignal | undefined) {
    this.#signal = signal;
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
      const { done, value } = await untilAborted(this.#read(), this.#signal);
      if (done) return undefined;
      const bytes = bytesOf(value) ?? refuse('ARGUMENT', `its stream must give bytes, got ${describe(value)}`);
      if (bytes.length > 0) return unshared(bytes);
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

/** The promise's outcome, or the signal's reason if that comes first. */
export function untilAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const onAbort = (): void => {
      reject(signal.reason as Error);
    };
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort);
    void promise.then(resolve, reject).then(() => {
      signal.removeEventListener('abort', onAbort);
    });
  });
}

export function streamOrigin(chunks: Chunks, code: 'HTTP' | 'IO', size?: number): Origin {
  return {
    size,
    isLocal: false,
    canSeek: false,
    async next(offset) {
      try {
        return await chunks.next();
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
