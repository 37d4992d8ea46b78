import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

import { cacheRoot } from './shell.js';

/**
 * The path of a folder in the cache, which `fill` makes on first use, with a scratch folder to work in. It appears
 * whole, so that no run sees half of what another, or one that was cut off, has made.
 */
export function cachedFolder(name: string, fill: (folder: string, scratch: string) => void): string {
  const folder = resolve(cacheRoot, name);
  if (existsSync(folder)) return folder;
  console.error(`Installing ${name} into ${folder}`);
  mkdirSync(cacheRoot, { recursive: true });
  const parent = mkdtempSync(`${folder}.part-`);
  const removeParent = (): void => {
    rmSync(parent, { recursive: true, force: true });
  };
  // A program that fails in `fill` ends this one.
  process.once('exit', removeParent);
  const [contents, scratch] = [join(parent, 'contents'), join(parent, 'scratch')];
  for (const each of [contents, scratch]) mkdirSync(each);
  fill(contents, scratch);
  if (!existsSync(folder)) renameSync(contents, folder);
  removeParent();
  return folder;
}
