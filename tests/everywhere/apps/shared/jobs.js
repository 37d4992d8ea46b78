// A small job for each entry that runs anywhere. ../../answers.cjs has their files, and what they must give.
import { mainJob } from './job.js';

const ROW = [1, 2, 3];

/** A `fetch` that needs no server. */
const fetchFrom = (handler) => (url, init) => handler(new Request(url, init));

async function replyOf(model) {
  let reply = '';
  for await (const { text } of model.generate([{ role: 'user', content: 'Hello' }])) reply += text;
  model.dispose();
  return reply;
}

/** Each takes its entry, all the entries by name, and the URL of the files. */
const JOBS = {
  async flattensor({ complex, fuse, load, tensor }, _, folder) {
    // Each format's reader, and the cache, is a piece of code that is loaded on demand.
    const formats = {};
    for (const name of await (await fetch(`${folder}formats.json`)).json()) {
      const { tensors } = await load(`${folder}formats/${name}.data`, { cache: true });
      formats[name] = Object.values(tensors)[0].toArray();
    }
    const z = complex(tensor([1]), tensor([2]));
    return { formats, fused: fuse((x) => x.mul(2).add(1).square().sum())(tensor(ROW)).item(), square: z.mul(z).item() };
  },

  async 'flattensor/nn'({ linear, loadWeights }, { flattensor }, folder) {
    const { weight } = (await loadWeights(`${folder}quantised.gguf`)).tensors;
    return linear(flattensor.ones([32]), weight).toArray();
  },

  'flattensor/optim'({ SGD }, { flattensor }) {
    const weight = flattensor.tensor(0, { requiresGrad: true });
    const optimizer = new SGD([weight], { lr: 0.25 });
    return [1, 2].map(() => {
      optimizer.zeroGrad();
      weight.sub(3).square().backward();
      optimizer.step();
      return weight.item();
    });
  },

  'flattensor/linalg'({ solve, svdvals }, { flattensor: { tensor } }) {
    const matrix = tensor([3, 0, 4, 5], { shape: [2, 2] });
    return { solution: solve(matrix, tensor([3, 14])).toArray(), singularValues: svdvals(matrix).toArray() };
  },

  'flattensor/fft': ({ rfft }, { flattensor }) => rfft(flattensor.tensor([1, 2, 3, 4])).toArray(),

  async 'flattensor/graphpipe'({ createHandler, GraphPipeClient }, { flattensor }, folder) {
    const handler = createHandler({ infer: ([x]) => x.neg() });
    const client = new GraphPipeClient(new URL(folder), { fetch: fetchFrom(handler) });
    return (await client.infer(flattensor.tensor(ROW)))[0].toArray();
  },

  async 'flattensor/remote'({ connect, createHandler }, { flattensor }, folder) {
    const handler = createHandler({ squares: { inputs: [], outputs: [], run: ({ x }) => ({ y: x.square() }) } });
    const answers = {};
    for (const binary of [true, false]) {
      const model = await connect(`${folder}v2/models/squares`, { binary, fetch: fetchFrom(handler) });
      answers[binary ? 'bytes' : 'json'] = (await model.run({ x: flattensor.tensor(ROW) })).y.toArray();
    }
    return answers;
  },

  async 'flattensor/onnx'({ loadOnnx }, { flattensor }, folder) {
    return (await loadOnnx(`${folder}model.onnx`)).run({ x: flattensor.tensor([ROW]) }).y.toArray();
  },

  async 'flattensor/ort'({ InferenceSession, Tensor }, _, folder) {
    // The first provider's code is loaded on demand, also where it then cannot start.
    const session = await InferenceSession.create(`${folder}model.onnx`, { executionProviders: ['webgpu', 'wasm'] });
    const { y } = await session.run({ x: new Tensor('float32', ROW, [1, 3]) });
    await session.release();
    return { dims: y.dims, data: [...y.data] };
  },

  'flattensor/llm': async ({ loadLanguageModel }, _, folder) => ({
    gguf: await replyOf(await loadLanguageModel(`${folder}chat.gguf`)),
    folder: await replyOf(await loadLanguageModel(`${folder}chat/`, { weights: 'int8' })),
  }),

  async 'flattensor/webgpu'({ initGpu }, { flattensor }) {
    const hasAdapter = Boolean(await globalThis.navigator?.gpu?.requestAdapter());
    const refusal = await initGpu().catch((error) => error);
    if (refusal instanceof flattensor.TensorError) return { hasAdapter, code: refusal.code };
    const matrix = flattensor.tensor([1, 2, 3, 4], { shape: [2, 2] }).gpu();
    const product = matrix.matmul(matrix);
    return { hasAdapter, device: product.device, product: (await product.cpu()).toArray() };
  },
};

/** The entries are an argument, so that each app imports them in its own way. A failure is its job's answer. */
export async function runJobs(entries, folder) {
  const main = await mainJob(entries.flattensor, entries['flattensor/nn'], folder, { threads: 2 });
  const answers = {};
  for (const [name, job] of Object.entries(JOBS)) {
    try {
      answers[name] = await job(entries[name], entries, folder);
    } catch (error) {
      answers[name] = `${error}\n${error.stack}`;
    }
  }
  return { main, answers };
}
