import { MODELS } from '../models/catalog.js';
import { modelPanel } from '../models/panel.js';
import { byId, contextOf, onFiles } from '../shared/dom.js';
import { showBars } from '../shared/figures.js';
import { milliseconds, percent } from '../shared/format.js';
import { coalesced, type Remote } from '../shared/remote.js';
import { clearFailure, showFailure } from '../shared/status.js';
import type { Api } from './worker.js';

/** The model sees 224 pixels, so a phone's megapixels would only cost memory. */
const LONGEST_SIDE = 1024;

const canvas = byId('picture', HTMLCanvasElement);
const cameraButton = byId('camera', HTMLButtonElement);
let picture: ImageData | undefined;
let camera: MediaStream | undefined;
let classify: (() => void) | undefined;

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
  const { guesses, time } = await worker.call('classify', picture);
  const bars = guesses.map(({ label, probability }) => ({ label, share: probability, value: percent(probability) }));
  showBars(byId('guesses', HTMLElement), bars);
  byId('timing', HTMLElement).textContent = `Classified in ${milliseconds(time)}.`;
}

function stopCamera(): void {
  for (const track of camera?.getTracks() ?? []) track.stop();
  camera = undefined;
  cameraButton.textContent = 'Use camera';
}

async function film(): Promise<void> {
  clearFailure();
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: 'environment' } });
  stopCamera();
  camera = stream;
  cameraButton.textContent = 'Stop camera';
  const video = Object.assign(document.createElement('video'), { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  while (camera === stream) {
    show(video, video.videoWidth, video.videoHeight);
    await new Promise(requestAnimationFrame);
  }
}

async function openPhoto(file: File): Promise<void> {
  clearFailure();
  stopCamera();
  const bitmap = await createImageBitmap(file);
  show(bitmap, bitmap.width, bitmap.height);
  bitmap.close();
}

onFiles(byId('photo', HTMLInputElement), ([file]) => {
  openPhoto(file).catch((error: unknown) => {
    showFailure(error, `${file.name} is not a picture that this browser can read`);
  });
});
cameraButton.addEventListener('click', () => {
  if (camera) stopCamera();
  else
    film().catch((error: unknown) => {
      stopCamera();
      showFailure(error, 'The camera did not start', 'It needs your permission, and a page on HTTPS or localhost.');
    });
});
modelPanel<Api>(MODELS.resnet, (worker) => {
  classify = worker && coalesced(() => classifyWith(worker), showFailure);
  classify?.();
});
