import { init, memory } from 'flattensor';
import { type LanguageModel, loadLanguageModel } from 'flattensor/llm';

import { type ModelPage, replyOf } from '../page.js';

let model: LanguageModel;
let heapAtStart: number;

export const load: ModelPage['load'] = async (url, threads, context) => {
  if ((await init({ threads })).threads !== threads) throw new Error('It has fewer threads.');
  heapAtStart = memory().heapBytes;
  model = await loadLanguageModel(url, { context });
};

export const generate: ModelPage['generate'] = ({ ids }, maxTokens) =>
  replyOf(async function* () {
    for await (const { text } of model.generate(ids, { maxTokens, temperature: 0 })) yield text;
  });

/** WASM memory never shrinks, so this is the most that the model has needed. */
export const peakBytes = (): number => memory().heapBytes - heapAtStart;
