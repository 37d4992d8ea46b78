// From a source to its entries: the one path that load, inspect and the command line take.
import { isInexact } from '../dtype.js';
import { withFlag } from '../functions/create.js';
import { call } from '../runtime/call.js';
import { init } from '../runtime/init.js';
import type { Tensor } from '../tensor/tensor.js';
import { waitFor } from '../waiting.js';
import { castEntry } from './cast.js';
import {
  checkContents,
  fetchCode,
  loadFormat,
  memoryNeededPacked,
  refuseSkipped,
  refuseUnknownName,
} from './checks.js';
import { detectFormat, isShardIndex, suggestsOthers } from './detect.js';
import type { Contents, Entry } from './format.js';
import { checkBudget } from './limits.js';
import { Loading, type Scope } from './loading.js';
import { SHARD_FORMATS, type FormatName } from './registry.js';
import { fileNameOf } from './sources/locate.js';
import type { Origin } from './sources/origin.js';
import type { Reader } from './sources/reader.js';
import type { FileSource, LoadOptions } from './types.js';
import { refuseEncoding, rowsOf } from './weights.js';

export interface OpenFile extends Pick<Contents, 'metadata' | 'entries' | 'skipped'> {
  readonly format: FormatName;
}

function choose({ entries, skipped = [] }: Contents, names: readonly string[] | undefined): readonly Entry[] {
  if (!names) return entries;
  const missing = new Set(names);
  const chosen = entries.filter(({ name }) => missing.delete(name));
  for (const member of skipped) if (missing.has(member.name)) refuseSkipped(member);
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
  return entry.requiresGrad && isInexact(entry.dtype) ? withFlag('load', tensor, true) : tensor;
}

async function openContents(
  reader: Reader,
  origin: Origin,
  loading: Loading,
  fileName: string,
): Promise<[FormatName, Contents]> {
  const { format: wanted } = loading.options;
  const whenReady = async <T>(code: Promise<T>): Promise<T> => (await waitFor(Promise.all([code, init()]), loading))[0];
  if ((!wanted || SHARD_FORMATS.includes(wanted)) && (await isShardIndex(reader, fileName))) {
    loading.meter.isOpenEnded = true;
    return (await whenReady(fetchCode(import('./formats/shard-index.js'), 'shards'))).openShards(reader, loading);
  }
  const format = await detectFormat(reader, wanted);
  if (format === 'ften') origin.relyOnChecksums?.();
  return [format, await (await whenReady(loadFormat(format))).open(reader, loading.names, loading)];
}

/** The entries as users see them listed. */
export const inListedOrder = (entries: readonly Entry[]): Entry[] =>
  entries.toSorted((a, b) => (a.place ?? 0) - (b.place ?? 0));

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
  const { names, maxBytes, meter } = loading;
  const fileName = fileNameOf(source);
  // An entry's errors are labelled at once, since `use` may be writing another file.
  const rethrow = (error: unknown): never => {
    throw loading.labelled(error);
  };
  const useReader = async (reader: Reader, origin: Origin): Promise<T> => {
    const [format, contents] = await openContents(reader, origin, loading, fileName);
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
  };
  return loading.run((packed, origin) => {
    meter.isOpenEnded = suggestsOthers(fileName);
    return loading.withInflated(packed, (reader) => useReader(reader, origin));
  });
}
