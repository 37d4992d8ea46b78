import { type Device, load, type Progress, Tensor, tidy } from 'flattensor';
import { loadOnnx, type OnnxModel, type OnnxValue } from 'flattensor/onnx';

import type { Source } from '../shared/opener.js';
import { serve } from '../shared/remote.js';
import { startRuntime } from '../shared/runtime.js';
import { tensorSlot } from '../viewer/summary.js';
import { inputsOf } from './inputs.js';
import type { Settings } from './settings.js';

type Named = [name: string, tensor: Tensor];

/** A run after a longer one than this is not worth its wait, so that one's time counts, warm-up and all. */
const REPEAT_BELOW_MS = 2000;

let model: OnnxModel | undefined;
/** The inputs that a file supplies. */
let given = new Map<string, Tensor>();
const outputs: Named[] = [];

function opened(): OnnxModel {
  if (!model) throw new Error('no model is open');
  return model;
}

/** An empty optional has no tensor, and a sequence has one for each place. */
const tensorsOf = (values: Record<string, OnnxValue>): Named[] =>
  Object.entries(values).flatMap(([name, value]): Named[] =>
    value instanceof Tensor ? [[name, value]] : (value ?? []).map((item, index) => [`${name}.${index}`, item]),
  );

function free(tensors: Named[]): void {
  for (const [, x] of tensors) x.dispose();
}

/** Leaves the outputs on the CPU, and gives the time that it took. */
async function runOnce(inputs: Record<string, OnnxValue>): Promise<number> {
  free(outputs.splice(0));
  const start = performance.now();
  const results = tensorsOf(await opened().runAsync<OnnxValue>(inputs));
  try {
    for (const [name, x] of results) outputs.push([name, await x.cpu()]);
  } finally {
    free(results);
  }
  return performance.now() - start;
}

const api = {
  async open({ source, device }: { source: Source; device: Device }, onProgress: (progress: Progress) => void) {
    const runtime = await startRuntime(device);
    model = await loadOnnx(source.file, { externalData: source.externalData, device, onProgress, cache: true });
    return { runtime, inputs: model.inputs, outputs: model.outputs };
  },

  /** Gives the names of the inputs that the file supplies. */
  async takeInputs(file: File) {
    const names = opened().inputs.map(({ name }) => name);
    using loaded = await load(file);
    const supplied = names.flatMap((name): Named[] => {
      // A nameless tensor serves a model with one input.
      const x = loaded.tensors[name] ?? (names.length === 1 ? loaded.tensors[''] : undefined);
      return x ? [[name, x.detach()]] : [];
    });
    if (supplied.length === 0) throw new Error(`it has no tensor called ${names.join(' or ')}`);
    free([...given]);
    given = new Map(supplied);
    return [...given.keys()];
  },

  async run(settings: Settings) {
    const inputs = tidy(() => inputsOf(opened().inputs, settings, given));
    try {
      const firstTime = await runOnce(inputs);
      const time = firstTime < REPEAT_BELOW_MS ? await runOnce(inputs) : firstTime;
      const profile = opened().device === 'cpu' ? opened().profile(inputs) : undefined;
      return { time, profile, entries: outputs.map(([name, { dtype, shape }]) => ({ name, dtype, shape })) };
    } finally {
      free(tensorsOf(inputs));
    }
  },

  ...tensorSlot((index) => Promise.resolve((outputs[index] as Named)[1].asReadOnly())),
};

export type Api = typeof api;
serve(api);
