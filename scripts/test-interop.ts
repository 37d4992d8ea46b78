// Checks files, services and results against the real programs. Arguments go to Jest.
import { join } from 'node:path';

import { condaPrefix } from './lib/conda.js';
import { pythonEnvironment } from './lib/python.js';
import { findProgram, projectRoot, run } from './lib/shell.js';
import { jestPasses } from './lib/steps.js';

function buildSpagoProgram(): string {
  const go = findProgram('go') ?? join(condaPrefix('go', '1.26.3', 'Go 1.21 or later'), 'bin', 'go');
  const program = join(projectRoot, 'build', 'interop', 'spago');
  run(go, ['build', '-buildvcs=false', '-o', program, '.'], {
    cwd: join(projectRoot, 'tests', 'interop', 'go', 'spago'),
    env: { ...process.env, CGO_ENABLED: '0' },
  });
  return program;
}

const programs = {
  FLATTENSOR_FORMATS_PYTHON: join(pythonEnvironment('formats'), 'python'),
  FLATTENSOR_SPAGO_PROGRAM: buildSpagoProgram(),
};
// One file at a time: the comparisons with PyTorch install it on first use, into one folder.
if (!jestPasses([...process.argv.slice(2), '--runInBand', '--selectProjects', 'interop'], programs))
  process.exitCode = 1;
