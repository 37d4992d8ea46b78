import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { cacheRoot, findProgram, run, stop } from './shell.js';

export const findConda = (): string | undefined => findProgram('micromamba', 'mamba', 'conda');

/**
 * The prefix of a conda-forge package, installed into the cache folder on first use.
 * `alternative` names what the user could put on PATH instead.
 */
export function condaPrefix(name: string, version: string, alternative: string): string {
  const prefix = join(cacheRoot, `${name}-${version}`);
  const finished = join(prefix, '.installed');
  if (existsSync(finished)) return prefix;

  const conda =
    findConda() ??
    stop(
      `flattensor needs ${alternative}. Put that on PATH, or install micromamba, mamba or conda, ` +
        `and this command will fetch ${name} ${version} from conda-forge.`,
    );
  console.error(`Installing ${name} ${version} into ${prefix}`);
  // An earlier attempt may have been cut off.
  rmSync(prefix, { recursive: true, force: true });
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, `${name}=${version}`]);
  writeFileSync(finished, '');
  return prefix;
}
