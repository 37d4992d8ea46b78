import { init, load, noGrad, save, tensor, tidy } from 'flattensor';

import { type Digits, SIDE, type Split } from '../mnist/digits.js';
import { breathe, serve } from '../shared/remote.js';
import type { Progress } from '../shared/status.js';
import { accuracy, logits, Trainer } from './model.js';

export interface Lesson {
  steps: number;
  epochs: number;
  /** The mean since the last report. */
  loss: number;
  /** On held-out digits, when they were last scored. */
  accuracy: number;
  stepTime: number;
}

const STEPS_PER_REPORT = 5;
const STEPS_PER_SCORE = 50;

/** Training pauses by itself this often, so that a forgotten page does not drain a battery. */
const EPOCHS_PER_RUN = 5;

let session: { trainer: Trainer; heldOut: Digits } | undefined;
let isTraining = false;
let lastAccuracy = 0;

async function fetchDigits(split: Split, onProgress?: (progress: Progress) => void): Promise<Digits> {
  using file = await load(`${split}.ften`, { onProgress });
  const bytesOf = (name: string) => file.tensors[name]?.toTypedArray() as Uint8Array;
  const labels = bytesOf('labels');
  return { count: labels.length, images: bytesOf('images'), labels };
}

function opened() {
  if (!session) throw new Error('the digits are not loaded');
  return session;
}

const api = {
  async open(_: undefined, report: (progress: Progress) => void) {
    const runtime = await init({ threads: 'auto' });
    session = { heldOut: await fetchDigits('test'), trainer: new Trainer(await fetchDigits('train', report)) };
    return runtime;
  },

  /** Goes on until it is paused. */
  async train(_: undefined, report: (lesson: Lesson) => void) {
    const { trainer, heldOut } = opened();
    const lastStep = trainer.steps + EPOCHS_PER_RUN * trainer.stepsPerEpoch;
    for (isTraining = true; isTraining; isTraining &&= trainer.steps < lastStep) {
      const start = performance.now();
      let loss = 0;
      for (let step = 0; step < STEPS_PER_REPORT; step++) loss += trainer.step() / STEPS_PER_REPORT;
      const stepTime = (performance.now() - start) / STEPS_PER_REPORT;
      const { steps, stepsPerEpoch, weights } = trainer;
      if (steps % STEPS_PER_SCORE === STEPS_PER_REPORT) lastAccuracy = accuracy(heldOut, weights);
      report({ steps, epochs: steps / stepsPerEpoch, loss, accuracy: lastAccuracy, stepTime });
      await breathe();
    }
  },

  pause() {
    isTraining = false;
  },

  recognize(pixels: Float32Array): number[] {
    if (!session) return [];
    const { weights } = session.trainer;
    return tidy(() => {
      const scores = noGrad(() => logits(tensor(pixels, { shape: [1, 1, SIDE, SIDE] }), weights));
      return scores.squeeze(0).softmax().toArray() as number[];
    });
  },

  /** Saves copies, since training may go on meanwhile. */
  async weights() {
    const { weights, steps } = opened().trainer;
    const copies = noGrad(() => Object.entries(weights).map(([name, weight]) => [name, weight.clone()] as const));
    return save(Object.fromEntries(copies), { metadata: { steps: String(steps) } }).finally(() => {
      for (const [, copy] of copies) copy.dispose();
    });
  },
};

export type Api = typeof api;
serve(api);
