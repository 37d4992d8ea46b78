// From a source to its entries: the one path that load, inspect and the command line take.
import { quote } from '../errors.js';
import { withFlag } from '../functions/create.js';
import { call } from '../runtime/call.js';
import { init } from '../runtime/init.js';
import type { Tensor } from '../tensor/tensor.js';
import { waitFor } from '../waiting.js';
import { checkContents, listNames, loadFormat, memoryNeeded } from './checks.js';
import { detectFormat } from './detect.js';
import { refuse, type Contents, type Entry } from './format.js';
import { checkBudget } from './limits.js';
import { Loading, type Scope } from './loading.js';
import type { FormatName } from './registry.js';
import type { FileSource, LoadOptions } from './types.js';

export interface OpenFile extends Pick<Contents, 'metadata' | 'entries' | 'skipped'> {
  readonly format: FormatName;
}

function choose(entries: readonly Entry[], names: readonly string[] | undefined): readonly Entry[] {
  if (!names) return entries;
  const missing = new Set(names);
  const chosen = entries.filter(({ name }) => missing.delete(name));
  for (const name of missing)
    refuse('ARGUMENT', `no tensor is named ${quote(name)}; the file has ${listNames(entries)}`);
  return chosen;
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
  const { names, signal, maxBytes } = loading;
  // An entry's errors are labelled at once, since `use` may be writing another file.
  const rethrow = (error: unknown): never => {
    throw loading.labelled(error);
  };
  return loading.run(async (reader, origin) => {
    const format = await detectFormat(reader, options.format);
    if (format === 'ften') origin.relyOnChecksums?.();
    const [reading] = await waitFor(Promise.all([loadFormat(format), init()]), { signal });
    const contents = await reading.open(reader, names, loading);
    try {
      checkContents(contents);
      const chosen = choose(contents.entries, names);
      const toRead = scope === 'index' ? [] : chosen;
      checkBudget(memoryNeeded(toRead), maxBytes);
      reader.begin(
        contents.size,
        toRead.flatMap(({ span }) => span ?? []),
      );
      const entries = chosen.map((entry) => ({ ...entry, read: () => readFinished(entry).catch(rethrow) }));
      return await use({ format, metadata: contents.metadata, entries, skipped: contents.skipped });
    } finally {
      contents.close?.();
    }
  });
}
