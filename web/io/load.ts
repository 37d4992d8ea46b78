import { describe, fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { DISPOSE } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { listNames, memoryNeeded } from './checks.js';
import { refuse, type Entry } from './format.js';
import { checkLimit } from './limits.js';
import { LOADING_OPTIONS } from './loading.js';
import { withFile } from './open.js';
import type { FileInfo, FileSource, LoadedFile, LoadOptions, LoadTensorOptions } from './types.js';

const OPTIONS = ['format', 'names', ...LOADING_OPTIONS] as const;

async function loadAll(
  op: string,
  source: FileSource,
  options: LoadOptions,
  check?: (entries: readonly Entry[]) => void,
): Promise<LoadedFile> {
  const made: Tensor[] = [];
  const dispose = (): void => {
    for (const tensor of made.splice(0)) tensor.dispose();
  };
  try {
    const file = await withFile(op, source, options, 'all', async ({ format, metadata, entries, skipped }) => {
      // What an interrupted attempt made.
      dispose();
      check?.(entries);
      checkLimit('bytes of tensors to load', memoryNeeded(entries));
      const tensors = Object.create(null) as Record<string, Tensor>;
      for (const entry of entries) made.push((tensors[entry.name] = await entry.read()));
      return { tensors, metadata: { ...metadata }, format, ...(skipped && { skipped }) };
    });
    return Object.defineProperties(file, { dispose: { value: dispose }, [DISPOSE]: { value: dispose } }) as LoadedFile;
  } catch (error) {
    dispose();
    throw error;
  }
}

/**
 * Reads the tensors of a file, streaming them into WASM memory. They belong to the caller, and to no `tidy`:
 * dispose them one by one, or the result as a whole. They all come from one version of the file.
 */
export async function load(source: FileSource, options?: LoadOptions): Promise<LoadedFile> {
  return loadAll('load', source, checkOptions('load', options, OPTIONS));
}

/** Reads the only tensor of a file, or the one that `name` picks. */
export async function loadTensor(source: FileSource, options?: LoadTensorOptions): Promise<Tensor> {
  const { name, ...others } = checkOptions('loadTensor', options, [...OPTIONS, 'name']);
  if (name !== undefined) {
    if (typeof name !== 'string') fail('ARGUMENT', 'loadTensor', `name must be a string, got ${describe(name)}`);
    others.names = [name];
  }
  const { tensors } = await loadAll('loadTensor', source, others, (entries) => {
    if (entries.length === 1) return;
    refuse(
      'ARGUMENT',
      `needs one tensor, but the file has ${listNames(entries)}${entries.length > 1 ? '; pick one with { name }' : ''}`,
    );
  });
  return Object.values(tensors)[0] as Tensor;
}

/** Lists the tensors of a file, reading no more of it than the format and the source demand. */
export async function inspect(source: FileSource, options?: LoadOptions): Promise<FileInfo> {
  return withFile('inspect', source, checkOptions('inspect', options, OPTIONS), 'index', (file) => ({
    format: file.format,
    metadata: { ...file.metadata },
    tensors: file.entries.map(({ name, dtype, shape }) => ({ name, dtype, shape: [...shape] })),
    ...(file.skipped && { skipped: file.skipped }),
  }));
}
