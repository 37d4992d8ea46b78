// A worker's side of the model panel.
import type { Device, Progress } from 'flattensor';

import { startRuntime } from '../shared/runtime.js';
import type { Precision, Published } from './catalog.js';
import { type Folder, folderAtUrl, folderOfFiles, folderOnHub, type ModelOptions } from './folder.js';

/** The user's files, or a URL. An empty one stands for the page's own model. */
export type Origin = File[] | string;

interface Choice {
  from: Origin;
  precision: Precision;
  device: Device;
}

export interface ModelApi {
  /** Gives the words of `startRuntime`. */
  open: (choice: Choice, report: (progress: Progress) => void) => Promise<string>;
}

export function folderOf(from: Origin, model: Published): Folder {
  if (typeof from !== 'string') return folderOfFiles(from);
  return from ? folderAtUrl(from) : folderOnHub(model);
}

/** The `open` call for a worker to serve, and the model that it opened. */
export function modelSlot<Model>(
  load: (from: Origin, options: ModelOptions) => Promise<Model>,
): ModelApi & { model: () => Model } {
  let model: Model | undefined;
  return {
    async open({ from, precision, device }, onProgress) {
      const runtime = await startRuntime(device);
      model = await load(from, { precision, device, onProgress });
      return runtime;
    },
    model() {
      if (!model) throw new Error('no model is loaded');
      return model;
    },
  };
}
