// Names what is in a photo, for the page and the Node script alike.
import { type Device, load, tensor, tidy } from 'flattensor';

import { type Folder, loadOptionsOf, type ModelOptions, readJson } from '../models/folder.js';
import { messageOf } from '../shared/format.js';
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

async function readLabels(folder: Folder): Promise<string[]> {
  try {
    const { id2label } = (await readJson(folder, 'labels.json')) as { id2label?: object };
    if (!id2label) throw new Error('it has no id2label');
    return Object.values(id2label).map((names) => String(names).replace(/,.*/, ''));
  } catch (cause) {
    const need =
      "the classes' names are missing: they need a labels.json, such as the config.json of microsoft/resnet-50";
    throw new Error(`${need} (${messageOf(cause)})`, { cause });
  }
}

export class Classifier {
  private constructor(
    readonly model: ResNet,
    private readonly labels: string[],
    private readonly device: Device,
  ) {}

  static async open(folder: Folder, options: ModelOptions): Promise<Classifier> {
    const { precision, device = 'cpu' } = options;
    const labels = await readLabels(folder);
    // Weights are packed on the CPU.
    const { tensors } = await load(
      await folder.locate('model.safetensors'),
      loadOptionsOf({ ...options, device: 'cpu' }),
    );
    const model = new ResNet(tensors, precision, device);
    const { classes } = model;
    if (labels.length === classes) return new Classifier(model, labels, device);
    model.dispose();
    throw new Error(`labels.json names ${labels.length} classes, and the model has ${classes}`);
  }

  /** The likeliest classes. */
  async classify({ width, height, data }: Picture, count = 5): Promise<Guess[]> {
    using logits = tidy(() => {
      const image = preprocess(tensor(data).reshape([height, width, -1]).slice('...', ':3'));
      return this.model.logits(this.device === 'gpu' ? image.gpu() : image);
    });
    using scores = await logits.cpu();
    return tidy(() => {
      const { values, indices } = scores.squeeze(0).softmax().topk(Math.min(count, scores.size));
      return Array.from(indices.data, (index, rank) => ({
        label: this.labels[index] ?? '',
        probability: values.get(rank),
      }));
    });
  }
}
