// Where a model's published files come from.
import type { Device, LoadOptions } from 'flattensor';

import { hubUrl, placeOnHub, type Precision, type Published } from './catalog.js';

/** A model's repository on the Hugging Face Hub, or a copy of it. */
export interface Folder {
  /** A file as a source for the package's loaders. */
  locate(file: string): Promise<string | Blob>;
  readText(file: string): Promise<string>;
}

export interface ModelOptions {
  precision: Precision;
  device?: Device;
  onProgress?: LoadOptions['onProgress'];
}

/** A browser keeps the weights in its cache, so that they are downloaded once. */
export const loadOptionsOf = ({ device, onProgress }: ModelOptions) => ({ device, onProgress, cache: true });

/** The response for a URL, or an error that names the URL and the cause. */
export async function fetchFile(url: string): Promise<Response> {
  const response = await fetch(url).catch((cause: unknown) => {
    throw new Error(`${url} could not be reached`, { cause });
  });
  if (!response.ok) throw new Error(`${url} answered with status ${response.status}`);
  return response;
}

const folderOfUrls = (urlOf: (file: string) => string): Folder => ({
  locate: (file) => Promise.resolve(urlOf(file)),
  readText: async (file) => (await fetchFile(urlOf(file))).text(),
});

export const folderOnHub = (model: Published): Folder => folderOfUrls((file) => hubUrl(...placeOnHub(model, file)));

export const folderAtUrl = (base: string): Folder =>
  folderOfUrls((file) => {
    const url = new URL(base);
    url.pathname = url.pathname.replace(/\/?$/, `/${file}`);
    return url.href;
  });

/** Among the files of a picker, which come without their folders, the first with the last part of a path as its name. */
export const findFile = (files: File[], path: string): File | undefined =>
  files.find(({ name }) => name === path.split('/').at(-1));

export function folderOfFiles(files: File[]): Folder {
  const locate = (path: string) => {
    const file = findFile(files, path);
    return file ? Promise.resolve(file) : Promise.reject(new Error(`the chosen files have no ${path}`));
  };
  return { locate, readText: async (path) => (await locate(path)).text() };
}

export async function readJson(folder: Folder, file: string): Promise<object> {
  const text = await folder.readText(file);
  try {
    return Object(JSON.parse(text)) as object;
  } catch (cause) {
    throw new Error(`${file} is not JSON; it starts with ${JSON.stringify(text.slice(0, 40))}`, { cause });
  }
}
