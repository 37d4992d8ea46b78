import { MODELS } from '../models/catalog.js';
import { modelPanel } from '../models/panel.js';
import { byId, contextOf, onClick, part, reveal } from '../shared/dom.js';
import { showBars } from '../shared/figures.js';
import { onChosenOrDropped } from '../shared/files.js';
import { milliseconds, percent } from '../shared/format.js';
import { CAPTURE_ADVICE, openStream } from '../shared/media.js';
import { coalesced, type Remote } from '../shared/remote.js';
import { Status } from '../shared/status.js';
import type { Api } from './worker.js';

/** The model sees 224 pixels, so a phone's megapixels would only cost memory. */
const LONGEST_SIDE = 1024;

const canvas = byId('picture', HTMLCanvasElement);
const photoStatus = new Status('photo-status');
const timing = new Status('timing');
let picture: ImageData | undefined;
let isFilming = false;
let classify: (() => void) | undefined;
/** Counts the times that the guesses were cleared, so that a late answer is not shown beside another photo. */
let clearings = 0;

function clearGuesses(): void {
  clearings++;
  showBars(part('guesses'), []);
  timing.say(classify ? '' : 'Load a model to name the photo.');
}

function clearPhoto(): void {
  picture = undefined;
  contextOf(canvas).clearRect(0, 0, canvas.width, canvas.height);
  clearGuesses();
}

function show(source: CanvasImageSource, width: number, height: number): void {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  canvas.width = Math.ceil(width * scale);
  canvas.height = Math.ceil(height * scale);
  const context = contextOf(canvas);
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(source, 0, 0, canvas.width, canvas.height);
  picture = context.getImageData(0, 0, canvas.width, canvas.height);
  classify?.();
}

async function classifyWith(worker: Remote<Api>): Promise<void> {
  if (!picture) return;
  const clearingsBefore = clearings;
  const { guesses, time } = await worker.call('classify', picture);
  if (clearings !== clearingsBefore) return;
  const isFirst = !part('guesses').hasChildNodes();
  const bars = guesses.map(({ label, probability }) => ({ label, share: probability, value: percent(probability) }));
  showBars(part('guesses'), bars);
  timing.say(`Classified in ${milliseconds(time)}.`);
  if (isFirst) reveal(part('result'));
}

function setFilming(isOn: boolean): void {
  isFilming = isOn;
  part('camera').textContent = isOn ? 'Stop camera' : 'Use camera';
}

function film(): void {
  photoStatus.attempt({ what: 'The camera did not start', advice: CAPTURE_ADVICE }, async ({ signal }) => {
    const stream = await openStream({ video: { facingMode: 'environment' } }, signal);
    const video = Object.assign(document.createElement('video'), { srcObject: stream, muted: true, playsInline: true });
    await video.play();
    clearPhoto();
    setFilming(true);
    while (stream.active) {
      show(video, video.videoWidth, video.videoHeight);
      await new Promise(requestAnimationFrame);
    }
    setFilming(false);
    return 'The camera has stopped.';
  });
}

onChosenOrDropped('photo', ([file]) => {
  const what = `${file.name} is not a picture that this browser can read`;
  photoStatus.attempt({ what, retry: null }, async ({ signal }) => {
    clearPhoto();
    const bitmap = await createImageBitmap(file);
    if (!signal.aborted) show(bitmap, bitmap.width, bitmap.height);
    bitmap.close();
    return file.name;
  });
});
onClick('camera', () => {
  if (isFilming) photoStatus.cancel();
  else film();
});
modelPanel<Api>(MODELS.photos, (worker) => {
  const fail = (error: unknown) => {
    clearGuesses();
    timing.fail(error, { what: 'The photo was not classified' });
  };
  classify = worker && coalesced(() => classifyWith(worker), fail);
  clearGuesses();
  classify?.();
});
clearGuesses();
