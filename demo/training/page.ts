import { digitPad } from '../digits/pad.js';
import { byId } from '../shared/dom.js';
import { showArea, showFacts } from '../shared/figures.js';
import { count, milliseconds, percent } from '../shared/format.js';
import { Remote } from '../shared/remote.js';
import { showFailure, showProgress, showReady, showStatus } from '../shared/status.js';
import type { Api, Lesson } from './worker.js';

const trainButton = byId('train', HTMLButtonElement);
const downloadButton = byId('download', HTMLButtonElement);
const worker = new Remote<Api>();
const readDrawing = digitPad((pixels) => worker.call('recognize', pixels));
const losses: number[] = [];
let state: 'empty' | 'loading' | 'training' | 'paused' = 'empty';

function showLesson({ steps, epochs, loss, accuracy, stepTime }: Lesson): void {
  losses.push(loss);
  const highest = Math.max(...losses);
  const points = losses.map((value, index): [number, number] => [
    index / Math.max(losses.length - 1, 1),
    value / highest,
  ]);
  showArea(byId('curve', SVGPathElement), points);
  showFacts(byId('figures', HTMLElement), {
    steps: count(steps),
    epochs: epochs.toFixed(1),
    loss: loss.toFixed(3),
    'held-out score': percent(accuracy),
    'a step takes': milliseconds(stepTime),
  });
  readDrawing();
}

async function train(): Promise<void> {
  if (state === 'empty') {
    state = 'loading';
    showProgress();
    showReady('The digits are', await worker.call('open', undefined, showProgress));
    downloadButton.disabled = false;
  }
  state = 'training';
  trainButton.textContent = 'Pause';
  await worker.call('train', undefined, showLesson);
  state = 'paused';
  trainButton.textContent = 'Resume';
}

async function download(): Promise<void> {
  const href = URL.createObjectURL(new Blob([await worker.call('weights')]));
  Object.assign(document.createElement('a'), { href, download: 'mnist-cnn.ften' }).click();
  URL.revokeObjectURL(href);
}

showStatus('Training starts by downloading 17 MB of digits.');
trainButton.addEventListener('click', () => {
  if (state === 'training') void worker.call('pause');
  else if (state !== 'loading') {
    train().catch((error: unknown) => {
      state = 'empty';
      trainButton.textContent = 'Train';
      showFailure(error, 'Training stopped');
    });
  }
});
downloadButton.addEventListener('click', () => void download().catch(showFailure));
