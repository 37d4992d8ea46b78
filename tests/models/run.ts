// Compares models with PyTorch on their real weights, and drives their pages: npm run test:models -- [NAME…]
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

import { downloadModel } from '../../bench/suites/models/checkpoints.js';
import type { ModelName } from '../../bench/suites/models/rows.js';
import { photoFolder, pythonEnvironment } from '../../scripts/lib/python.js';
import { projectRoot, run } from '../../scripts/lib/shell.js';
import { jestPasses, runSteps } from '../../scripts/lib/steps.js';
import { nodeWithRelaxedSimd } from '../../scripts/lib/toolchain.js';

/** On the binary that browsers get. */
const testsPass = (name: string) =>
  jestPasses(['--runInBand', '--verbose', `tests/models/${name}.test.cjs`], {}, nodeWithRelaxedSimd());

const portStep = (name: ModelName) => async () => {
  const answers = join(projectRoot, 'build', 'models');
  mkdirSync(answers, { recursive: true });
  const operands = [name, await downloadModel(name), answers, ...(name === 'resnet' ? [photoFolder()] : [])];
  run(join(pythonEnvironment('torch'), 'python'), [join('tests', 'models', 'reference.py'), ...operands]);
  return testsPass(name);
};

await runSteps(
  {
    minilm: portStep('minilm'),
    resnet: portStep('resnet'),
    gpt2: portStep('gpt2'),
    chat: () => testsPass('chat'),
    readme: () => testsPass('readme'),
  },
  process.argv.slice(2),
);
