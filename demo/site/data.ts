// The weights, digits and sound that the pages fetch from the site itself.
import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { unzipSync } from 'fflate';
import { saveFile, tensor } from 'flattensor';

import { cachedFolder } from '../../scripts/lib/cache.js';
import { projectRoot } from '../../scripts/lib/shell.js';
import { PIXELS, SIDE, type Split } from '../mnist/digits.js';
import { readDigits } from '../mnist/node.js';
import { messageOf } from '../shared/format.js';

/** The training page downloads a part of MNIST, which is enough for 98%. */
const TRAINING_PAGE_DIGITS: Record<Split, number> = { train: 20_000, test: 2000 };

const SILERO_VERSION = '6.3';
const SILERO_FILES = {
  'silero_vad.onnx': 'silero_vad/data/silero_vad.onnx',
  'silero_vad.LICENSE.txt': `silero_vad-${SILERO_VERSION}.dist-info/licenses/LICENSE`,
};

async function writeDigits(site: string, split: Split): Promise<void> {
  const { images, labels } = await readDigits(split);
  const count = TRAINING_PAGE_DIGITS[split];
  using imageTensor = tensor(images.subarray(0, count * PIXELS), { shape: [count, SIDE, SIDE] });
  using labelTensor = tensor(labels.subarray(0, count));
  await saveFile(join(site, 'training', `${split}.ften`), { images: imageTensor, labels: labelTensor });
  using first = imageTensor.slice(0);
  if (split === 'test') await saveFile(join(site, 'home', 'digit.npy'), first);
}

/** Silero's publisher gives the model in a Python package, which is only unpacked: installing it would bring PyTorch. */
function sileroFolder(): string {
  return cachedFolder(`silero-vad-${SILERO_VERSION}`, (folder, scratch) => {
    execFileSync('python3', ['-m', 'venv', scratch]);
    const flags = ['--quiet', '--disable-pip-version-check', '--no-deps', '--only-binary', ':all:', '--dest', scratch];
    execFileSync(join(scratch, 'bin', 'python'), ['-m', 'pip', 'download', ...flags, `silero-vad==${SILERO_VERSION}`]);
    const members = unzipSync(readFileSync(join(scratch, `silero_vad-${SILERO_VERSION}-py3-none-any.whl`)));
    for (const [name, member] of Object.entries(SILERO_FILES))
      writeFileSync(join(folder, name), members[member] as Uint8Array);
  });
}

export async function writeData(site: string): Promise<void> {
  const copy = (file: string, to = file) => {
    copyFileSync(join(projectRoot, 'demo', file), join(site, to));
  };
  copy('digits/digits.ften');
  copy('digits/digits.ften', 'home/digits.ften');
  copy('speech/sample.mp3');
  for (const split of ['train', 'test'] as const) await writeDigits(site, split);
  try {
    cpSync(sileroFolder(), join(site, 'speech'), { recursive: true });
  } catch (error) {
    console.error(`The Speech page will lack its model, which needs Python 3 with venv: ${messageOf(error)}`);
  }
}
