// The box of gpu.html, which shows only where there is a GPU.
import type { Device } from 'flattensor';

import { byId, part } from './dom.js';

/** Gives a function that reads the choice. */
export function offerGpu(onChange: () => void): () => Device {
  const box = byId('gpu', HTMLInputElement);
  box.addEventListener('change', onChange);
  if ('gpu' in navigator) void navigator.gpu.requestAdapter().then((adapter) => (part('gpu-offer').hidden = !adapter));
  return () => (box.checked ? 'gpu' : 'cpu');
}
