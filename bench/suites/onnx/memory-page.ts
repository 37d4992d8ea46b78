// The size of our WASM memory, which never shrinks, as a model loads and runs.
import { type DType, fromBytes, init, memory, tidy } from 'flattensor';
import { loadOnnx } from 'flattensor/onnx';

import { mapValues, type Plain } from '../../../tests/onnx/values.js';
import { fetchTensors } from './files.js';

export interface Sizes {
  start: number;
  loaded: number;
  ran: number;
  /** After the runs at changing sizes, if there were any. */
  varied?: number;
}

/** The first tokens of a text, or a smaller image of the first pixels. No two runs in a row have one size. */
function shrink({ dtype, shape, contents }: Plain, run: number): Plain {
  const sizes =
    shape.length === 2 ? [1, 1 + ((run * 37) % 64)] : [1, 3, 32 + ((run * 37) % 97), 32 + ((run * 29) % 89)];
  const length = sizes.reduce((bytes, size) => bytes * size, dtype === 'int64' ? 8 : 4);
  return { dtype, shape: sizes, contents: contents.slice(0, length) };
}

export async function measureMemory(url: string, variedRuns: number): Promise<Sizes> {
  await init({ threads: 1 });
  const start = memory().heapBytes;
  const model = await loadOnnx(`${url}/model.onnx`);
  const loaded = memory().heapBytes;
  const inputs = await fetchTensors(`${url}/inputs-0`);
  const run = (values: Record<string, Plain>) => {
    tidy(() => {
      model.run(
        mapValues(values, ({ dtype, shape, contents }) =>
          fromBytes(contents as Uint8Array, { dtype: dtype as DType, shape }),
        ),
      );
    });
    return memory().heapBytes;
  };
  const sizes: Sizes = { start, loaded, ran: run(inputs) };
  for (let index = 0; index < variedRuns; index++)
    sizes.varied = run(mapValues(inputs, (input) => shrink(input, index)));
  return sizes;
}
