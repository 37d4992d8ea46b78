// Finds voice in a sound that arrives in blocks, and draws its spectrogram.
import { concat, linspace, stack, type Tensor, tensor, tidy, zeros } from 'flattensor';
import { hannWindow, melFilters, stft } from 'flattensor/fft';
import { interpolate } from 'flattensor/nn';
import type { OnnxModel } from 'flattensor/onnx';

import { BANDS, CHUNK, HOP, RATE, type Span } from './sound.js';
import { VoiceSpans } from './spans.js';

export interface Block {
  /** At `rate`, they last a whole number of chunks and of columns, unless they are the last. */
  samples: Float32Array;
  rate: number;
  /** The spectrogram's frames to a column of its picture. */
  frames: number;
}

export interface Heard {
  /** This block's part of the spectrogram. */
  columns: ImageData;
  /** These two are of all the blocks so far. */
  seconds: number;
  spans: Span[];
}

/** Silero takes this many samples of the chunk before, and a frame reaches back over the rest of its length. */
const CONTEXT = 64;
const TAIL = CHUNK - HOP;

const [QUIETEST_DECIBELS, LOUDEST_DECIBELS] = [-60, 10];
/** Red, green and blue, each from the quietest to the loudest. */
const PALETTE = [
  [12, 70, 190, 250, 255],
  [14, 24, 55, 150, 250],
  [30, 115, 105, 50, 190],
];

function columnsOf(sound: Tensor, frames: number): ImageData {
  const power = stft(sound, { nFft: CHUNK, hopLength: HOP, window: hannWindow(CHUNK), center: false })
    .abs()
    .square();
  const bands = melFilters({ sampleRate: RATE, nFft: CHUNK, nMels: BANDS }).matmul(power);
  const padded = bands.pad([
    [0, 0],
    [0, (frames - ((bands.shape[1] ?? 0) % frames)) % frames],
  ]);
  const decibels = padded.reshape([BANDS, -1, frames]).mean(2).maximum(1e-10).log10().mul(10).flip(0);
  const stops = linspace(QUIETEST_DECIBELS, LOUDEST_DECIBELS, 5);
  const channels = PALETTE.map((channel) => decibels.interp(stops, channel));
  return stack(channels, 2).astype('uint8').toImageData();
}

function resample(samples: Float32Array, rate: number): Tensor {
  if (rate === RATE) return tensor(samples);
  const size = [1, Math.round((samples.length * RATE) / rate)] as const;
  return interpolate(tensor(samples).reshape([1, 1, 1, -1]), { size, mode: 'bicubic', antialias: true }).flatten();
}

export class Listener {
  readonly #spans = new VoiceSpans();
  readonly #tail = zeros([TAIL]);
  readonly #rate = tensor(BigInt(RATE));
  readonly #state: Tensor;
  #seconds = 0;

  constructor(private readonly silero: OnnxModel) {
    this.#state = zeros([2, 1, 128], { device: silero.device });
  }

  /** Wait for each block before the next. */
  async hear({ samples, rate, frames }: Block): Promise<Heard> {
    using sound = tidy(() => {
      const fresh = resample(samples, rate);
      return concat([this.#tail, fresh, zeros([(CHUNK - (fresh.size % CHUNK)) % CHUNK])]);
    });
    using probabilities = await this.#probabilitiesOf(sound);
    for (const probability of probabilities.data) this.#spans.add(Number(probability));
    this.#seconds += samples.length / rate;
    return tidy(() => {
      this.#tail.copyFrom(sound.slice([-TAIL]));
      return { columns: columnsOf(sound, frames), seconds: this.#seconds, spans: this.#spans.until(this.#seconds) };
    });
  }

  dispose(): void {
    for (const x of [this.#tail, this.#rate, this.#state]) x.dispose();
  }

  /** A GPU is waited for once, and not after each chunk. */
  async #probabilitiesOf(sound: Tensor): Promise<Tensor> {
    let state = this.#state;
    using all = tidy(() => {
      const chunks = sound
        .slice([TAIL - CONTEXT])
        .unfold(0, CONTEXT + CHUNK, CHUNK)
        .unstack();
      const outputs = chunks.map((chunk) => {
        const { output, stateN } = this.silero.run({ input: chunk.expandDims(0), state, sr: this.#rate });
        state = stateN as Tensor;
        return (output as Tensor).flatten();
      });
      this.#state.copyFrom(state);
      return concat(outputs);
    });
    return await all.cpu();
  }
}
