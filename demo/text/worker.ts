import { modelSlot } from '../models/slot.js';
import { breathe, serve } from '../shared/remote.js';
import { type Sampling, Writer, type Written } from './writer.js';

const { open, model } = modelSlot(Writer);
let stops = 0;

const api = {
  open,
  async write({ prompt, ...sampling }: Sampling & { prompt: string }, report: (written: Written) => void) {
    const stopsBefore = stops;
    for (const written of model().write(prompt, sampling)) {
      report(written);
      await breathe();
      if (stops !== stopsBefore) break;
    }
  },
  stop() {
    stops++;
  },
};

export type Api = typeof api;
serve(api);
