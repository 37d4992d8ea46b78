import { digitPad } from '../digits/pad.js';
import { onClick, part } from '../shared/dom.js';
import { showChart, showFacts } from '../shared/figures.js';
import { count, milliseconds, percent } from '../shared/format.js';
import { Remote } from '../shared/remote.js';
import { type Attempt, Status } from '../shared/status.js';
import { dropCheckpoint, readCheckpoint } from './store.js';
import type { Api, Lesson } from './worker.js';

const status = new Status('status');
const trainButton = onClick('train', toggle);
const downloadButton = onClick('download', () => {
  download().catch((error: unknown) => {
    status.fail(error, { what: 'The weights were not saved' });
  });
});
const readDrawing = digitPad(
  (pixels) => worker?.call('recognize', pixels) ?? [],
  'There is no network to read it yet. Press Train first.',
);
/** Set once the digits have loaded. */
let worker: Remote<Api> | undefined;
let lifetime = new AbortController();
let isTraining = false;
let last: Lesson | undefined;

/** Halves of a round number that is no less than `value`. */
function ticksUpTo(value: number): number[] {
  const unit = 10 ** Math.floor(Math.log10(value));
  const end = Math.ceil(value / unit) * unit;
  return [0, end / 2, end];
}

function showLesson(lesson: Lesson | undefined): void {
  last = lesson;
  const { steps = 100, losses = [] } = lesson ?? {};
  const [across, up] = [ticksUpTo(steps), ticksUpTo(losses.reduce((a, b) => Math.max(a, b), 1))];
  const points = losses.map((loss, index): [number, number] => [
    ((index + 1) * steps) / losses.length / Math.max(...across),
    loss / Math.max(...up),
  ]);
  showChart(part('curve'), { points, across: across.map(count), up: up.map(count) });
  showFacts(
    part('figures'),
    lesson
      ? {
          steps: count(steps),
          epochs: lesson.epochs.toFixed(1),
          loss: (losses.at(-1) ?? NaN).toFixed(3),
          'held-out score': percent(lesson.accuracy),
          ...(lesson.stepTime !== undefined && { 'a step takes': milliseconds(lesson.stepTime) }),
        }
      : {},
  );
  downloadButton.disabled = !lesson;
  readDrawing();
}

function setTraining(isOn: boolean): void {
  isTraining = isOn;
  trainButton.textContent = isOn ? 'Pause' : last ? 'Resume' : 'Train';
}

const keeping = () =>
  last?.isKept
    ? 'The browser keeps the model.'
    : 'This browser cannot keep the model, so download it before you leave.';

function endWorker(): void {
  lifetime.abort();
  lifetime = new AbortController();
  worker = undefined;
}

async function open({ onProgress }: Attempt): Promise<Remote<Api>> {
  endWorker();
  onProgress();
  const opening = new Remote<Api>(lifetime.signal);
  const { runtime, lesson } = await opening.call('open', undefined, onProgress);
  worker = opening;
  showLesson(lesson);
  status.say(`The digits are ready: ${runtime}.`);
  return opening;
}

async function train(attempt: Attempt): Promise<string> {
  const opened = worker ?? (await open(attempt));
  setTraining(true);
  const isOver = await opened.call('train', undefined, showLesson).finally(() => {
    setTraining(false);
  });
  const step = `step ${count(last?.steps ?? 0)}`;
  return `${isOver ? `This run is finished at ${step}; Resume starts another` : `Paused at ${step}`}. ${keeping()}`;
}

function toggle(): void {
  if (isTraining) void worker?.call('pause');
  else status.attempt({ what: 'Training stopped' }, train);
}

async function download(): Promise<void> {
  if (!worker) return;
  const href = URL.createObjectURL(new Blob([await worker.call('weights')]));
  Object.assign(document.createElement('a'), { href, download: 'mnist-cnn.ften' }).click();
  URL.revokeObjectURL(href);
}

async function restore(attempt: Attempt): Promise<string> {
  showLesson(undefined);
  setTraining(false);
  if (!(await readCheckpoint())) return 'Training starts by downloading 17 MB of digits.';
  attempt.signal.throwIfAborted();
  await open(attempt);
  setTraining(false);
  return 'This is the model that you trained here before.';
}

onClick('restart', () => {
  status.attempt({ what: 'The model was not removed' }, async (attempt) => {
    endWorker();
    await dropCheckpoint();
    return restore(attempt);
  });
});
addEventListener('beforeunload', (event) => {
  if (last && !last.isKept) event.preventDefault();
});
status.attempt({ what: 'The model that you trained was not restored' }, restore);
