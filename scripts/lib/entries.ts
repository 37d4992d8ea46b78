// The package's entries. package.json's `exports` is the one list of them.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

import { projectRoot } from './shell.js';

export interface Entry {
  /** What its files in dist/ are called, such as `index` or `nn`. */
  name: string;
  /** What users import, such as `flattensor/nn`. */
  specifier: string;
  /** Its source file, from the project's folder. */
  source: string;
}

const manifest = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8')) as {
  name: string;
  version: string;
  exports: Record<string, string | object>;
};

export const VERSION = manifest.version;

/** An export without conditions is a plain file, such as a binary. */
export const ENTRIES: Entry[] = Object.entries(manifest.exports)
  .filter(([, target]) => typeof target !== 'string')
  .map(([subpath]) => {
    const name = subpath === '.' ? 'index' : posix.normalize(subpath);
    return { name, specifier: posix.join(manifest.name, subpath), source: `web/${name}.ts` };
  });
