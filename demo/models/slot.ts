// A worker's side of the model panel.
import { init, type RuntimeInfo } from 'flattensor';

import type { Progress } from '../shared/status.js';
import { type Folder, folderAtUrl, folderOfFiles, type OnProgress } from './folder.js';
import type { Precision } from './weights.js';

interface Choice {
  /** A folder's URL, or its files. */
  from: string | File[];
  precision: Precision;
}

export interface ModelApi {
  open: (choice: Choice, report: (progress: Progress) => void) => Promise<RuntimeInfo>;
}

/** The `open` call for a worker to serve, and the model that it opened. */
export function modelSlot<Model>(kind: {
  open(folder: Folder, precision: Precision, onProgress: OnProgress): Promise<Model>;
}): ModelApi & { model: () => Model } {
  let model: Model | undefined;
  return {
    async open({ from, precision }, report) {
      const runtime = await init({ threads: 'auto' });
      model = await kind.open(typeof from === 'string' ? folderAtUrl(from) : folderOfFiles(from), precision, report);
      return runtime;
    },
    model() {
      if (!model) throw new Error('no model is loaded');
      return model;
    },
  };
}
