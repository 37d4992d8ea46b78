import { inspect, load, noGrad, type Progress, save, tensor, tidy } from 'flattensor';

import { type Digits, SIDE, type Split } from '../mnist/digits.js';
import { breathe, serve } from '../shared/remote.js';
import { startRuntime } from '../shared/runtime.js';
import { accuracy, logits, Trainer } from './model.js';
import { keepCheckpoint, readCheckpoint } from './store.js';

/** All of it is of one step's weights. */
export interface Lesson {
  steps: number;
  epochs: number;
  /** From the start, each the mean of as many steps. */
  losses: number[];
  /** On held-out digits. */
  accuracy: number;
  /** Missing for a model that has just been restored. */
  stepTime?: number;
  /** Whether the browser took the last checkpoint. */
  isKept: boolean;
}

const STEPS_PER_LOSS = 5;
/** Scoring takes as long as ten steps. */
const STEPS_PER_LESSON = 25;

/** Training pauses by itself this often, so that a forgotten page does not drain a battery. */
const EPOCHS_PER_RUN = 5;

let session: { trainer: Trainer; heldOut: Digits; losses: number[] } | undefined;
let training = new AbortController();

async function fetchDigits(split: Split, onProgress?: (progress: Progress) => void): Promise<Digits> {
  using file = await load(`${split}.ften`, { onProgress, cache: true });
  const bytesOf = (name: string) => file.tensors[name]?.toTypedArray() as Uint8Array;
  const labels = bytesOf('labels');
  return { count: labels.length, images: bytesOf('images'), labels };
}

function opened() {
  if (!session) throw new Error('the digits are not loaded');
  return session;
}

function lessonOf(isKept: boolean, stepTime?: number): Lesson {
  const { trainer, heldOut, losses } = opened();
  const { steps, stepsPerEpoch, weights } = trainer;
  return { steps, epochs: steps / stepsPerEpoch, losses, accuracy: accuracy(heldOut, weights), stepTime, isKept };
}

const api = {
  /** Gives a lesson too if the browser has kept a model. */
  async open(_: undefined, report: (progress: Progress) => void) {
    const runtime = await startRuntime();
    const [heldOut, digits] = [await fetchDigits('test'), await fetchDigits('train', report)];
    const kept = await readCheckpoint();
    const losses = kept ? (JSON.parse((await inspect(kept)).metadata.losses ?? '[]') as number[]) : [];
    session = { heldOut, losses, trainer: kept ? await Trainer.resume(digits, kept) : new Trainer(digits) };
    return { runtime, lesson: kept && lessonOf(true) };
  },

  /** Goes on until it is paused or the run is over, and says whether it is. */
  async train(_: undefined, report: (lesson: Lesson) => void) {
    const { trainer, losses } = opened();
    const runSteps = EPOCHS_PER_RUN * trainer.stepsPerEpoch;
    const lastStep = trainer.steps - (trainer.steps % runSteps) + runSteps;
    const { signal } = (training = new AbortController());
    for (;;) {
      const start = performance.now();
      let loss = 0;
      for (let step = 0; step < STEPS_PER_LOSS; step++) loss += trainer.step() / STEPS_PER_LOSS;
      const stepTime = (performance.now() - start) / STEPS_PER_LOSS;
      losses.push(Number(loss.toPrecision(4)));
      await breathe();
      const isOver = trainer.steps >= lastStep;
      const isLast = isOver || signal.aborted;
      if (!isLast && trainer.steps % STEPS_PER_LESSON !== 0) continue;
      report(lessonOf(await keepCheckpoint(await trainer.checkpoint({ losses: JSON.stringify(losses) })), stepTime));
      if (isLast) return isOver;
    }
  },

  pause() {
    training.abort();
  },

  recognize(pixels: Float32Array): number[] {
    if (!session?.trainer.steps) return [];
    const { weights } = session.trainer;
    return tidy(() => {
      const scores = noGrad(() => logits(tensor(pixels, { shape: [1, 1, SIDE, SIDE] }), weights));
      return scores.squeeze(0).softmax().toArray() as number[];
    });
  },

  weights() {
    const { weights, steps } = opened().trainer;
    return save(weights, { metadata: { steps: String(steps) } });
  },
};

export type Api = typeof api;
serve(api);
