// Makes the tests' data in the cache folder, each part once.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { photoFolder, pythonEnvironment } from '../../scripts/lib/python.js';
import { cacheRoot, run } from '../../scripts/lib/shell.js';
import { MODELS } from './models/catalog.js';

const DATA_FOLDER = join(cacheRoot, 'onnx');
export const NODES_FOLDER = join(DATA_FOLDER, 'nodes');

const NEED_TORCH = ['encoders', 'decoders', 'genai', 'hub'];

/** Runs a script of data/ on a folder, unless it has done so to the end before. */
function fill(folder: string, script: string): string {
  const finished = join(folder, '.complete');
  if (existsSync(finished)) return folder;
  const python = join(pythonEnvironment(NEED_TORCH.includes(script) ? 'torch' : 'onnx'), 'python');
  const env = { ...process.env, ...(script === 'encoders' && { FLATTENSOR_PHOTOS: photoFolder() }) };
  console.error(`Making ${folder}`);
  run(python, ['-W', 'ignore', '-m', `tests.onnx.data.${script}`, folder], { env });
  writeFileSync(finished, '');
  return folder;
}

export const nodesFolder = (): string => fill(NODES_FOLDER, 'nodes');

/** It has `model.onnx`, and numbered inputs with native onnxruntime's outputs. */
export function modelFolder(name: string): string {
  const { script, needs } = MODELS[name];
  if (needs) modelFolder(needs);
  return fill(join(DATA_FOLDER, 'models', name), script);
}

/** It has models as transformers.js reads them, and `speech.safetensors`. */
export function hubFolder(): string {
  ['minilm', 'minilm-quantized', 'distilbert-script', 'whisper-decoder-script', 'gpt2-script'].forEach(modelFolder);
  return fill(join(DATA_FOLDER, 'hub'), 'hub');
}
