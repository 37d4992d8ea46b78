// The card of panel.html, which loads a model into a worker.
import { byId, onSubmit } from '../shared/dom.js';
import { type Methods, Remote } from '../shared/remote.js';
import { showFailure, showProgress, showReady, showStatus } from '../shared/status.js';
import { hubUrl, type Published } from './catalog.js';
import type { ModelApi } from './slot.js';

const ADVICE =
  'Check the connection and try again, or download the files yourself and choose their folder above. ' +
  'A server on another origin must allow cross-origin requests.';

/** Calls `onChange` with the worker whenever a model is ready, and with nothing while there is none. */
export function modelPanel<Api extends ModelApi & Methods<Api>>(
  { repository, megabytes }: Published,
  onChange: (worker: Remote<Api> | undefined) => void,
): void {
  const base = byId('base', HTMLInputElement);
  const folder = byId('folder', HTMLInputElement);
  const source = byId('source', HTMLDetailsElement);
  const form = byId('model', HTMLFormElement);
  let worker: Remote<ModelApi> | undefined;

  async function load(): Promise<void> {
    // WASM memory never shrinks, so each model gets a new worker.
    worker?.close();
    worker = new Remote<ModelApi>();
    onChange(undefined);
    showProgress();
    const files = [...(folder.files ?? [])];
    const from = files.length > 0 ? files : base.value || hubUrl(repository);
    const precision = byId('int8', HTMLInputElement).checked ? 'int8' : 'float32';
    try {
      showReady(`The ${precision} model is`, await worker.call('open', { from, precision }, showProgress));
      onChange(worker);
    } catch (error) {
      source.open = true;
      showFailure(error, 'The model did not load', ADVICE);
    }
  }

  byId('repository', HTMLElement).textContent = repository;
  base.placeholder = hubUrl(repository);
  base.value = new URLSearchParams(location.search).get('from') ?? '';
  source.open = base.value !== '';
  showStatus(`The weights are ${String(megabytes)} MB, which the browser keeps for next time.`);
  base.addEventListener('input', () => (folder.value = ''));
  onSubmit(form, () => void load());
  form.addEventListener('change', ({ target }) => {
    if (target === folder || (worker && target !== base)) void load();
  });
}
