// The controls of opener.html, in a form called "opening", which choose a file by name or by URL.
import { byId, onSubmit } from './dom.js';
import { byName, type Files, onChosenOrDropped } from './files.js';

export interface Source {
  name: string;
  file: string | File;
  /** The files that came with it, which it may name as its shards or its external data. */
  externalData?: Record<string, File>;
}

/** Of several files, the one that names the others: an index of shards, a model, or a first part. */
const MAIN_FILE = /(\.index\.json|\.onnx|-00001-of-\d+\.gguf)$/i;

function sourceOf(files: Files): Source {
  const file = files.find(({ name }) => MAIN_FILE.test(name)) ?? files[0];
  return { name: file.name, file, externalData: byName(files) };
}

/** Calls `open` with each choice. The function that it returns opens the current one again. */
export function fileOpener(sampleUrl: string, open: (source: Source) => void): () => void {
  const url = byId('url', HTMLInputElement);
  let chosen: Source | undefined;
  const openCurrent = () => {
    const source = url.value ? { name: url.value, file: url.value } : chosen;
    if (source) open(source);
  };
  url.value = sampleUrl;
  url.required = true;
  onChosenOrDropped('file', (files) => {
    chosen = sourceOf(files);
    Object.assign(url, { value: '', required: false, placeholder: chosen.name });
    openCurrent();
  });
  onSubmit('opening', openCurrent);
  return openCurrent;
}
