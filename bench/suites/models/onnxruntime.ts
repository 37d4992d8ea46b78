// The same models in onnxruntime-web.
import { type InferenceSession, Tensor } from 'onnxruntime-web';

import { openSession } from '../../lib/peers/onnxruntime.js';
import { timerOf } from '../../lib/sampler.js';
import { image, IMAGE_SHAPE, type ModelName, type ModelPage, tokenIds } from './rows.js';

type Feeds = Record<string, Tensor>;

const integers = (values: number[]) => new Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);

const FEEDS: Record<ModelName, (session: InferenceSession, ids: number[]) => Feeds | Promise<Feeds>> = {
  minilm: (_, ids) => ({
    input_ids: integers(ids),
    attention_mask: integers(ids.map(() => 1)),
    token_type_ids: integers(ids.map(() => 0)),
  }),
  resnet: () => ({ image: new Tensor(image(), IMAGE_SHAPE) }),
  async gpt2(session, ids) {
    const names = session.inputNames.filter((name) => name.startsWith('past_'));
    let past: Feeds = Object.fromEntries(names.map((name) => [name, new Tensor(new Float32Array(), [1, 12, 0, 64])]));
    const step = (id: number, position: number) => ({ token: integers([id]), position: integers([position]), ...past });
    for (const [position, id] of ids.entries()) {
      const outputs = await session.run(step(id, position));
      past = Object.fromEntries(names.map((name) => [name, outputs[name.replace('past_', 'present_')]]));
    }
    return step(ids[0], ids.length);
  },
};

let infer: () => Promise<InferenceSession.ReturnType>;

export const prepare: ModelPage['prepare'] = async ({ model, tokens }, _precision, url, threads) => {
  const session = await openSession(url, threads);
  const feeds = await FEEDS[model](session, tokenIds(tokens));
  infer = () => session.run(feeds);
  const { data, dims } = (await infer())[session.outputNames[0]];
  // MiniLM's graph stops before the sum over tokens, which is done here, untimed.
  const sums = new Array<number>(dims[dims.length - 1]).fill(0);
  for (const [index, value] of (data as Float32Array).entries()) sums[index % sums.length] += value;
  return sums;
};

export const time = timerOf(() => infer());
