import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';

import { projectRoot } from './shell.js';

/** A digest of the names and contents of files and folders. */
export function fingerprint(paths: string[]): string {
  const hash = createHash('sha256');
  const add = (path: string): void => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of readdirSync(path).sort()) add(join(path, name));
    else if (stats) hash.update(`${path}\0`).update(readFileSync(path));
  };
  for (const path of paths) add(resolve(projectRoot, path));
  return hash.digest('hex');
}
