import { env, InferenceSession } from 'onnxruntime-web';

/** Opens a model in onnxruntime-web. The first session fixes the page's thread count. */
export async function openSession(url: string, threads: number): Promise<InferenceSession> {
  env.wasm.numThreads = threads;
  const model = await (await fetch(url)).arrayBuffer();
  const session = await InferenceSession.create(model, { executionProviders: ['wasm'], graphOptimizationLevel: 'all' });
  if (env.wasm.numThreads !== threads) throw new Error('It fell back to one thread.');
  return session;
}
