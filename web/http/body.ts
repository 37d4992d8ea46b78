// The bodies of requests and responses, which are copied as seldom as can be.
import { describe, fail } from '../errors.js';
import { copyToShared } from '../io/sources/copy.js';
import { waitFor, type Patience } from '../waiting.js';

/** No FlatBuffer is larger, and engines refuse larger arrays. */
export const MAX_MESSAGE_BYTES = 2 ** 31 - 1;

export function checkByteLimit(op: string, limit: number): number {
  if (typeof limit !== 'number' || !(limit >= 0))
    fail('ARGUMENT', op, `maxBytes must be a size, got ${describe(limit)}`);
  return Math.min(limit, MAX_MESSAGE_BYTES);
}

/** Bytes that stay in the chunks that they came in, until they are taken from the front. */
export class Body {
  /** How many have not been taken. */
  length: number;
  /** The next is last. */
  readonly #chunks: Uint8Array[];

  constructor(chunks: readonly Uint8Array[]) {
    this.#chunks = chunks.toReversed();
    this.length = chunks.reduce((sum, { length }) => sum + length, 0);
  }

  /** Fills `target`, which may be in WASM memory. There must be that many bytes. */
  moveTo(target: Uint8Array): void {
    for (let filled = 0; filled < target.length;) {
      const part = this.#takeFromChunk(target.length - filled);
      copyToShared(target, filled, part);
      filled += part.length;
    }
  }

  /** The next bytes in a new array. */
  takeCopy(length = this.length): Uint8Array<ArrayBuffer> {
    let copy;
    try {
      copy = new Uint8Array(length);
    } catch (cause) {
      fail('OUT_OF_MEMORY', 'message', `the engine refused an array of ${String(length)} bytes`, { cause });
    }
    this.moveTo(copy);
    return copy;
  }

  /** The same, or a view where one chunk has them all. */
  take(length = this.length): Uint8Array {
    return (this.#chunks.at(-1)?.length ?? -1) >= length ? this.#takeFromChunk(length) : this.takeCopy(length);
  }

  #takeFromChunk(most: number): Uint8Array {
    const chunk = this.#chunks.pop() as Uint8Array;
    this.length -= Math.min(chunk.length, most);
    if (chunk.length <= most) return chunk;
    this.#chunks.push(chunk.subarray(most));
    return chunk.subarray(0, most);
  }
}

export interface Reading extends Patience {
  /** Is told the size of each chunk, and may throw to stop the reading. */
  readonly onChunk?: (bytes: number) => void;
}

/** The whole body, or undefined as soon as it is known to be longer than `limit`. */
export async function readBody(
  { body, headers }: Pick<Response, 'body' | 'headers'>,
  limit: number,
  reading: Reading = {},
): Promise<Body | undefined> {
  if (!body) return new Body([]);
  const reader = body.getReader();
  const chunks: Uint8Array[] = [];
  const declared = Number(headers.get('content-length')) || 0;
  try {
    for (let size = 0; Math.max(size, declared) <= limit;) {
      const { done, value } = await waitFor(reader.read(), reading);
      if (done) return new Body(chunks);
      reading.onChunk?.(value.length);
      chunks.push(value);
      size += value.length;
    }
    return undefined;
  } finally {
    reader.cancel().catch(() => undefined);
  }
}

/** For a handler's own reply, which needs no limit. Unlike `arrayBuffer`, it does not copy a body of one chunk. */
export const bytesOfReply = async (response: Response): Promise<Uint8Array> =>
  ((await readBody(response, Infinity)) as Body).take();

/** A Request or a Response would copy the bytes themselves, but takes a stream as it is. */
export const streamOf = (bytes: Uint8Array): ReadableStream<Uint8Array> =>
  new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
