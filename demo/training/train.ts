// Trains the network of model.ts on MNIST: npx tsx demo/training/train.ts [--steps N] [--checkpoint FILE]
// With a checkpoint, it goes on from that file if there is one, and writes it at the start and the end.
import { existsSync } from 'node:fs';
import { parseArgs } from 'node:util';

import { init, load, saveFile } from 'flattensor';

import { readDigits } from '../mnist/node.js';
import { accuracy, Trainer } from './model.js';

const REPORT_EVERY = 100;

const { values } = parseArgs({ options: { steps: { type: 'string' }, checkpoint: { type: 'string' } } });
if (!/^\d+$/.test(values.steps ?? '0')) throw new Error('--steps takes a whole number.');
const { checkpoint } = values;

await init();
const digits = await readDigits('train');
const isResuming = checkpoint !== undefined && existsSync(checkpoint);
const trainer = isResuming ? await Trainer.resume(digits, checkpoint) : new Trainer(digits);
const lastStep = trainer.steps + Number(values.steps ?? trainer.stepsPerEpoch);

async function writeCheckpoint(): Promise<void> {
  if (checkpoint === undefined) return;
  using file = await load(await trainer.checkpoint());
  await saveFile(checkpoint, file.tensors, { metadata: file.metadata });
}

// A file that cannot be written should show before the training, not after it.
await writeCheckpoint();
const start = performance.now();
while (trainer.steps < lastStep) {
  const loss = trainer.step();
  if (trainer.steps % REPORT_EVERY === 0) console.log(`Step ${String(trainer.steps)}: loss ${loss.toFixed(3)}`);
}
const seconds = ((performance.now() - start) / 1000).toFixed(1);
const percent = (100 * accuracy(await readDigits('test'), trainer.weights)).toFixed(2);
console.log(`${percent}% of held-out digits after ${String(trainer.steps)} steps (${seconds} s)`);
await writeCheckpoint();
