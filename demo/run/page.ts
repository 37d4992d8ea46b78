import type { ProfileEntry } from 'flattensor/onnx';

import { hubUrl, MODELS } from '../models/catalog.js';
import { byId, onClick, onSubmit, part, reveal } from '../shared/dom.js';
import { showBars } from '../shared/figures.js';
import { onChosen } from '../shared/files.js';
import { counted, milliseconds } from '../shared/format.js';
import { offerGpu } from '../shared/gpu.js';
import { fileOpener, type Source } from '../shared/opener.js';
import { Remote } from '../shared/remote.js';
import { Status } from '../shared/status.js';
import { forgetTensors, showTensors } from '../viewer/panel.js';
import { type InputForm, showForm } from './form.js';
import type { Api } from './worker.js';

const status = new Status('status');
const runStatus = new Status('run-status');
let current: { worker: Remote<Api>; form: InputForm } | undefined;
let lastSource: Source | undefined;

function setRunning(isOn: boolean): void {
  byId('stop', HTMLButtonElement).disabled = !isOn;
  for (const button of [byId('run', HTMLButtonElement), byId('inputs-file', HTMLInputElement)]) button.disabled = isOn;
}

function showProfile(profile: ProfileEntry[] | undefined): void {
  const total = (profile ?? []).reduce((sum, step) => sum + step.milliseconds, 0);
  const bars = (profile ?? []).map((step) => ({
    label: step.op,
    share: step.milliseconds / total || 0,
    value: `${counted(step.calls, 'call')}, ${milliseconds(step.milliseconds)}`,
  }));
  showBars(part('profile'), bars);
  part('profile-note').textContent = profile
    ? 'The time of each kind of step, once the graph is optimised.'
    : 'The GPU does its work later, so only a run on the CPU has a profile.';
  part('profiled').hidden = false;
}

function forgetResults(): void {
  forgetTensors();
  part('profiled').hidden = true;
}

function open(source: Source): void {
  lastSource = source;
  status.attempt({ what: 'The model did not open' }, async ({ signal, onProgress }) => {
    part('model').hidden = true;
    runStatus.cancel();
    setRunning(false);
    forgetResults();
    onProgress();
    const worker = new Remote<Api>(signal);
    const { runtime, inputs, outputs } = await worker.call('open', { source, device: chosenDevice() }, onProgress);
    current = { worker, form: showForm(inputs, outputs) };
    part('model').hidden = false;
    return `${source.name} is ready: ${runtime}.`;
  });
}

function reopen(): void {
  if (lastSource) open(lastSource);
}

async function run({ worker, form }: NonNullable<typeof current>): Promise<string> {
  forgetResults();
  setRunning(true);
  runStatus.say('Running…');
  reveal(part('run-status'));
  const { time, profile, entries } = await worker.call('run', form.read()).finally(() => {
    setRunning(false);
  });
  showProfile(profile);
  showTensors(worker, entries);
  return `It ran in ${milliseconds(time)}. Its profile and ${counted(entries.length, 'result')} follow.`;
}

const chosenDevice = offerGpu(reopen);
fileOpener(hubUrl(MODELS.search.repository, 'onnx/model_quantized.onnx'), open);
onSubmit('running', () => {
  runStatus.attempt({ what: 'The model did not run', retry: null }, async () => (current ? run(current) : ''));
});
// A run holds its thread, so only a new worker can end it.
onClick('stop', reopen);
onChosen('inputs-file', ([file]) => {
  runStatus.attempt({ what: `${file.name} gave no inputs`, retry: null }, async () => {
    const names = (await current?.worker.call('takeInputs', file)) ?? [];
    current?.form.supply(names, file.name);
    forgetResults();
    return `${file.name} supplies ${names.join(', ')}.`;
  });
});
status.say('The URL is that of MiniLM, which is 23 MB. Choose a model together with its external data, if it has any.');
