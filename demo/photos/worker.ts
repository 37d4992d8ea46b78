import { MODELS } from '../models/catalog.js';
import { folderOf, modelSlot } from '../models/slot.js';
import { serve } from '../shared/remote.js';
import { Classifier, type Picture } from './classifier.js';

const { open, model } = modelSlot((from, options) => Classifier.open(folderOf(from, MODELS.photos), options));

const api = {
  open,
  async classify(picture: Picture) {
    const start = performance.now();
    return { guesses: await model().classify(picture), time: performance.now() - start };
  },
};

export type Api = typeof api;
serve(api);
