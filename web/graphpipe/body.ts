import { describe, fail } from '../errors.js';
import { waitFor, type Patience } from '../waiting.js';

/** No FlatBuffer is larger. */
export const MAX_MESSAGE_BYTES = 2 ** 31 - 1;

export function checkByteLimit(op: string, limit: number): number {
  if (typeof limit !== 'number' || !(limit >= 0))
    fail('ARGUMENT', op, `maxBytes must be a size, got ${describe(limit)}`);
  return Math.min(limit, MAX_MESSAGE_BYTES);
}

/** The whole body, or undefined as soon as it is known to be longer than `limit`. */
export async function readBody(
  { body, headers }: Request | Response,
  limit: number,
  patience: Patience = {},
): Promise<Uint8Array | undefined> {
  if (!body) return new Uint8Array();
  const reader = body.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  while (Math.max(size, Number(headers.get('content-length')) || 0) <= limit) {
    const { done, value } = await waitFor(reader.read(), patience).catch((error: unknown) => {
      reader.cancel().catch(() => undefined);
      throw error;
    });
    if (done) {
      const whole = new Uint8Array(size);
      for (const chunk of chunks.reverse()) whole.set(chunk, (size -= chunk.length));
      return whole;
    }
    chunks.push(value);
    size += value.length;
  }
  await reader.cancel();
  return undefined;
}
