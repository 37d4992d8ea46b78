// What `convert` does to each tensor that goes into or out of an encoding.
import { isFloat } from '../dtype.js';
import type { Entry } from '../io/format.js';
import { entryOfWeight, quantizedEntry, readPacked, rowsOf } from '../io/weights.js';
import { blocksOf } from '../tensor/packed-weight.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Quantization } from './arguments.js';

/** A quantised entry as plain float32. */
export function unpacked(entry: Entry): Entry {
  const { name, dtype, shape, encoding } = entry;
  return encoding === undefined ? entry : { name, dtype, shape, requiresGrad: false, read: () => entry.read() };
}

/** Quantises what a layer could take as its weight. One that is quantised already would lose accuracy twice, so it stays. */
export function quantize(entry: Entry, { encoding, blockSize }: Quantization): Entry {
  const { name, shape } = entry;
  const isWeight = isFloat(entry.dtype) && shape.length >= 2 && shape.length <= 5 && !shape.includes(0);
  if (!isWeight || entry.encoding !== undefined) return entry;
  const blocks = blocksOf(encoding, shape, blockSize);
  async function* rows(): AsyncIterable<Tensor> {
    const weight = await readPacked(entry, blocks);
    try {
      yield* rowsOf(entryOfWeight(name, weight));
    } finally {
      weight.dispose();
    }
  }
  return quantizedEntry({ name, shape, blocks, rows });
}
