import { inspect, load, type LoadOptions, loadTensor, noGrad, type Tensor } from 'flattensor';

import { serve } from '../shared/remote.js';
import type { Progress } from '../shared/status.js';
import { summarize } from './summary.js';

export interface Choice {
  source: string | File;
  format: LoadOptions['format'];
}

/** One tensor of these can be read alone, so a file of any size opens at once. */
const INDEXED_FORMATS: LoadOptions['format'][] = ['ften', 'safetensors', 'npz', 'torch'];

let wholeFile: Record<string, Tensor> | undefined;

const api = {
  list: ({ source, format }: Choice) => inspect(source, { format }),

  /** The page gives each file a worker of its own. */
  async describe({ source, format, name }: Choice & { name: string }, onProgress: (progress: Progress) => void) {
    if (!INDEXED_FORMATS.includes(format)) wholeFile ??= (await load(source, { format, onProgress })).tensors;
    using values = wholeFile?.[name]?.asReadOnly() ?? (await loadTensor(source, { format, name, onProgress }));
    return noGrad(() => summarize(values));
  },
};

export type Api = typeof api;
serve(api);
