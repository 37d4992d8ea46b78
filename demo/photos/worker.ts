import { modelSlot } from '../models/slot.js';
import { serve } from '../shared/remote.js';
import { Classifier, type Picture } from './classifier.js';

const { open, model } = modelSlot(Classifier);

const api = {
  open,
  classify(picture: Picture) {
    const start = performance.now();
    return { guesses: model().classify(picture), time: performance.now() - start };
  },
};

export type Api = typeof api;
serve(api);
