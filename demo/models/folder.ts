// Where a model's published files come from.
import { load, type LoadOptions, type Tensor } from 'flattensor';

/** A model's repository on the Hugging Face Hub, or a copy of it. */
export interface Folder {
  /** Its URL, if it has one. */
  base?: string;
  /** A file as a source for `load`. */
  locate(file: string): string | Blob;
  readText(file: string): Promise<string>;
}

export type OnProgress = LoadOptions['onProgress'];

export const WEIGHTS_FILE = 'model.safetensors';

/** The response for a URL, or an error that names the URL and the cause. */
export async function fetchFile(url: string): Promise<Response> {
  const response = await fetch(url).catch((cause: unknown) => {
    throw new Error(`${url} could not be reached`, { cause });
  });
  if (!response.ok) throw new Error(`${url} answered with status ${String(response.status)}`);
  return response;
}

export function folderAtUrl(base: string): Folder {
  const locate = (file: string) => {
    const url = new URL(base);
    url.pathname = url.pathname.replace(/\/?$/, `/${file}`);
    return url.href;
  };
  return { base, locate, readText: async (file) => (await fetchFile(locate(file))).text() };
}

/** The files that a page's folder picker gave. */
export function folderOfFiles(files: File[]): Folder {
  const locate = (name: string) => {
    const file = files.find((candidate) => candidate.name === name);
    if (!file) throw new Error(`the chosen folder has no ${name}`);
    return file;
  };
  return { locate, readText: async (name) => locate(name).text() };
}

export async function readJson(folder: Folder, file: string): Promise<object> {
  const text = await folder.readText(file);
  try {
    return JSON.parse(text) as object;
  } catch (cause) {
    throw new Error(`${file} is not JSON; it starts with ${JSON.stringify(text.slice(0, 40))}`, { cause });
  }
}

/** A browser keeps the weights in its cache, so that they are downloaded once. */
export async function readWeights(folder: Folder, onProgress?: OnProgress): Promise<Record<string, Tensor>> {
  return (await load(folder.locate(WEIGHTS_FILE), { onProgress, cache: true })).tensors;
}
