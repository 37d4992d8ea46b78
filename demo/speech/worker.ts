import type { Device, Progress } from 'flattensor';
import { loadOnnx, type OnnxModel } from 'flattensor/onnx';

import { serve } from '../shared/remote.js';
import { startRuntime } from '../shared/runtime.js';
import { type Block, Listener } from './listener.js';

let silero: OnnxModel | undefined;
let listener: Listener | undefined;
let queue: Promise<unknown> = Promise.resolve();

const api = {
  async open(device: Device, onProgress: (progress: Progress) => void) {
    const runtime = await startRuntime(device);
    silero = await loadOnnx('silero_vad.onnx', { device, onProgress });
    return runtime;
  },

  /** Blocks are heard in turn, however fast they come. */
  hear({ isFirst, ...block }: Block & { isFirst: boolean }) {
    const heard = queue.then(() => {
      if (!silero) throw new Error('the model is not loaded');
      if (isFirst) listener?.dispose();
      if (isFirst || !listener) listener = new Listener(silero);
      return listener.hear(block);
    });
    queue = heard.catch(() => undefined);
    return heard;
  },
};

export type Api = typeof api;
serve(api);
