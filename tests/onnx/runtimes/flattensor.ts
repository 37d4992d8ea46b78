import { isDeepStrictEqual } from 'node:util';

import { type DType, fromBytes, init, memory, type Tensor, TensorError, tensor, tidy } from 'flattensor';
import { loadOnnx } from 'flattensor/onnx';

import { bytesOf, mapValues, type Value } from '../values.js';
import type { Runtime, Values } from './runtime.js';

type Native = Tensor | Native[] | null;

function toNative(value: Value): Native {
  if (value === null || Array.isArray(value)) return value?.map(toNative) ?? null;
  const { dtype, shape, contents } = value;
  if (Array.isArray(contents)) return tensor(contents, { shape, dtype: 'string' });
  return fromBytes(contents, { shape, dtype: dtype as DType });
}

function toPlain(value: Native): Value {
  if (value === null || Array.isArray(value)) return value?.map(toPlain) ?? null;
  const { dtype, shape } = value;
  if (dtype !== 'string') return { dtype, shape, contents: bytesOf(value.clone().data) };
  return { dtype, shape, contents: value.reshape([-1]).toArray() as string[] };
}

async function runUnchecked(path: string, inputSets: Values[]): Promise<Values[]> {
  const model = await loadOnnx(path);
  try {
    return inputSets.map((given) => {
      const inputs = mapValues(given, toNative);
      try {
        // Outside any `tidy`, which would hide a leak.
        const outputs = model.run(inputs as Record<string, Tensor>) as Record<string, Native>;
        let results: Values = {};
        tidy(() => {
          results = mapValues(outputs, toPlain);
          if (!isDeepStrictEqual(mapValues(inputs, toPlain), given)) throw new Error('it wrote to an input');
        });
        dispose(Object.values(outputs));
        return results;
      } finally {
        dispose(Object.values(inputs));
      }
    });
  } finally {
    model.dispose();
  }
}

function dispose(value: Native): void {
  if (Array.isArray(value)) value.forEach(dispose);
  else value?.dispose();
}

async function run(path: string, inputSets: Values[]): Promise<Values[]> {
  const before = memory();
  const running = runUnchecked(path, inputSets);
  const outcome = await running.then(
    () => 'its run',
    (error: unknown) => String(error),
  );
  const [tensors, bytes] = [memory().tensors - before.tensors, memory().bytes - before.bytes];
  if (tensors || bytes) throw new Error(`it leaked ${tensors} tensors and ${bytes} bytes after ${outcome}`);
  return running;
}

export async function start(simd: 'baseline' | 'relaxed'): Promise<Runtime> {
  await init(simd === 'baseline' ? { simd } : { threads: 2 });
  return { run, isRefusal: (error) => error instanceof TensorError && error.code === 'UNSUPPORTED' };
}
