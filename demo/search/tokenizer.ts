import * as tokenizers from '@huggingface/tokenizers';

import { type Folder, readJson } from '../models/folder.js';

export interface Tokenizer {
  encode(text: string): { ids: number[] };
}

// The package's declarations import without file extensions, which Node's module resolution cannot follow.
const { Tokenizer } = tokenizers as { Tokenizer: new (definition: object, settings: object) => Tokenizer };

export async function readTokenizer(folder: Folder): Promise<Tokenizer> {
  return new Tokenizer(await readJson(folder, 'tokenizer.json'), await readJson(folder, 'tokenizer_config.json'));
}
