// How far a model's outputs are from native onnxruntime's, and how far they may be.
import { describe, numbersOf, type Plain } from '../values.js';
import { isQuantised, isSpeech } from './catalog.js';
import { powerSpectrum } from './spectrum.js';

type Numbers = Float32Array | Float64Array;

/** By the name of what is compared. Each is a share of the expected value's size. */
export type Differences = Record<string, number>;

const FRAME = 512;
const SILENCE = 1e-3;

/** The largest difference, over the largest expected value. A NaN stays one. */
function largestDifference(got: Numbers, wanted: Numbers): number {
  let [difference, largest] = [0, 0];
  for (let index = 0; index < wanted.length; index++) {
    difference = Math.max(difference, Math.abs(got[index] - wanted[index]));
    largest = Math.max(largest, Math.abs(wanted[index]));
  }
  return difference === 0 ? 0 : difference / largest;
}

function spectrogramOf(samples: Numbers): Float64Array[] {
  const transform = powerSpectrum(FRAME);
  return Array.from({ length: Math.floor((2 * samples.length) / FRAME) - 1 }, (_, index) =>
    transform(samples.subarray((index * FRAME) / 2)).map(Math.sqrt),
  );
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;

/** Frame by frame. */
function spectrogramDifference(got: Numbers, wanted: Numbers): number {
  const [ours, theirs] = [got, wanted].map((samples) => spectrogramOf(samples).flatMap((frame) => [...frame]));
  return Math.sqrt(mean(theirs.map((value, at) => (ours[at] - value) ** 2)) / mean(theirs.map((value) => value ** 2)));
}

/** Of each frequency's mean logarithm, which neither a click nor a shift in time changes much. */
function meanSpectrumDifference(got: Numbers, wanted: Numbers): number {
  const [ours, theirs] = [got, wanted]
    .map(spectrogramOf)
    .map((frames) => Array.from(frames[0], (_, bin) => mean(frames.map((frame) => Math.log(frame[bin] + SILENCE)))));
  return Math.sqrt(mean(theirs.map((value, bin) => (ours[bin] - value) ** 2)));
}

/** Kokoro takes the phase of near silence, so its samples change with the last bit of any sum. */
const isChaotic = (model: string): boolean => model.startsWith('kokoro');

const speechDifferences = (model: string, got: Numbers, wanted: Numbers): Differences => ({
  length: Math.abs(got.length / wanted.length - 1),
  spectrum: (isChaotic(model) ? meanSpectrumDifference : spectrogramDifference)(got, wanted),
});

export function differencesOf(model: string, got: Record<string, Plain>, wanted: Record<string, Plain>): Differences {
  const differences: Differences = {};
  for (const [name, expected] of Object.entries(wanted)) {
    // The length of speech is one of its measures.
    const outline = (tensor: Plain) =>
      describe(isSpeech(model) ? { ...tensor, shape: tensor.shape.slice(0, -1) } : tensor);
    const found = name in got ? outline(got[name]) : 'missing';
    if (found !== outline(expected)) throw new Error(`${name} is ${found}, not ${outline(expected)}`);
    const [ours, theirs] = [numbersOf(got[name]), numbersOf(expected)];
    if (isSpeech(model)) Object.assign(differences, speechDifferences(model, ours, theirs));
    else differences[name] = largestDifference(ours, theirs);
  }
  return differences;
}

/** Whether the model's limits depend on onnxruntime-web's differences. */
export const needsPeer = (model: string): boolean => isQuantised(model) || isChaotic(model);

/** The most that a measure may be. `theirs` has onnxruntime-web's differences for each set of inputs. */
export function limitOf(model: string, measure: string, theirs: Differences[]): number {
  // Native onnxruntime keeps float32 between operators, where the model asks for rounding to 11 bits.
  const least = model.endsWith('float16') ? 1e-2 : 1e-4;
  return Math.max(least, ...(needsPeer(model) ? theirs.map((differences) => 2 * differences[measure]) : []));
}
