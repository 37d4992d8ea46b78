import { modelSlot } from '../models/slot.js';
import { breathe, serve } from '../shared/remote.js';
import { passagesOf, Searcher } from './searcher.js';

const MATCHES = 6;

const { open, model } = modelSlot(Searcher);
let latestSearch = 0;

const api = {
  open,

  /** Gives nothing if a newer search arrives first, which goes on from the passages that this one embedded. */
  async search({ documents, query }: { documents: string; query: string }, report: (share: number) => void) {
    const thisSearch = ++latestSearch;
    const passages = passagesOf(documents);
    // A burst of keystrokes is waiting as a queue of calls, of which only the last matters.
    await new Promise((resolve) => setTimeout(resolve));
    if (thisSearch !== latestSearch) return undefined;
    for (const done of model().index(passages)) {
      report(done / passages.length);
      await breathe();
      if (thisSearch !== latestSearch) return undefined;
    }
    const start = performance.now();
    const matches = query.trim() ? model().search(query, MATCHES) : [];
    return { matches, passages: passages.length, time: performance.now() - start };
  },
};

export type Api = typeof api;
serve(api);
