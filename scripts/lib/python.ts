import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

import { cacheRoot, findProgram, projectRoot, run, stop } from './shell.js';

/** The `bin` folder of a cached virtual environment that holds `scripts/requirements/<name>.txt`. */
export function pythonEnvironment(name: string): string {
  const requirements = join(projectRoot, 'scripts', 'requirements', `${name}.txt`);
  const digest = createHash('sha256').update(readFileSync(requirements)).digest('hex').slice(0, 12);
  const prefix = join(cacheRoot, `python-${name}-${digest}`);
  const finished = join(prefix, '.installed');
  if (!existsSync(finished)) {
    const python = findProgram('python3') ?? stop('This needs Python 3.11 or later (python3) on PATH.');
    console.error(`Installing ${basename(requirements)} into ${prefix}`);
    run(python, ['-m', 'venv', '--clear', prefix]);
    run(join(prefix, 'bin', 'python'), [
      '-m',
      'pip',
      'install',
      '--quiet',
      '--disable-pip-version-check',
      '-r',
      requirements,
    ]);
    writeFileSync(finished, '');
  }
  return join(prefix, 'bin');
}
