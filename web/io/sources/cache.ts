// Keeps whole files in the Cache API. The cache only ever helps: when it fails, the load goes on without it.
import { PIECE_BYTES } from '../format.js';
import { discard, versionOf, type Endpoint } from './endpoint.js';
import { HttpOrigin } from './http.js';
import { blobOrigin } from './local.js';
import type { Origin } from './origin.js';

const VALIDATORS = { etag: 'if-none-match', 'last-modified': 'if-modified-since' };

async function ignoringFailure<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch {
    return undefined;
  }
}

/** The validators among `headers`, under their own names or as conditions. */
function validators(headers: Headers, asConditions: boolean): Record<string, string> {
  const picked: Record<string, string> = {};
  for (const [name, condition] of Object.entries(VALIDATORS)) {
    const value = headers.get(name);
    if (value !== null) picked[asConditions ? condition : name] = value;
    // A date would only blur an ETag.
    if (value !== null && asConditions) break;
  }
  return picked;
}

/** Whether the stored copy should be used: it is current, or the server is out of reach. Otherwise the response. */
async function revalidate(endpoint: Endpoint, stored: Headers): Promise<Response | true> {
  let answer = await endpoint.attempt(validators(stored, true));
  // Another origin may not allow the condition.
  if (typeof answer === 'string') answer = await endpoint.attempt({});
  if (typeof answer === 'string') return true;
  const version = versionOf(stored);
  const isCurrent = answer.status === 304 || (answer.ok && version !== null && version === versionOf(answer.headers));
  if (!isCurrent && answer.status !== 429 && answer.status < 500) return answer;
  discard(answer);
  return true;
}

/** Copies a download into blobs, which the browser keeps outside the page, and stores them if the file is sound. */
function recording(origin: HttpOrigin, store: (response: Response) => Promise<void>): Origin {
  const blobs: Blob[] = [];
  let chunks: Uint8Array<ArrayBuffer>[] = [];
  let batchStart = 0;
  origin.canSeek = false;
  return {
    get size() {
      return origin.size;
    },
    isLocal: false,
    canSeek: false,
    async next(offset, end) {
      if (offset - batchStart > 8 * PIECE_BYTES) {
        blobs.push(new Blob(chunks));
        [chunks, batchStart] = [[], offset];
      }
      const chunk = await origin.next(offset, end);
      if (chunk) chunks.push(chunk as Uint8Array<ArrayBuffer>);
      return chunk;
    },
    accept: () =>
      ignoringFailure(() =>
        store(new Response(new Blob([...blobs, ...chunks]), { headers: validators(origin.headers, false) })),
      ),
    close() {
      origin.close();
    },
  };
}

export async function openCached(endpoint: Endpoint, cacheName: string, isWhole: boolean): Promise<Origin> {
  const { url } = endpoint;
  // `caches` is missing in Node and on insecure pages.
  const cache = await ignoringFailure(() => caches.open(cacheName));
  if (!cache) return HttpOrigin.open(endpoint, isWhole);
  const forget = async (): Promise<boolean> => (await ignoringFailure(() => cache.delete(url))) ?? false;

  const stored = await ignoringFailure(() => cache.match(url));
  const verdict = stored && (await revalidate(endpoint, stored.headers));
  const blob = stored && verdict === true ? await ignoringFailure(() => stored.blob()) : undefined;
  if (blob) return { ...blobOrigin(blob), reject: forget };

  const response = typeof verdict === 'object' ? verdict : undefined;
  if (response?.ok) await forget();
  if (response && !isWhole) discard(response);
  const origin = response && isWhole ? new HttpOrigin(endpoint, response) : await HttpOrigin.open(endpoint, isWhole);
  return isWhole ? recording(origin, (file) => cache.put(url, file)) : origin;
}
