// The builds of flattensor that a page can load: the project's own, and those of commits.
import { renameSync } from 'node:fs';
import { join, resolve } from 'node:path';

import { cachedFolder } from '../../scripts/lib/cache.js';
import { cacheRoot, outputOf, projectRoot, run } from '../../scripts/lib/shell.js';

export interface Build {
  /** Names it in tables and in the names of folders. */
  id: string;
  dist: string;
}

export const THIS_BUILD: Build = { id: 'current', dist: join(projectRoot, 'dist') };

/** The full hash of a commit that a user has named. Nothing else sees the name, which could be any text. */
export function hashOf(name: string): string {
  const hash = outputOf('git', ['rev-parse', '--verify', '--end-of-options', `${name}^{commit}`])?.trim() ?? '';
  if (!/^[0-9a-f]{40,}$/.test(hash)) throw new Error(`There is no commit ${JSON.stringify(name)}.`);
  return hash;
}

/** Builds a commit with its own scripts and packages, the first time that it is asked for, and keeps its dist/. */
export function buildOf(hash: string): Build {
  const folder = cachedFolder(`build-${hash}`, (kept, sources) => {
    const archive = join(sources, 'sources.tar');
    run('git', ['archive', '--output', archive, hash]);
    run('tar', ['-xf', archive], { cwd: sources });
    const env = { ...process.env, FLATTENSOR_CACHE: resolve(cacheRoot), FLATTENSOR_QUICK_BUILD: '' };
    run('npm', ['run', 'build'], { cwd: sources, env });
    renameSync(join(sources, 'dist'), join(kept, 'dist'));
  });
  return { id: hash.slice(0, 7), dist: join(folder, 'dist') };
}
