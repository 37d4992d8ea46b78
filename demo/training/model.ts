// A small convolutional network for MNIST, and its training. It runs in Node and in pages alike.
import { type FileSource, load, noGrad, permutation, Rng, save, type Tensor, tensor, tidy, zeros } from 'flattensor';
import { conv2d, crossEntropy, kaimingUniform, linear, maxPool2d } from 'flattensor/nn';
import { Adam } from 'flattensor/optim';

import { type Digits, PIXELS, SIDE } from '../mnist/digits.js';

export const BATCH = 64;

/** The weights, in PyTorch's layouts. Each convolution and pooling takes a side of 28 to 12, and then to 4. */
export const SHAPES = {
  'conv1.weight': [8, 1, 5, 5],
  'conv1.bias': [8],
  'conv2.weight': [16, 8, 5, 5],
  'conv2.bias': [16],
  'output.weight': [10, 16 * 4 * 4],
  'output.bias': [10],
};

export type Weights = Record<keyof typeof SHAPES, Tensor>;

const FIRST_RATE = 0.01;
/** The learning rate is down to a half after this many steps, to a third after twice as many, and so on. */
const RATE_HALVING_STEPS = 200;
const SCORING_BATCH = 250;

/** Untrained weights that require gradients. */
function initialWeights(rng: Rng): Weights {
  const requiresGrad = true;
  const entries = Object.entries(SHAPES).map(([name, shape]) => [
    name,
    shape.length === 1 ? zeros(shape, { requiresGrad }) : kaimingUniform(shape, { rng, requiresGrad }),
  ]);
  return Object.fromEntries(entries) as Weights;
}

/** The score of each digit, `[count, 10]`, for `[count, 1, 28, 28]` pixels from 0 (paper) to 1 (ink). */
export function logits(pixels: Tensor, weights: Weights): Tensor {
  return tidy(() => {
    // ReLU and the maximum commute, and after pooling there is a quarter as much to do.
    const edges = maxPool2d(conv2d(pixels, weights['conv1.weight'], weights['conv1.bias']), 2).relu();
    const parts = maxPool2d(conv2d(edges, weights['conv2.weight'], weights['conv2.bias']), 2).relu();
    return linear(parts.reshape([parts.shape[0] ?? 0, -1]), weights['output.weight'], weights['output.bias']);
  });
}

function gatherBatch({ images, labels }: Digits, picks: ArrayLike<number>): { pixels: Tensor; classes: Tensor } {
  const bytes = new Uint8Array(picks.length * PIXELS);
  const classes = Int32Array.from(picks, (pick, row) => {
    bytes.set(images.subarray(pick * PIXELS, (pick + 1) * PIXELS), row * PIXELS);
    return labels[pick] ?? 0;
  });
  return { pixels: tensor(bytes, { shape: [picks.length, 1, SIDE, SIDE] }).div(255), classes: tensor(classes) };
}

/** The share of the first `count` digits that the network gets right. */
export function accuracy(digits: Digits, weights: Weights, count = digits.count): number {
  let right = 0;
  for (let start = 0; start < count; start += SCORING_BATCH) {
    const picks = Array.from({ length: Math.min(SCORING_BATCH, count - start) }, (_, row) => start + row);
    right += tidy(() => {
      const { pixels, classes } = gatherBatch(digits, picks);
      const guesses = noGrad(() => logits(pixels, weights)).argmax(-1);
      return guesses.eq(classes).countNonzero().item();
    });
  }
  return right / count;
}

/** Trains the network a batch at a time. Each batch and learning rate follows from the seed and the step's number. */
export class Trainer {
  readonly weights: Weights;
  readonly #digits: Digits;
  readonly #seed: number;
  readonly #optimizer: Adam;
  #steps = 0;
  #shuffle?: { epoch: number; order: Int32Array };

  /** `init` must have finished. */
  constructor(digits: Digits, seed = 1) {
    this.#digits = digits;
    this.#seed = seed;
    this.weights = initialWeights(new Rng(seed));
    this.#optimizer = new Adam(this.weights);
  }

  /** Goes on from a {@link checkpoint}, to the same bits as if training had never stopped. */
  static async resume(digits: Digits, source: FileSource): Promise<Trainer> {
    const file = await load(source);
    const trainer = new Trainer(digits, Number(file.metadata.seed ?? 0));
    try {
      trainer.#optimizer.loadStateDict(file.tensors);
      noGrad(() => {
        for (const [name, weight] of Object.entries(trainer.weights)) weight.copyFrom(file.tensors[name] as Tensor);
      });
      trainer.#steps = Number(file.metadata.steps);
      return trainer;
    } catch (error) {
      trainer.dispose();
      throw error;
    } finally {
      file.dispose();
    }
  }

  /** The batches learnt from so far. */
  get steps(): number {
    return this.#steps;
  }

  get stepsPerEpoch(): number {
    return Math.ceil(this.#digits.count / BATCH);
  }

  /** Learns from the next batch, and returns its loss. */
  step(): number {
    const loss = tidy(() => {
      const { pixels, classes } = gatherBatch(this.#digits, this.#nextPicks());
      const mean = crossEntropy(logits(pixels, this.weights), classes);
      mean.backward();
      return Number(mean.item());
    });
    this.#optimizer.lr = FIRST_RATE / (1 + this.#steps / RATE_HALVING_STEPS);
    this.#optimizer.step();
    this.#optimizer.zeroGrad();
    ++this.#steps;
    return loss;
  }

  /** A .ften file of the weights and of all else that {@link Trainer.resume} needs. Await it before the next step. */
  async checkpoint(notes: Record<string, string> = {}): Promise<Uint8Array<ArrayBuffer>> {
    using state = this.#optimizer.stateDict();
    const metadata = { ...notes, seed: String(this.#seed), steps: String(this.#steps) };
    return await save({ ...this.weights, ...state }, { metadata });
  }

  dispose(): void {
    this.#optimizer.dispose();
    for (const weight of Object.values(this.weights)) weight.dispose();
  }

  #nextPicks(): Int32Array {
    const epoch = Math.floor(this.#steps / this.stepsPerEpoch);
    if (this.#shuffle?.epoch !== epoch) {
      // The weights were drawn from the seed itself.
      const rng = new Rng(this.#seed + 1 + epoch);
      this.#shuffle = { epoch, order: permutation(this.#digits.count, { rng }).toTypedArray() };
    }
    const start = (this.#steps % this.stepsPerEpoch) * BATCH;
    return this.#shuffle.order.subarray(start, start + BATCH);
  }
}
