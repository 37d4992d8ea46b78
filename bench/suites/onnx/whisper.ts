// Whisper from audio to tokens. The same code drives both libraries.
import type * as Ort from 'flattensor/ort';

import { powerSpectrum } from '../../../tests/onnx/models/spectrum.js';

const [WINDOW, HOP, FRAMES, MELS] = [400, 160, 3000, 80];
const BINS = WINDOW / 2 + 1;
const SILENCE = -10;
const END = 50257;
const MOST_TOKENS = 64;

/** A function that gives the features of up to 30 seconds of sound. */
export function logMel(filters: Float32Array): (samples: Float32Array) => Float32Array {
  const transform = powerSpectrum(WINDOW);
  const weights = [...filters.keys()].filter((index) => filters[index] > 0);
  return (samples) => {
    const padded = new Float32Array(samples.length + 2 * WINDOW);
    padded.set(samples.slice(1, WINDOW / 2 + 1).reverse());
    padded.set(samples, WINDOW / 2);
    const features = new Float32Array(MELS * FRAMES).fill(SILENCE);
    let loudest = SILENCE;
    for (let frame = 0; frame < FRAMES && frame * HOP < samples.length + WINDOW / 2; frame++) {
      const [power, mels] = [transform(padded.subarray(frame * HOP)), new Float64Array(MELS)];
      for (const index of weights) mels[Math.floor(index / BINS)] += filters[index] * power[index % BINS];
      for (let mel = 0; mel < MELS; mel++) {
        loudest = Math.max(loudest, (features[mel * FRAMES + frame] = Math.log10(mels[mel])));
      }
    }
    for (let at = 0; at < features.length; at++) features[at] = (Math.max(features[at], SILENCE, loudest - 8) + 4) / 4;
    return features;
  };
}

export function likeliest({ data, dims }: Ort.Tensor): number {
  const logits = (data as Float32Array).subarray(-dims[2]);
  let best = 0;
  for (let token = 1; token < logits.length; token++) if (logits[token] > logits[best]) best = token;
  return best;
}

/** Greedy decoding, with the cache. */
export async function transcribe(
  { Tensor }: typeof Ort,
  [encoder, decoder]: Ort.InferenceSession[],
  features: Float32Array,
  prompt: number[],
): Promise<number[]> {
  const encoded = await encoder.run({ input_features: new Tensor(features, [1, MELS, FRAMES]) });
  const names = decoder.inputNames.filter((name) => name.startsWith('past_key_values'));
  const cache = Object.fromEntries(names.map((name) => [name, new Tensor(new Float32Array(), [1, 6, 0, 64])]));
  const tokens = [...prompt];
  while (tokens.at(-1) !== END && tokens.length < MOST_TOKENS) {
    const isFirst = tokens.length === prompt.length;
    const ids = isFirst ? prompt : tokens.slice(-1);
    const outputs = await decoder.run({
      input_ids: new Tensor('int64', ids, [1, ids.length]),
      encoder_hidden_states: encoded.last_hidden_state,
      use_cache_branch: new Tensor([!isFirst]),
      ...cache,
    });
    for (const name of names.filter((each) => isFirst || each.includes('decoder'))) {
      cache[name].dispose();
      cache[name] = outputs[name.replace('past_key_values', 'present')];
    }
    tokens.push(likeliest(outputs.logits));
  }
  for (const tensor of [encoded.last_hidden_state, ...Object.values(cache)]) tensor.dispose();
  return tokens;
}
