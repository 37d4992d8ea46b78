// The card of panel.html, which loads a model into a worker.
import { byId, create, onSubmit, part } from '../shared/dom.js';
import { type Files, onChosen } from '../shared/files.js';
import { offerGpu } from '../shared/gpu.js';
import { type Methods, Remote } from '../shared/remote.js';
import { Status } from '../shared/status.js';
import { hubUrl, type Precision, type Published } from './catalog.js';
import type { ModelApi } from './slot.js';

const FAILURE = {
  what: 'The model did not load',
  advice: 'You can also download its files and choose them here. A server on another origin must allow CORS.',
};

const depthOf = ({ webkitRelativePath }: File) => webkitRelativePath.split('/').length;

/** Gives a function that reads the choice. */
function offerPrecisions(names: string[], onChange: () => void): () => Precision {
  const buttons = names.map((value, index) =>
    Object.assign(create('input', ''), { type: 'radio', name: 'precision', id: value, value, checked: index === 0 }),
  );
  part('precisions').append(...buttons.map((button) => create('label', '', button, ` ${button.value}`)));
  part('precisions').addEventListener('change', onChange);
  return () => buttons.find(({ checked }) => checked)?.value as Precision;
}

/** Calls `onChange` with the worker whenever a model is ready, and with nothing as soon as it is gone. */
export function modelPanel<Api extends ModelApi & Methods<Api>>(
  { repository, precisions }: Published,
  onChange: (worker: Remote<Api> | undefined) => void,
): void {
  const base = byId('base', HTMLInputElement);
  const source = byId('source', HTMLDetailsElement);
  const status = new Status('status');
  const chosenPrecision = offerPrecisions(Object.keys(precisions), refresh);
  const chosenDevice = offerGpu(refresh);
  let files: File[] | undefined;
  let isWanted = false;

  function showName(): void {
    const [first] = files ?? [];
    part('model-name').textContent = first?.webkitRelativePath.split('/')[0] || first?.name || base.value || repository;
  }

  function load(): void {
    isWanted = true;
    status.attempt(FAILURE, async ({ signal, onProgress }) => {
      showName();
      onChange(undefined);
      onProgress();
      const worker = new Remote<ModelApi>(signal);
      const choice = { from: files ?? base.value, precision: chosenPrecision(), device: chosenDevice() };
      const runtime = await worker.call('open', choice, onProgress).catch((error: unknown) => {
        source.open = true;
        throw error;
      });
      onChange(worker);
      return `The model is ready: ${runtime}.`;
    });
  }

  function refresh(): void {
    if (isWanted) load();
    else if (!base.value) status.say(`It is ${precisions[chosenPrecision()] ?? 0} MB, which the browser keeps.`);
  }

  function loadFiles(chosen: Files): void {
    // A folder's own config.json counts, and not that of a folder inside it.
    files = chosen.sort((a, b) => depthOf(a) - depthOf(b));
    base.value = '';
    load();
  }

  base.placeholder = hubUrl(repository);
  base.value = new URLSearchParams(location.search).get('from') ?? '';
  source.open = base.value !== '';
  base.addEventListener('input', () => (files = undefined));
  for (const id of ['folder', 'model-files']) onChosen(id, loadFiles);
  onSubmit('model', load);
  showName();
  refresh();
}
