// A model's files in Node: downloaded once into the cache folder, or read from a folder of the user's.
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, readFile, rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';

import { cacheRoot } from '../../scripts/lib/shell.js';
import { hubUrl, LABELS_FILE, LABELS_REPOSITORY, type ModelName, MODELS } from './catalog.js';
import { fetchFile, type Folder, WEIGHTS_FILE } from './folder.js';
import { TOKENIZER_FILES } from './tokenizer.js';

const cachedFolder = (repository: string) => join(cacheRoot, 'models', repository);

/** The path of a file from the Hub. It gets its name only when whole, so a broken download is never reused. */
export async function download(
  repository: string,
  file: string,
  path = join(cachedFolder(repository), file),
): Promise<string> {
  if (existsSync(path)) return path;
  console.error(`Downloading ${repository}/${file} into ${dirname(path)}`);
  const { body } = await fetchFile(hubUrl(repository) + file);
  const partial = `${path}.${String(process.pid)}.part`;
  await mkdir(dirname(path), { recursive: true });
  await pipeline(body ?? [], createWriteStream(partial));
  await rename(partial, path);
  return path;
}

/** The path of a folder with all of a model's files. */
export async function downloadModel(name: ModelName): Promise<string> {
  const { repository, hasTokenizer } = MODELS[name];
  const folder = cachedFolder(repository);
  for (const file of ['config.json', WEIGHTS_FILE, ...(hasTokenizer ? TOKENIZER_FILES : [])]) {
    await download(repository, file);
  }
  if (name === 'resnet') await download(LABELS_REPOSITORY, 'config.json', join(folder, LABELS_FILE));
  return folder;
}

export function folderOnDisk(path: string): Folder {
  const locate = (file: string) => resolve(path, file);
  return { locate, readText: async (file) => new TextDecoder().decode(await readFile(locate(file))) };
}
