import { MODELS } from '../models/catalog.js';
import { modelPanel } from '../models/panel.js';
import { byId, onFiles } from '../shared/dom.js';
import { showBars } from '../shared/figures.js';
import { count, milliseconds, percent } from '../shared/format.js';
import type { Remote } from '../shared/remote.js';
import { clearFailure, showFailure } from '../shared/status.js';
import { SAMPLES } from './samples.js';
import type { Api } from './worker.js';

const query = byId('query', HTMLInputElement);
const documents = byId('documents', HTMLTextAreaElement);
const timing = byId('timing', HTMLElement);
let worker: Remote<Api> | undefined;

async function search(): Promise<void> {
  const found = await worker?.call('search', { documents: documents.value, query: query.value }, (share) => {
    timing.textContent = `Reading the documents… ${percent(share)}`;
  });
  if (!found) return;
  const bars = found.matches.map(({ text, score }) => ({
    label: text,
    share: Math.max(score, 0),
    value: score.toFixed(2),
  }));
  showBars(byId('matches', HTMLElement), bars);
  timing.textContent = `Searched ${count(found.passages)} passages in ${milliseconds(found.time)}.`;
}

async function readDocuments(files: File[]): Promise<void> {
  clearFailure();
  const texts = await Promise.all(files.map((file) => file.text()));
  const binary = files.find((_, index) => texts[index]?.includes('\0'));
  if (binary) throw new Error(`${binary.name} is not UTF-8 text`);
  documents.value = texts.join('\n');
  await search();
}

documents.value = SAMPLES.join('\n');
for (const field of [query, documents]) field.addEventListener('input', () => void search().catch(showFailure));
onFiles(byId('files', HTMLInputElement), (files) => void readDocuments(files).catch(showFailure));
modelPanel<Api>(MODELS.minilm, (opened) => {
  worker = opened;
  search().catch(showFailure);
});
