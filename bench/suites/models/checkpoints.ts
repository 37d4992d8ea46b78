// The published weights of the ported models.
import { join } from 'node:path';

import { MODELS } from '../../../demo/models/catalog.js';
import { copyOf, download } from '../../../demo/models/node.js';
import type { ModelName } from './rows.js';

const WEIGHTS = 'model.safetensors';
const TEXT_FILES = ['config.json', 'tokenizer.json', 'tokenizer_config.json'];

const CHECKPOINTS: Record<ModelName, [repository: string, ...files: string[]]> = {
  minilm: ['sentence-transformers/all-MiniLM-L6-v2', ...TEXT_FILES],
  resnet: [MODELS.photos.repository, 'config.json'],
  gpt2: ['distilbert/distilgpt2', ...TEXT_FILES],
};

/** The path of a folder with all that PyTorch needs of a model. */
export async function downloadModel(name: ModelName): Promise<string> {
  const [repository, ...files] = CHECKPOINTS[name];
  for (const file of [WEIGHTS, ...files]) await download(repository, file);
  return copyOf(repository);
}

export const weightsFile = async (name: ModelName): Promise<string> => join(await downloadModel(name), WEIGHTS);
