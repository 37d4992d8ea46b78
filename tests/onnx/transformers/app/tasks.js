// An ordinary transformers.js program, which knows nothing of flattensor.
import { env, pipeline } from '@huggingface/transformers';

const SENTENCES = ['This film is a quiet masterpiece.', 'I want my money back, and my evening too.'];

export async function runTasks(models, samples) {
  Object.assign(env, {
    allowLocalModels: true,
    allowRemoteModels: false,
    localModelPath: models,
    useBrowserCache: false,
  });

  async function run(task, model, dtype, ...args) {
    const pipe = await pipeline(task, model, { dtype });
    const result = await pipe(...args);
    await pipe.dispose();
    return result;
  }

  const pooled = { pooling: 'mean', normalize: true };
  return {
    embeddings: [...(await run('feature-extraction', 'minilm', 'fp32', SENTENCES, pooled)).data],
    quantised: [...(await run('feature-extraction', 'minilm', 'q8', SENTENCES, pooled)).data],
    classes: (await run('text-classification', 'distilbert', 'fp32', SENTENCES, { top_k: 2 })).flat(),
    transcript: await run('automatic-speech-recognition', 'whisper', 'fp32', Float32Array.from(samples), {
      language: 'en',
    }),
    story: await run('text-generation', 'gpt2', 'fp32', 'Once upon a time, in a small village,', {
      max_new_tokens: 40,
      do_sample: false,
    }),
  };
}
