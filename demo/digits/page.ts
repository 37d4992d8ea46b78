import { init, load, tensor, tidy } from 'flattensor';

import { showFailure, showProgress, showReady } from '../shared/status.js';
import { logits, type Weights } from './model.js';
import { digitPad } from './pad.js';

let weights: Weights | undefined;

const update = digitPad((pixels) =>
  tidy(() => (weights ? (logits(tensor(pixels), weights).softmax().toArray() as number[]) : [])),
);

try {
  showProgress();
  weights = (await load('digits.ften', { onProgress: showProgress })).tensors as Weights;
  showReady('The network is', await init());
  update();
} catch (error) {
  showFailure(error, 'The network did not load', 'Reload the page to try again.');
}
