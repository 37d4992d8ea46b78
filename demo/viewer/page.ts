import type { FormatName } from 'flattensor';

import { byId, part } from '../shared/dom.js';
import { showFacts } from '../shared/figures.js';
import { count, counted, shortened } from '../shared/format.js';
import { fileOpener } from '../shared/opener.js';
import { Remote } from '../shared/remote.js';
import { Status } from '../shared/status.js';
import { forgetTensors, showTensors } from './panel.js';
import type { Api } from './worker.js';

const formats = byId('format', HTMLSelectElement);
const status = new Status('status');

function showNotes(id: string, title: string, notes: [name: string, text: string][]): void {
  part(`${id}-part`).hidden = notes.length === 0;
  part(`${id}-count`).textContent = `${title} (${count(notes.length)})`;
  showFacts(part(id), Object.fromEntries(notes.map(([name, text]) => [name, shortened(text)])));
}

const openCurrent = fileOpener(new URL('../digits/digits.ften', location.href).href, (source) => {
  status.attempt({ what: 'The file did not open' }, async ({ signal, onProgress }) => {
    forgetTensors();
    onProgress();
    const worker = new Remote<Api>(signal);
    const chosen = (formats.value || undefined) as FormatName | undefined;
    const {
      format,
      metadata,
      tensors,
      skipped = [],
    } = await worker.call('list', { source, format: chosen }, onProgress);
    showNotes(
      'skipped',
      'Skipped members',
      skipped.map(({ name, reason }) => [name, reason]),
    );
    showNotes('metadata', 'Metadata', Object.entries(metadata));
    showTensors(worker, tensors);
    return `${source.name}: ${format}, with ${counted(tensors.length, 'tensor')}.`;
  });
});
formats.addEventListener('change', openCurrent);
openCurrent();
