// Compares the demo models with PyTorch on their real weights: npm run test:models -- [minilm] [resnet] [gpt2]
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

import { photoFolder, pythonEnvironment } from '../scripts/lib/python.js';
import { projectRoot, run, stop } from '../scripts/lib/shell.js';
import { jestPasses } from '../scripts/lib/steps.js';
import { nodeWithRelaxedSimd } from '../scripts/lib/toolchain.js';
import { type ModelName, MODELS } from './models/catalog.js';
import { downloadModel } from './models/node.js';

const known = Object.keys(MODELS);
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown !== undefined) stop(`There is no model '${unknown}'. The models are ${known.join(', ')}.`);

const answers = join(projectRoot, 'build', 'models');
mkdirSync(answers, { recursive: true });
for (const name of names as ModelName[]) {
  const operands = [name, await downloadModel(name), answers, ...(name === 'resnet' ? [photoFolder()] : [])];
  run(join(pythonEnvironment('torch'), 'python'), [join('tests', 'models', 'reference.py'), ...operands]);
}
const files = names.map((name) => `tests/models/${name}.test.cjs`);
// On the binary that browsers get.
if (!jestPasses(['--runInBand', '--verbose', ...files], {}, nodeWithRelaxedSimd())) process.exitCode = 1;
