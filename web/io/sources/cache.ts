// Keeps whole files in the Cache API. The cache only ever helps: when it fails, the load goes on without it.
import { encodeText } from '../../text.js';
import { PIECE_BYTES } from '../format.js';
import { isForAnyone, mayStore } from './audience.js';
import { discard, type Endpoint } from './endpoint.js';
import { HttpOrigin } from './http.js';
import { digestOf } from './integrity.js';
import { blobOrigin } from './local.js';
import type { Origin } from './origin.js';
import { revalidate, type Verdict } from './revalidate.js';
import { dateOf, hasStrongTag } from './validators.js';

/** Each new token would otherwise leave one more copy behind. */
const MAX_COPIES_OF_URL = 3;
/** Marks a copy that may be used without the server's word. */
const FOR_ANYONE = 'x-for-anyone';

async function ignoringFailure<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch {
    return undefined;
  }
}

interface Copy {
  readonly headers: Headers;
  readonly file: Blob;
}

/** Where the copy for one kind of request is kept. Queries and headers hold secrets, so the key has only digests. */
class Slot {
  private constructor(
    private readonly cache: Cache,
    /** What the keys of one URL start with. */
    private readonly prefix: string,
    private readonly key: string,
  ) {}

  static async open(cacheName: string, { url, headers, settings }: Endpoint): Promise<Slot> {
    const cache = await caches.open(cacheName);
    // A copy under the bare URL does not say whose it is.
    await cache.delete(url);
    const { origin, pathname, search } = new URL(url);
    const digest = (...parts: unknown[]): Promise<string> =>
      digestOf('SHA-256', encodeText(JSON.stringify([origin, pathname, search, ...parts])));
    const prefix = `${origin}${pathname}?${await digest()}.`;
    const { credentials, mode, redirect } = settings;
    return new Slot(cache, prefix, prefix + (await digest([...headers], credentials, mode, redirect)));
  }

  read(): Promise<Copy | undefined> {
    return ignoringFailure(async () => {
      const stored = await this.cache.match(this.key);
      return stored && { headers: stored.headers, file: await stored.blob() };
    });
  }

  async forget(): Promise<boolean> {
    return (await ignoringFailure(() => this.cache.delete(this.key))) ?? false;
  }

  async write({ headers, file }: Copy): Promise<void> {
    const others = (await this.cache.keys()).filter(({ url }) => url.startsWith(this.prefix) && url !== this.key);
    for (const oldest of others.slice(0, 1 - MAX_COPIES_OF_URL)) await this.cache.delete(oldest);
    await this.cache.put(this.key, new Response(file, { headers }));
  }
}

/** Copies a download into blobs, which the browser keeps outside the page, and stores them if the file is sound. */
function recording(origin: HttpOrigin, store: (file: Blob) => Promise<void>): Origin {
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
    accept: () => ignoringFailure(() => store(new Blob([...blobs, ...chunks]))),
    reject: () => origin.reject(),
    close() {
      origin.close();
    },
  };
}

async function store(slot: Slot, endpoint: Endpoint, received: Headers, file: Blob): Promise<void> {
  const headers = new Headers({ date: dateOf(received) });
  for (const name of ['etag', 'last-modified', 'cache-control']) {
    const value = received.get(name);
    if (value !== null) headers.set(name, value);
  }
  if (await isForAnyone(endpoint, headers, file)) headers.set(FOR_ANYONE, '1');
  // Two users' files may well have one date.
  else if (!hasStrongTag(headers)) return;
  await slot.write({ headers, file });
}

/** What to do about a stored copy, within what a Request's own cache mode allows. */
async function judge(endpoint: Endpoint, { headers: stored, file }: Copy): Promise<Verdict> {
  const { cache } = endpoint.settings;
  if (cache === 'reload') return 'outdated';
  if (stored.has(FOR_ANYONE) && (cache === 'force-cache' || cache === 'only-if-cached')) return 'current';
  const verdict = await revalidate(endpoint, stored, file);
  return verdict === 'unreachable' && stored.has(FOR_ANYONE) && cache !== 'no-cache' ? 'current' : verdict;
}

export async function openCached(endpoint: Endpoint, cacheName: string, isWhole: boolean): Promise<Origin> {
  const slot = await ignoringFailure(() => Slot.open(cacheName, endpoint));
  if (!slot) return HttpOrigin.open(endpoint, isWhole);

  const stored = await slot.read();
  const verdict = stored && (await judge(endpoint, stored));
  if (stored && verdict === 'current') return { ...blobOrigin(stored.file), reject: () => slot.forget() };
  if (stored && verdict !== 'unreachable') await slot.forget();

  const response = typeof verdict === 'object' ? verdict : undefined;
  if (response && !isWhole) discard(response);
  const origin = response && isWhole ? new HttpOrigin(endpoint, response) : await HttpOrigin.open(endpoint, isWhole);
  if (!isWhole || !mayStore(endpoint, origin.headers)) return origin;
  return recording(origin, (file) => store(slot, endpoint, origin.headers, file));
}
