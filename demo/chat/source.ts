// A language model from the Hub, a URL or the user's files.
import { type LanguageModel, loadLanguageModel } from 'flattensor/llm';

import { hubUrl, MODELS } from '../models/catalog.js';
import { findFile, loadOptionsOf, type ModelOptions } from '../models/folder.js';
import type { Origin } from '../models/slot.js';
import { byName } from '../shared/files.js';

const NEEDED = {
  'config.json': /^config\.json$/,
  'tokenizer.json': /^tokenizer\.json$/,
  'weights, such as model.safetensors': /\.(safetensors|bin)$/,
};

/** The loader takes a folder by its address, so this answers for one that nothing is ever sent to. */
const fetchAmong = (files: File[]) => (address: Request | URL | string) => {
  const { pathname } = new URL(address instanceof Request ? address.url : address);
  const file = findFile(files, decodeURIComponent(pathname));
  return Promise.resolve(
    new Response(file, file ? { headers: { 'Content-Length': String(file.size) } } : { status: 404 }),
  );
};

export function loadChatModel(from: Origin, choice: ModelOptions): Promise<LanguageModel> {
  const { precision } = choice;
  const weights = precision === 'int8' || precision === 'int4' ? precision : undefined;
  const options = { ...loadOptionsOf(choice), weights };
  if (typeof from === 'string') return loadLanguageModel(from || hubUrl(MODELS.chat.repository), options);

  const [gguf] = from.filter(({ name }) => /\.gguf$/i.test(name)).sort((a, b) => a.name.localeCompare(b.name));
  if (gguf) return loadLanguageModel(gguf, { ...options, externalData: byName(from) });

  const missing = Object.entries(NEEDED).find(([, pattern]) => !from.some(({ name }) => pattern.test(name)));
  if (missing) throw new Error(`the chosen files have no ${missing[0]}, and no GGUF file`);
  return loadLanguageModel('https://chosen-files.invalid/', { ...options, fetch: fetchAmong(from), cache: false });
}
