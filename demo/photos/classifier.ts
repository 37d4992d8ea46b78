// Names what is in a photo, for the page and the Node script alike.
import { tensor, tidy } from 'flattensor';

import { hubUrl, LABELS_FILE, LABELS_REPOSITORY, MODELS } from '../models/catalog.js';
import { type Folder, folderAtUrl, type OnProgress, readJson, readWeights } from '../models/folder.js';
import type { Precision } from '../models/weights.js';
import { preprocess, ResNet } from './resnet.js';

/** Rows of RGB or RGBA bytes, as in an `ImageData`. */
export interface Picture {
  width: number;
  height: number;
  data: Uint8Array | Uint8ClampedArray;
}

export interface Guess {
  label: string;
  probability: number;
}

type Labels = Record<number, string>;

/** The folder's own names for the classes, or else the Hub's. With neither, the classes go by their numbers. */
async function readLabels(folder: Folder): Promise<Labels> {
  const isHub = folder.base === hubUrl(MODELS.resnet.repository);
  const fromHub = () => readJson(folderAtUrl(hubUrl(LABELS_REPOSITORY)), 'config.json');
  const config = await (isHub ? fromHub() : readJson(folder, LABELS_FILE).catch(fromHub)).catch(() => ({}));
  return (config as { id2label?: Labels }).id2label ?? {};
}

export class Classifier {
  readonly model: ResNet;
  readonly #labels: Labels;

  private constructor(model: ResNet, labels: Labels) {
    this.model = model;
    this.#labels = labels;
  }

  static async open(folder: Folder, precision: Precision, onProgress?: OnProgress): Promise<Classifier> {
    return new Classifier(new ResNet(await readWeights(folder, onProgress), precision), await readLabels(folder));
  }

  /** The five likeliest classes. */
  classify({ width, height, data }: Picture): Guess[] {
    return tidy(() => {
      const pixels = tensor(data).reshape([height, width, -1]).slice('...', ':3');
      const { values, indices } = this.model.logits(preprocess(pixels)).squeeze(0).softmax().topk(5);
      return Array.from(indices.data, (index, rank) => ({
        label: this.#labels[index]?.split(',')[0] ?? `ImageNet class ${String(index)}`,
        probability: values.get(rank),
      }));
    });
  }
}
