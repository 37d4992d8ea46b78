// Reads an ONNX model, handing over each tensor as soon as its bytes have arrived.
import { init } from '../../runtime/init.js';
import { waitFor } from '../../waiting.js';
import { detectFormat } from '../detect.js';
import type { ByteSource } from '../format.js';
import { checkLimit } from '../limits.js';
import { Loading } from '../loading.js';
import type { FileSource, LoadOptions } from '../types.js';
import { ExternalFiles } from './external.js';
import { parseModel } from './graph-messages.js';
import type { ModelDefinition } from './model.js';
import { Parser, type Keeper } from './parser.js';

export type { Keeper };

/** Reads a model from its open file, and then its external data. If that fails, the caller clears the keeper. */
export async function readModel<Held>(
  source: ByteSource,
  loading: Loading,
  keeper: Omit<Keeper<Held>, 'clear'>,
): Promise<ModelDefinition<Held>> {
  const parser = new Parser(source, loading, keeper, new ExternalFiles(loading));
  try {
    const model = await parseModel(parser);
    checkLimit('metadata entries', Object.keys(model.metadata).length);
    await source.finish();
    await parser.external.read(parser);
    return model;
  } finally {
    parser.close();
  }
}

export async function readOnnx<Held>(
  op: string,
  source: FileSource,
  options: Omit<LoadOptions, 'format' | 'names' | 'dtype'>,
  keeper: Keeper<Held>,
): Promise<ModelDefinition<Held>> {
  const loading = new Loading(op, source, options, 'all');
  try {
    return await loading.run((packed) =>
      loading.withInflated(packed, async (reader) => {
        // What an interrupted attempt held.
        keeper.clear();
        await detectFormat(reader, 'onnx');
        await waitFor(init(), { signal: loading.signal });
        return readModel(reader, loading, keeper);
      }),
    );
  } catch (error) {
    keeper.clear();
    throw error;
  }
}
