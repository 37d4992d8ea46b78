// One model in one library.
import type { InferenceSession } from 'flattensor/ort';

import { type Differences, differencesOf } from '../../../tests/onnx/models/differences.js';
import { bytesOf, mapValues, numbersOf } from '../../../tests/onnx/values.js';
import { timerOf } from '../../lib/sampler.js';
import { feedsOf, fetchTensors, type Folder, importLibrary, type Library, openSession } from './files.js';
import { logMel, transcribe } from './whisper.js';

const PROMPT_LENGTH = 4;

let job: () => Promise<unknown>;

const plainRun = async (session: InferenceSession, feeds: InferenceSession.FeedsType) =>
  mapValues(await session.run(feeds), ({ type, dims, data }) => ({
    dtype: type,
    shape: dims,
    contents: bytesOf(data as ArrayBufferView),
  }));

/** Loads the model, and gives its differences from native onnxruntime on each set of inputs. The first is timed. */
export async function prepare(
  library: Library,
  model: string,
  folder: Folder,
  threads: number,
): Promise<Differences[]> {
  const ort = await importLibrary(library);
  const session = await openSession(ort, folder, threads);
  const differences = [];
  for (const index of [1, 0]) {
    const feeds = feedsOf(ort, await fetchTensors(`${folder.url}/inputs-${index}`));
    const outputs = await plainRun(session, feeds);
    differences[index] = differencesOf(model, outputs, await fetchTensors(`${folder.url}/outputs-${index}`));
    // Ours copies a large output when it is read.
    job = async () => Object.values(await session.run(feeds)).map(({ data }) => data);
  }
  return differences;
}

/** Loads the encoder and the decoder, and gives the differences of the features and the tokens from PyTorch's. */
export async function prepareWhisper(library: Library, speech: string, folders: Folder[], threads: number) {
  const ort = await importLibrary(library);
  const sessions = [await openSession(ort, folders[0], threads), await openSession(ort, folders[1], threads)];
  const expected = await fetchTensors(speech);
  const [samples, filters] = [expected.samples, expected.filters].map(numbersOf) as Float32Array[];
  const [featuresOf, tokens] = [logMel(filters), [...numbersOf(expected.tokens)]];
  const listen = () => transcribe(ort, sessions, featuresOf(samples), tokens.slice(0, PROMPT_LENGTH));
  job = listen;
  const features = { ...expected.features, contents: bytesOf(featuresOf(samples)) };
  const differences = differencesOf('whisper', { features }, { features: expected.features });
  return [{ ...differences, tokens: Number((await listen()).join() !== tokens.join()) }];
}

export const time = timerOf(() => job());

/** The milliseconds from importing the library to holding the first result, and that result's differences. */
export async function timeFirstResult(library: Library, model: string, folder: Folder): Promise<[number, Differences]> {
  const [inputs, expected] = await Promise.all(
    ['inputs', 'outputs'].map((kind) => fetchTensors(`${folder.url}/${kind}-0`)),
  );
  const start = performance.now();
  const ort = await importLibrary(library);
  const outputs = await plainRun(await openSession(ort, folder, 1), feedsOf(ort, inputs));
  return [performance.now() - start, differencesOf(model, outputs, expected)];
}
