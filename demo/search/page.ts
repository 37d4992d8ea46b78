import { MODELS } from '../models/catalog.js';
import { modelPanel } from '../models/panel.js';
import { byId, part, reveal } from '../shared/dom.js';
import { showBars } from '../shared/figures.js';
import { onChosenOrDropped } from '../shared/files.js';
import { byteSize, counted, milliseconds, percent } from '../shared/format.js';
import { coalesced, type Remote } from '../shared/remote.js';
import { Status } from '../shared/status.js';
import { linesOf, textOf } from './passages.js';
import { SAMPLES } from './samples.js';
import type { Api } from './worker.js';

/** Embedding this much takes minutes. */
const MOST_BYTES = 2e6;

const query = byId('query', HTMLInputElement);
const documents = byId('documents', HTMLTextAreaElement);
const timing = new Status('timing');
const filesStatus = new Status('files-status');
let search: (() => void) | undefined;

async function searchWith(worker: Remote<Api>): Promise<void> {
  const found = await worker.call('search', { documents: documents.value, query: query.value }, (share) => {
    timing.say(`Reading the documents… ${percent(share)}`);
  });
  if (!found) return;
  const bars = found.matches.map(({ text, score }) => ({
    label: text,
    share: Math.max(score, 0),
    value: score.toFixed(2),
  }));
  showBars(part('matches'), bars);
  timing.say(`Searched ${counted(found.passages, 'passage')} in ${milliseconds(found.time)}.`);
  const best = part('matches').firstElementChild;
  if (best && document.activeElement === query) reveal(best);
}

/** One search runs at a time, and a newer one cuts it short. */
function searcherOn(worker: Remote<Api>): () => void {
  const run = coalesced(
    () => searchWith(worker),
    (error) => {
      showBars(part('matches'), []);
      timing.fail(error, { what: 'The search failed' });
    },
  );
  return () => {
    // If the worker has failed, the search says so.
    worker.call('interrupt').catch(() => undefined);
    run();
  };
}

function useWorker(worker?: Remote<Api>): void {
  showBars(part('matches'), []);
  timing.say(worker ? '' : 'Load a model to search.');
  search = worker && searcherOn(worker);
  search?.();
}

async function addFiles(files: File[]): Promise<string> {
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  if (bytes > MOST_BYTES) throw new Error(`that is ${byteSize(bytes)}, and this page takes ${byteSize(MOST_BYTES)}`);
  const texts = await Promise.all(files.map(async (file) => textOf(await file.arrayBuffer(), file.name)));
  const lines = linesOf(texts.join('\n'));
  documents.value = [documents.value.trimEnd(), ...lines].filter(Boolean).join('\n');
  documents.scrollTop = documents.scrollHeight;
  search?.();
  return `Added ${counted(lines.length, 'line')} from ${files.map(({ name }) => name).join(', ')}.`;
}

documents.value = SAMPLES.join('\n');
for (const field of [query, documents]) field.addEventListener('input', () => search?.());
onChosenOrDropped('files', (files) => {
  filesStatus.attempt({ what: 'Nothing was added', retry: null }, () => addFiles(files));
});
modelPanel<Api>(MODELS.search, useWorker);
useWorker();
