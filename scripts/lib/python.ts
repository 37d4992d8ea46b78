import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { condaPrefix, findConda } from './conda.js';
import { cacheRoot, findProgram, outputOf, projectRoot, run, stop } from './shell.js';

/**
 * The command that makes a virtual environment for these requirements. PyPI's PyTorch for Linux needs gigabytes of CUDA
 * libraries even to be imported, so there the environment builds on conda-forge's CPU build, which pip then leaves be.
 */
function environmentMaker(requirements: string): [program: string, ...options: string[]] {
  const version = /^torchvision==(\S+)/m.exec(requirements)?.[1];
  if (version !== undefined && process.platform === 'linux' && findConda()) {
    return [join(condaPrefix('torchvision', version, 'PyTorch'), 'bin', 'python'), '--system-site-packages'];
  }
  return [findProgram('python3') ?? stop('This needs Python 3.11 or later (python3) on PATH.')];
}

/** The `bin` folder of a cached virtual environment that holds `scripts/requirements/<name>.txt`. */
export function pythonEnvironment(name: string): string {
  const file = join(projectRoot, 'scripts', 'requirements', `${name}.txt`);
  const requirements = readFileSync(file, 'utf8');
  const digest = createHash('sha256').update(requirements).digest('hex').slice(0, 12);
  const prefix = join(cacheRoot, `python-${name}-${digest}`);
  const finished = join(prefix, '.installed');
  if (!existsSync(finished)) {
    const [python, ...options] = environmentMaker(requirements);
    console.error(`Installing ${name}.txt into ${prefix}`);
    run(python, ['-m', 'venv', '--clear', ...options, prefix]);
    // Compiling every module is most of an install's time, and few of them are ever imported.
    const flags = ['--no-compile', '--quiet', '--disable-pip-version-check'];
    run(join(prefix, 'bin', 'python'), ['-m', 'pip', 'install', ...flags, '-r', file]);
    writeFileSync(finished, '');
  }
  return join(prefix, 'bin');
}

/** The sample photos that come with scikit-image. */
export function photoFolder(): string {
  const python = join(pythonEnvironment('photos'), 'python');
  return (
    outputOf(python, ['-c', 'import skimage.data; print(skimage.data.data_dir)'])?.trim() ?? stop('No photos found.')
  );
}
