// The page's checkpoint, which the browser keeps across reloads.

const CACHE = 'flattensor-training';
const KEY = 'checkpoint.ften';

/** An insecure page has no caches, and a private window may refuse them. */
async function withCache<T>(use: (cache: Cache) => Promise<T>): Promise<T | undefined> {
  try {
    return await use(await caches.open(CACHE));
  } catch {
    return undefined;
  }
}

export const readCheckpoint = (): Promise<Blob | undefined> =>
  withCache(async (cache) => (await cache.match(KEY))?.blob());

/** Says whether the browser kept it. */
export async function keepCheckpoint(bytes: Uint8Array<ArrayBuffer>): Promise<boolean> {
  return (await withCache((cache) => cache.put(KEY, new Response(bytes)).then(() => true))) ?? false;
}

export async function dropCheckpoint(): Promise<void> {
  await withCache((cache) => cache.delete(KEY));
}
