// A model's files in Node: downloaded once into the cache folder, or read from a folder of the user's.
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, readFile, rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';

import { cacheRoot } from '../../scripts/lib/shell.js';
import { hubUrl, placeOnHub, type Published } from './catalog.js';
import { fetchFile, type Folder } from './folder.js';

export const copyOf = (repository: string): string => join(cacheRoot, 'models', repository);

/** The path of a file from the Hub. It gets its name only when whole, so a broken download is never reused. */
export async function download(
  repository: string,
  file: string,
  path = join(copyOf(repository), file),
): Promise<string> {
  if (existsSync(path)) return path;
  console.error(`Downloading ${repository}/${file} into ${dirname(path)}`);
  const { body } = await fetchFile(hubUrl(repository, file));
  const partial = `${path}.${process.pid}.part`;
  await mkdir(dirname(path), { recursive: true });
  await pipeline(body ?? [], createWriteStream(partial));
  await rename(partial, path);
  return path;
}

const folderOfPaths = (locate: (file: string) => Promise<string>): Folder => ({
  locate,
  readText: async (file) => new TextDecoder().decode(await readFile(await locate(file))),
});

export const folderOnDisk = (path: string): Folder => folderOfPaths((file) => Promise.resolve(resolve(path, file)));

export const folderInCache = (model: Published): Folder =>
  folderOfPaths((file) => download(...placeOnHub(model, file), join(copyOf(model.repository), file)));
