import { MODELS } from '../models/catalog.js';
import { modelPanel } from '../models/panel.js';
import { byId, onSubmit } from '../shared/dom.js';
import { count } from '../shared/format.js';
import type { Remote } from '../shared/remote.js';
import { clearFailure, showFailure } from '../shared/status.js';
import type { Api } from './worker.js';

const writeButton = byId('write', HTMLButtonElement);
const stopButton = byId('stop', HTMLButtonElement);
const written = byId('written', HTMLElement);
const timing = byId('timing', HTMLElement);
let worker: Remote<Api> | undefined;

const numberIn = (id: string) => byId(id, HTMLInputElement).valueAsNumber;

function setWriting(isWriting: boolean): void {
  const [enabled, disabled] = isWriting ? [stopButton, writeButton] : [writeButton, stopButton];
  enabled.disabled = !worker;
  // A disabled button would drop the keyboard's focus.
  if (document.activeElement === disabled) enabled.focus();
  disabled.disabled = true;
}

async function write(): Promise<void> {
  const prompt = byId('prompt', HTMLTextAreaElement).value;
  byId('echo', HTMLElement).textContent = prompt;
  written.textContent = timing.textContent = '';
  clearFailure();
  setWriting(true);
  const sampling = {
    temperature: numberIn('temperature'),
    topK: numberIn('top-k'),
    seed: numberIn('seed'),
    maxTokens: numberIn('tokens'),
  };
  await worker
    ?.call('write', { prompt, ...sampling }, ({ text, tokens, tokensPerSecond }) => {
      written.textContent = text;
      timing.textContent = `${count(tokens)} tokens, ${tokensPerSecond.toFixed(1)} a second`;
    })
    .then(() => {
      timing.textContent ||= 'The model took the text as finished. Try a prompt that stops in mid-sentence.';
    })
    .catch(showFailure);
  setWriting(false);
}

onSubmit(byId('writing', HTMLFormElement), () => void write());
stopButton.addEventListener('click', () => void worker?.call('stop'));
modelPanel<Api>(MODELS.gpt2, (opened) => {
  worker = opened;
  timing.textContent = '';
  setWriting(false);
});
