import { fetchFile } from '../models/folder.js';
import { byId, onClick, part, reveal } from '../shared/dom.js';
import { onChosenOrDropped } from '../shared/files.js';
import { counted } from '../shared/format.js';
import { offerGpu } from '../shared/gpu.js';
import { CAPTURE_ADVICE } from '../shared/media.js';
import { Remote } from '../shared/remote.js';
import { type Attempt, Status } from '../shared/status.js';
import { microphone, recording, type Sound } from './sources.js';
import { clearTimeline, showSeconds, timelineOf } from './timeline.js';
import type { Api } from './worker.js';

const player = byId('player', HTMLAudioElement);
const status = new Status('status');
const soundStatus = new Status('sound-status');
const chosenDevice = offerGpu(loadModel);
let model: Promise<Remote<Api>>;
/** Ends the microphone, while it is on. */
let listening: AbortController | undefined;

function clear(): void {
  listening?.abort();
  URL.revokeObjectURL(player.src);
  player.pause();
  player.hidden = true;
  clearTimeline();
}

function loadModel(): void {
  status.attempt({ what: 'Silero did not load' }, async ({ signal, onProgress }) => {
    soundStatus.cancel();
    clear();
    onProgress();
    const worker = new Remote<Api>(signal);
    const opening = worker.call('open', chosenDevice(), onProgress);
    model = opening.then(() => worker);
    await model;
    return `Silero is ready: ${await opening}.`;
  });
}

async function analyse(name: string, sound: Sound, signal: AbortSignal): Promise<string> {
  const worker = await model;
  signal.throwIfAborted();
  const draw = timelineOf(sound);
  let summary = '';
  for await (const block of sound.blocks) {
    const isFirst = !summary;
    const heard = await worker.call('hear', { ...block, isFirst });
    signal.throwIfAborted();
    draw(heard);
    const voiced = showSeconds(heard.spans.reduce((sum, [start, end]) => sum + end - start, 0));
    summary = `${name}: voice in ${voiced} of ${showSeconds(heard.seconds)}, in ${counted(heard.spans.length, 'span')}`;
    soundStatus.say(`${summary}…`);
    if (isFirst) reveal(part('result'));
  }
  return summary ? `${summary}.` : `${name} gave no sound.`;
}

function openRecording(name: string, read: () => Promise<Blob>, retry?: null): void {
  soundStatus.attempt({ what: `${name} could not be heard`, retry }, async ({ signal, onProgress }) => {
    clear();
    onProgress();
    const file = await read();
    const sound = await recording(file);
    signal.throwIfAborted();
    Object.assign(player, { src: URL.createObjectURL(file), hidden: false });
    return analyse(name, sound, signal);
  });
}

async function listen({ signal }: Attempt): Promise<string> {
  clear();
  const own = (listening = new AbortController());
  own.signal.addEventListener('abort', () => {
    listening = undefined;
    part('microphone').textContent = 'Use microphone';
  });
  part('microphone').textContent = 'Stop microphone';
  soundStatus.say('Waiting for the microphone…');
  try {
    return await analyse('The microphone', await microphone(own.signal), signal);
  } catch (error) {
    // It was stopped before it had started.
    if (own.signal.aborted) return '';
    throw error;
  } finally {
    own.abort();
  }
}

onChosenOrDropped('recording', ([file]) => {
  openRecording(file.name, () => Promise.resolve(file), null);
});
onClick('sample', () => {
  openRecording('The sample', async () => (await fetchFile('sample.mp3')).blob());
});
onClick('microphone', () => {
  if (listening) listening.abort();
  else soundStatus.attempt({ what: 'The microphone did not start', advice: CAPTURE_ADVICE }, listen);
});
loadModel();
