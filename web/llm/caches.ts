// Which generation has which cache.
import type { Cache } from './cache.js';

/** One generation's hold on a cache. */
export interface Lease {
  /** The cache to use for the next step. */
  cache(): Cache;
  end(): void;
}

/**
 * Each new generation takes over the shared cache, since an unfinished one has most likely been abandoned. If that one
 * does go on, it reads its tokens again into a cache of its own.
 */
export class Caches {
  readonly #shared: Cache;
  #holder: Lease | undefined;
  /** Weak, so that the collector can free the cache of a generation that was dropped. */
  readonly #others = new Set<WeakRef<Cache>>();

  constructor(private readonly newCache: () => Cache) {
    this.#shared = newCache();
  }

  lease(): Lease {
    let own: { cache: Cache; reference: WeakRef<Cache> } | undefined;
    const lease: Lease = {
      cache: () => {
        if (this.#holder === lease) return this.#shared;
        if (!own) {
          const cache = this.newCache();
          own = { cache, reference: new WeakRef(cache) };
          this.#others.add(own.reference);
        }
        return own.cache;
      },
      end: () => {
        if (!own) return;
        own.cache.dispose();
        this.#others.delete(own.reference);
      },
    };
    return (this.#holder = lease);
  }

  dispose(): void {
    this.#shared.dispose();
    for (const reference of this.#others) reference.deref()?.dispose();
  }
}
