import * as tokenizers from '@huggingface/tokenizers';

import { type Folder, readJson } from './folder.js';

export interface Tokenizer {
  encode(text: string): { ids: number[] };
  decode(ids: number[], options: { clean_up_tokenization_spaces: boolean }): string;
}

// The package's declarations import without file extensions, which Node's module resolution cannot follow.
const { Tokenizer } = tokenizers as { Tokenizer: new (definition: object, settings: object) => Tokenizer };

export const TOKENIZER_FILES = ['tokenizer.json', 'tokenizer_config.json'] as const;

export async function readTokenizer(folder: Folder): Promise<Tokenizer> {
  const [definition, settings] = TOKENIZER_FILES;
  return new Tokenizer(...(await Promise.all([readJson(folder, definition), readJson(folder, settings)])));
}
