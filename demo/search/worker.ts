import { MODELS } from '../models/catalog.js';
import { folderOf, modelSlot } from '../models/slot.js';
import { breathe, serve } from '../shared/remote.js';
import { linesOf } from './passages.js';
import { Searcher } from './searcher.js';

const MATCHES = 6;

const { open, model } = modelSlot((from, options) => Searcher.open(folderOf(from, MODELS.search), options));
let searching = new AbortController();

const api = {
  open,

  /** Gives nothing if it is interrupted. The next search goes on from the passages that this one embedded. */
  async search({ documents, query }: { documents: string; query: string }, report: (share: number) => void) {
    const { signal } = (searching = new AbortController());
    await model().index(linesOf(documents), async (share) => {
      report(share);
      await breathe();
      return !signal.aborted;
    });
    if (signal.aborted) return undefined;
    const start = performance.now();
    const matches = query.trim() ? await model().search(query, MATCHES) : [];
    return { matches, passages: model().passageCount, time: performance.now() - start };
  },

  interrupt() {
    searching.abort();
  },
};

export type Api = typeof api;
serve(api);
