// Trains the network of model.ts on MNIST: npx tsx demo/training/train.ts [--steps N] [--checkpoint FILE]
// With a checkpoint, it goes on from that file if there is one, and writes it at the end.
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

import { init } from 'flattensor';

import { readDigits } from '../mnist/node.js';
import { accuracy, Trainer } from './model.js';

const REPORT_EVERY = 100;

const { values } = parseArgs({ options: { steps: { type: 'string' }, checkpoint: { type: 'string' } } });
if (!/^\d+$/.test(values.steps ?? '0')) throw new Error('--steps takes a whole number.');
const { checkpoint } = values;

await init();
const digits = readDigits('train');
const isResuming = checkpoint !== undefined && existsSync(checkpoint);
const trainer = isResuming ? await Trainer.resume(digits, checkpoint) : new Trainer(digits);
const lastStep = trainer.steps + Number(values.steps ?? trainer.stepsPerEpoch);

const start = performance.now();
while (trainer.steps < lastStep) {
  const loss = trainer.step();
  if (trainer.steps % REPORT_EVERY === 0) console.log(`Step ${String(trainer.steps)}: loss ${loss.toFixed(3)}`);
}
const seconds = ((performance.now() - start) / 1000).toFixed(1);
const percent = (100 * accuracy(readDigits('test'), trainer.weights)).toFixed(2);
console.log(`${percent}% of held-out digits after ${String(trainer.steps)} steps (${seconds} s)`);
if (checkpoint !== undefined) {
  // The old checkpoint stays whole until the new one is.
  writeFileSync(`${checkpoint}.part`, await trainer.checkpoint());
  renameSync(`${checkpoint}.part`, checkpoint);
}
