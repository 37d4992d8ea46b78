// ResNet-18, as timm publishes it: eight residual blocks of two 3x3 convolutions.
import { type Device, type Tensor, tensor, tidy } from 'flattensor';
import { conv2d, interpolate, linear, maxPool2d } from 'flattensor/nn';

import type { Precision } from '../models/catalog.js';
import { type Packed, through, Weights } from './weights.js';

const STAGES = [1, 2, 3, 4];
const BATCH_NORM_EPSILON = 1e-5;

/** From the repository's config.json. */
const SIDE = 224;
const CROP_SHARE = 0.95;
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];

interface Block {
  stride: number;
  first: Packed;
  second: Packed;
  /** Brings the block's input to its output's shape. */
  shortcut: Packed | undefined;
}

/** At inference a batch norm is a scale and a shift for each channel, which the convolution before it can do. */
function foldNorm(weights: Weights, convolution: string, norm: string, precision: Precision): Packed {
  const part = (name: string) => weights.take(`${norm}.${name}`);
  const scale = weights.derive(() => part('weight').div(part('running_var').add(BATCH_NORM_EPSILON).sqrt()));
  const bias = weights.derive(() => part('bias').sub(part('running_mean').mul(scale)));
  const weight = weights.take(`${convolution}.weight`);
  tidy(() => {
    weight.mul(scale.reshape([-1, 1, 1, 1]), { out: weight });
  });
  return weights.pack(weight, bias, precision);
}

function readBlock(weights: Weights, stage: number, index: number, precision: Precision): Block {
  const prefix = `layer${String(stage)}.${String(index)}`;
  const folded = (convolution: string, norm: string) =>
    foldNorm(weights, `${prefix}.${convolution}`, `${prefix}.${norm}`, precision);
  const halves = stage > 1 && index === 0;
  return {
    stride: halves ? 2 : 1,
    first: folded('conv1', 'bn1'),
    second: folded('conv2', 'bn2'),
    shortcut: halves ? folded('downsample.0', 'downsample.1') : undefined,
  };
}

function applyBlock(x: Tensor, { stride, first, second, shortcut }: Block): Tensor {
  const hidden = conv2d(x, first.weight, first.bias, { stride, padding: 1, activation: 'relu' });
  const residual = shortcut ? conv2d(x, shortcut.weight, shortcut.bias, { stride }) : x;
  return conv2d(hidden, second.weight, second.bias, { padding: 1, residual, activation: 'relu' });
}

/** Half of a whole number, rounded as torchvision's centre crop rounds it. */
const halfToEven = (count: number) => (count % 4 === 3 ? count + 1 : count) >> 1;

/** Turns RGB bytes, `[height, width, 3]`, into the model's input: the scaled centre, as `[1, 3, 224, 224]`. */
export function preprocess(pixels: Tensor): Tensor {
  const [height = 0, width = 0] = pixels.shape;
  const scaled = (size: number) => Math.floor((Math.floor(SIDE / CROP_SHARE) * size) / Math.min(height, width));
  const centre = (size: number) => {
    const start = halfToEven(scaled(size) - SIDE);
    return [start, start + SIDE] as const;
  };
  const perChannel = (values: number[]) => tensor(values, { shape: [3, 1, 1] }).mul(255);
  return tidy(() => {
    const image = pixels.transpose([2, 0, 1]).expandDims(0).astype('float32');
    return interpolate(image, { size: [scaled(height), scaled(width)], mode: 'bicubic', antialias: true })
      .slice('...', centre(height), centre(width))
      .clip(0, 255)
      .sub(perChannel(MEAN))
      .div(perChannel(DEVIATION));
  });
}

export class ResNet {
  readonly #weights: Weights;
  readonly #stem: Packed;
  readonly #blocks: Block[];
  readonly #classifier: Packed;

  /** Takes over the checkpoint's tensors. */
  constructor(checkpoint: Record<string, Tensor>, precision: Precision, device?: Device) {
    const weights = (this.#weights = new Weights(checkpoint, device));
    // The first and last layers are small and lose most by rounding, so they stay in float32.
    this.#stem = foldNorm(weights, 'conv1', 'bn1', 'float32');
    this.#classifier = weights.pack(weights.take('fc.weight'), weights.take('fc.bias'), 'float32');
    this.#blocks = STAGES.flatMap((stage) => [0, 1].map((index) => readBlock(weights, stage, index, precision)));
    weights.dropUnused();
  }

  get classes(): number {
    return this.#classifier.bias.size;
  }

  /** The scores of the classes, `[images, classes]`, for `[images, 3, height, width]`. */
  logits(images: Tensor): Tensor {
    return tidy(() => {
      const pooled = tidy(() => {
        const stem = conv2d(images, this.#stem.weight, this.#stem.bias, { stride: 2, padding: 3, activation: 'relu' });
        return maxPool2d(stem, 3, { stride: 2, padding: 1 });
      });
      const features = through(pooled, this.#blocks, applyBlock).mean([2, 3]);
      return linear(features, this.#classifier.weight, this.#classifier.bias);
    });
  }

  dispose(): void {
    this.#weights.dispose();
  }
}
