import {
  type FileInfo,
  type FormatName,
  inspect,
  load,
  type LoadOptions,
  loadTensor,
  type Progress,
  type Tensor,
} from 'flattensor';

import { showShape } from '../shared/format.js';
import type { Source } from '../shared/opener.js';
import { serve } from '../shared/remote.js';
import { tensorSlot } from './summary.js';

/** These cannot be read in parts, so they are loaded once. Of any other, a file of any size opens at once. */
const WHOLE_FORMATS: FormatName[] = ['cntk', 'spago', 'graphpipe'];
const CHANGED = 'the file has changed since it was opened, so open it again';

/** The page gives each file a worker of its own. */
let opened: { source: Source; info: FileInfo } | undefined;
let wholeFile: Record<string, Tensor> | undefined;
const versions = new Map<string, string>();
let hasChanged = false;

/** Each tensor is a download of its own, which must come from the file that was listed. */
const watchingFetch: typeof fetch = async (address, settings) => {
  const response = await fetch(address, settings);
  const url = address instanceof Request ? address.url : String(address);
  // A server marks the tag of an answer that it has compressed.
  const tag = response.headers.get('ETag')?.replace(/^W\/|-(gzip|br)(?="$)/g, '');
  const version = tag ?? response.headers.get('Last-Modified');
  if (response.ok && version) {
    hasChanged ||= version !== (versions.get(url) ?? version);
    versions.set(url, version);
  }
  return response;
};

const optionsOf = ({ externalData }: Source, format?: FormatName) => ({ externalData, format, fetch: watchingFetch });

async function readTensor(index: number, reading: LoadOptions): Promise<Tensor> {
  const entry = opened?.info.tensors[index];
  if (!opened || !entry) throw new Error('no file is open');
  const { source, info } = opened;
  const options = { ...optionsOf(source, info.format), ...reading };
  if (WHOLE_FORMATS.includes(info.format)) wholeFile ??= (await load(source.file, options)).tensors;
  const x = wholeFile?.[entry.name]?.asReadOnly() ?? (await loadTensor(source.file, { ...options, name: entry.name }));
  if (!hasChanged && x.dtype === entry.dtype && showShape(x.shape) === showShape(entry.shape)) return x;
  x.dispose();
  throw new Error(CHANGED);
}

const api = {
  async list({ source, format }: { source: Source; format?: FormatName }, onProgress: (progress: Progress) => void) {
    opened = { source, info: await inspect(source.file, { ...optionsOf(source, format), onProgress }) };
    hasChanged = false;
    return opened.info;
  },

  ...tensorSlot((index, reading) =>
    readTensor(index, reading).catch((error: unknown) => {
      throw hasChanged ? new Error(CHANGED) : error;
    }),
  ),
};

export type Api = typeof api;
serve(api);
