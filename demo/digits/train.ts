// Makes digits.ften, in a few minutes: npx tsx demo/digits/train.ts
import { fileURLToPath } from 'node:url';

import { init, normal, permutation, Rng, saveFile, tensor, tidy, zeros } from 'flattensor';
import { crossEntropy } from 'flattensor/nn';
import { AdamW } from 'flattensor/optim';

import { PIXELS } from '../mnist/digits.js';
import { readDigits } from '../mnist/node.js';
import { percent } from '../shared/format.js';
import { distort } from './distort.js';
import { logits, type Weights } from './model.js';
import { score } from './score.js';

const HIDDEN = 160;
const EPOCHS = 24;
const BATCH = 120;
const PEAK_RATE = 3e-3;

await init({ simd: 'baseline' });
const rng = new Rng(1);
const [train, test] = [await readDigits('train'), await readDigits('test')];
const images = tensor(train.images, { shape: [train.count, PIXELS] });
const labels = tensor(train.labels, { dtype: 'int32' });

const randomWeight = (inputs: number, outputs: number) =>
  tidy(() => normal([inputs, outputs], { rng }).mul(Math.sqrt(2 / inputs)));
const weights: Weights = {
  w1: randomWeight(PIXELS, HIDDEN),
  b1: zeros([HIDDEN]),
  w2: randomWeight(HIDDEN, 10),
  b2: zeros([10]),
};
for (const weight of Object.values(weights)) weight.requiresGrad = true;
const optimizer = new AdamW(Object.values(weights), { lr: PEAK_RATE, weightDecay: 0.03 });

for (let epoch = 0; epoch < EPOCHS; epoch++) {
  using order = permutation(train.count, { rng });
  for (let start = 0; start < train.count; start += BATCH) {
    optimizer.lr = PEAK_RATE * (1 - (epoch + start / train.count) / EPOCHS);
    optimizer.zeroGrad();
    tidy(() => {
      const batch = order.slice([start, start + BATCH]);
      crossEntropy(logits(distort(images.take(batch, 0).div(255), rng), weights), labels.take(batch, 0)).backward();
    });
    optimizer.step();
  }
  console.log(`Epoch ${String(epoch + 1)}: ${percent(score(test, weights).accuracy)} of held-out digits`);
}

for (const weight of Object.values(weights)) weight.requiresGrad = false;
const metadata = {
  input: '28 x 28 pixels, from 0 (paper) to 1 (ink)',
  data: 'MNIST, by Yann LeCun, Corinna Cortes and Christopher J. C. Burges',
};
await saveFile(fileURLToPath(new URL('digits.ften', import.meta.url)), weights, { metadata });
