// The suite's rows are the models of `npm run test:onnx`, under their names there.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

import { MODELS } from '../../../tests/onnx/models/catalog.js';
import { type Differences, limitOf } from '../../../tests/onnx/models/differences.js';
import { modelFolder } from '../../../tests/onnx/prepare.js';
import type { Host } from '../../lib/host.js';
import type { Options } from '../../lib/suite.js';
import type { Folder } from './files.js';

/** The models of the geometric mean. */
export const MAIN = [
  ...['minilm', 'minilm-quantized', 'silero', 'piper', 'kokoro-quantized'],
  ...['resnet50', 'mobilenetv2', 'mobilenetv3', 'vit', 'detr', 'distilbert', 'whisper'].map((name) => `${name}-script`),
];

/** The rows of the suite `models` that do the same work. */
export const PORTS: Partial<Record<string, string>> = {
  minilm: 'MiniLM, 128 tokens',
  'resnet18-script': 'ResNet-18',
};

/** The other models run only when `--rows` asks for them. */
export function wantedRows({ wantsRow }: Options): string[] {
  const others = wantsRow('') ? [] : [...Object.keys(MODELS), 'whisper-dynamo'];
  return [...new Set([...MAIN, ...Object.keys(PORTS), ...others])].filter(wantsRow);
}

/** The models that a row loads. */
export const partsOf = (row: string): string[] =>
  row in MODELS ? [row] : ['encoder', 'decoder'].map((part) => row.replace('-', `-${part}-`));

export function folderOf(host: Host, model: string): Folder {
  const path = modelFolder(model);
  return { url: host.urlOf(path), hasExternalData: existsSync(join(path, 'model.onnx.data')) };
}

/** A sentence for each measure that is past its limit. */
export const faultsOf = (model: string, ours: Differences[], theirs: Differences[]): string[] =>
  ours
    .flatMap((differences) => Object.entries(differences))
    .filter(([measure, difference]) => !(difference <= limitOf(model, measure, theirs)))
    .map(([measure, difference]) => `${measure} differs by ${difference.toExponential(1)}`);
