import { load, tensor, tidy } from 'flattensor';

import { startRuntime } from '../shared/runtime.js';
import { Status } from '../shared/status.js';
import { logits, type Weights } from './model.js';
import { digitPad } from './pad.js';

let weights: Weights | undefined;

const update = digitPad(
  (pixels) => tidy(() => (weights ? (logits(tensor(pixels), weights).softmax().toArray() as number[]) : [])),
  'The network has not loaded yet.',
);

// The package runs on the page's own thread here, which only a reload starts afresh.
const retry = () => {
  location.reload();
};
new Status('status').attempt({ what: 'The network did not load', retry }, async ({ onProgress }) => {
  onProgress();
  const runtime = await startRuntime();
  weights = (await load('digits.ften', { onProgress })).tensors as Weights;
  update();
  return `The network is ready: ${runtime}.`;
});
