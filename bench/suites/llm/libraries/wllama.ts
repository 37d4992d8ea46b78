import { Wllama } from '@wllama/wllama';

import { type ModelPage, replyOf } from '../page.js';

/** Its default cache, in float16, takes about a tenth longer. */
const FASTEST = { cache_type_k: 'f32', cache_type_v: 'f32', flash_attn: false } as const;

let wllama: Wllama;

export const load: ModelPage['load'] = async (url, threads, context) => {
  const binary = '/bench/node_modules/@wllama/wllama/esm/wasm/wllama.wasm';
  wllama = new Wllama({ default: binary }, { suppressNativeLog: true, skipVersionCheck: true });
  // Its slower build for older browsers would come from a CDN.
  wllama.setCompat(null);
  const settings = { n_threads: threads, n_ctx: context, n_parallel: 1, n_gpu_layers: 0, ...FASTEST };
  await wllama.loadModel([await (await fetch(url)).blob()], settings);
  if (wllama.getNumThreads() !== threads) throw new Error('It has fewer threads.');
};

export const generate: ModelPage['generate'] = ({ ids, text }, count) =>
  replyOf(async function* () {
    const options = { prompt: text, max_tokens: count, temperature: 0, cache_prompt: false };
    for await (const { choices, timings } of await wllama.createCompletion({ ...options, stream: true })) {
      if (timings && timings.prompt_n !== ids.length) throw new Error('It read another number of tokens.');
      if (choices[0].text) yield choices[0].text;
    }
  });
