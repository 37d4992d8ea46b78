// From a source to its entries: the one path that load, inspect and the command line take.
import { quote } from '../errors.js';
import { withFlag } from '../functions/create.js';
import { call } from '../runtime/call.js';
import { init } from '../runtime/init.js';
import type { Tensor } from '../tensor/tensor.js';
import { waitFor } from '../waiting.js';
import { castEntry } from './cast.js';
import { checkContents, loadFormat, memoryNeededPacked, refuseUnknownName } from './checks.js';
import { detectFormat, isShardIndex, suggestsOthers } from './detect.js';
import { refuse, type Contents, type Entry } from './format.js';
import { checkBudget } from './limits.js';
import { Loading, type Scope } from './loading.js';
import type { FormatName } from './registry.js';
import { fileNameOf } from './siblings.js';
import type { FileSource, LoadOptions } from './types.js';
import { refuseEncoding, rowsOf } from './weights.js';

export interface OpenFile extends Pick<Contents, 'metadata' | 'entries' | 'skipped'> {
  readonly format: FormatName;
}

function choose({ entries, skipped = [] }: Contents, names: readonly string[] | undefined): readonly Entry[] {
  if (!names) return entries;
  const missing = new Set(names);
  const chosen = entries.filter(({ name }) => missing.delete(name));
  for (const { name, reason } of skipped) {
    if (missing.has(name)) refuse('DTYPE', `${quote(name)} cannot be read: ${reason}`);
  }
  for (const name of missing)
    refuseUnknownName(
      name,
      entries.map((entry) => entry.name),
    );
  return chosen;
}

async function* labelledRows(entry: Entry, rethrow: (error: unknown) => never): AsyncIterable<Tensor> {
  try {
    yield* rowsOf(entry);
  } catch (error) {
    rethrow(error);
  }
}

/** Reads an entry, and does what is the same for every format. */
async function readFinished(entry: Entry): Promise<Tensor> {
  const tensor = await entry.read();
  if (entry.dtype === 'bool') call('normalizeBools', tensor);
  return entry.requiresGrad && entry.dtype.includes('float') ? withFlag('load', tensor, true) : tensor;
}

/**
 * Opens a file and lends it to `use`, which reads entries in their order. If the file changes meanwhile, `use`
 * is interrupted by an error and runs again. The load can still fail after `use` has returned.
 */
export async function withFile<T>(
  op: string,
  source: FileSource,
  options: LoadOptions,
  scope: Scope,
  use: (file: OpenFile) => Promise<T> | T,
): Promise<T> {
  const loading = new Loading(op, source, options, scope);
  const { names, signal, maxBytes, meter } = loading;
  const fileName = fileNameOf(source);
  // An entry's errors are labelled at once, since `use` may be writing another file.
  const rethrow = (error: unknown): never => {
    throw loading.labelled(error);
  };
  return loading.run(async (reader, origin) => {
    meter.isOpenEnded = suggestsOthers(fileName);
    const isSharded = (options.format ?? 'safetensors') === 'safetensors' && (await isShardIndex(reader, fileName));
    meter.isOpenEnded ||= isSharded;
    const format = isSharded ? 'safetensors' : await detectFormat(reader, options.format);
    if (format === 'ften') origin.relyOnChecksums?.();
    const [reading] = await waitFor(Promise.all([loadFormat(format), init()]), { signal });
    const contents = await reading.open(reader, names, loading);
    meter.isOpenEnded = false;
    try {
      checkContents(contents);
      const chosen = choose(contents, names).map((entry) => castEntry(entry, loading.dtype));
      const toRead = scope === 'index' ? [] : chosen;
      for (const entry of toRead) if (entry.encoding !== undefined && !entry.blocks) refuseEncoding(entry);
      checkBudget(memoryNeededPacked(toRead), maxBytes);
      reader.begin(
        contents.size,
        toRead.flatMap(({ span }) => span ?? []),
        contents.likelySize,
      );
      const entries = chosen.map((entry) => ({
        ...entry,
        read: () => readFinished(entry).catch(rethrow),
        rows: () => labelledRows(entry, rethrow),
      }));
      const skipped = !names && contents.skipped?.length ? contents.skipped : undefined;
      const result = await use({ format, metadata: contents.metadata, entries, skipped });
      await contents.finish?.();
      return result;
    } finally {
      await contents.close?.();
    }
  });
}
