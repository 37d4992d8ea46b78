// The ported models, as a page of the suite.
import { init, load, type Tensor, tensor, tidy } from 'flattensor';

import { ResNet } from '../../../demo/photos/resnet.js';
import { timerOf } from '../../lib/sampler.js';
import { Gpt2 } from './ports/gpt2.js';
import { MiniLM } from './ports/minilm.js';
import { image, IMAGE_SHAPE, type ModelName, type ModelPage, type Precision, tokenIds } from './rows.js';

type Setup = (checkpoint: Record<string, Tensor>, precision: Precision, ids: number[]) => () => Tensor;

const SETUPS: Record<ModelName, Setup> = {
  minilm(checkpoint, precision, ids) {
    const model = new MiniLM(checkpoint, precision);
    return () => model.embed([ids]);
  },
  resnet(checkpoint, precision) {
    const [model, pixels] = [new ResNet(checkpoint, precision), image()];
    return () => model.logits(tensor(pixels, { shape: IMAGE_SHAPE }));
  },
  gpt2(checkpoint, precision, ids) {
    const model = new Gpt2(checkpoint, precision);
    model.logits(ids, 0).dispose();
    return () => model.logits([ids[0]], ids.length);
  },
};

let infer: () => Tensor;

const answer = () => tidy(() => infer().toTypedArray() as Float32Array);

export const prepare: ModelPage['prepare'] = async ({ model, tokens }, precision, url, threads) => {
  const { threadsReason } = await init({ threads });
  if (threadsReason) throw new Error(threadsReason);
  infer = SETUPS[model]((await load(url)).tensors, precision, tokenIds(tokens));
  return Array.from(answer());
};

export const time = timerOf(answer);
