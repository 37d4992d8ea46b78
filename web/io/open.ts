// From a source to its entries: the one path that load, inspect and the command line take.
import { describe, fail, quote, TensorError } from '../errors.js';
import { withFlag } from '../functions/create.js';
import { call } from '../runtime/call.js';
import { init } from '../runtime/init.js';
import type { Tensor } from '../tensor/tensor.js';
import { checkTimeout, waitFor } from '../waiting.js';
import { checkContents, checkFormatName, listNames, loadFormat, memoryNeeded, withLabel } from './checks.js';
import { detectFormat } from './detect.js';
import { refuse, type Contents, type Entry } from './format.js';
import { checkBudget } from './limits.js';
import type { FormatName } from './registry.js';
import { integrityOf, MAX_RETRIES, type EndpointOptions } from './sources/endpoint.js';
import { hasIntegrity } from './sources/integrity.js';
import { typeOf } from './sources/local.js';
import { labelOf, locate } from './sources/locate.js';
import { Restart, type Origin } from './sources/origin.js';
import { ProgressMeter } from './sources/progress.js';
import { Reader } from './sources/reader.js';
import type { FileSource, LoadOptions } from './types.js';

export interface OpenFile extends Pick<Contents, 'metadata' | 'entries'> {
  readonly format: FormatName;
}

/** How much will be read: every entry (unless `names` picks some), some of them, or none. */
export type Scope = 'all' | 'some' | 'index';

function checkValues(op: string, options: LoadOptions): void {
  const check = (name: keyof LoadOptions, wanted: string, isValid: (value: unknown) => boolean): void => {
    const value = options[name];
    if (value !== undefined && !isValid(value))
      fail('ARGUMENT', op, `${name} must be ${wanted}, got ${describe(value)}`);
  };
  const isFunction = (value: unknown): boolean => typeof value === 'function';
  if (options.format !== undefined) checkFormatName(op, options.format);
  check(
    'names',
    'an array of strings',
    (names) => Array.isArray(names) && names.every((name) => typeof name === 'string'),
  );
  check('onProgress', 'a function', isFunction);
  check('fetch', 'a function', isFunction);
  check('signal', 'an AbortSignal', (signal) => signal === null || 'throwIfAborted' in Object(signal));
  check('cache', "a boolean or a cache's name", (cache) => typeof cache === 'boolean' || typeof cache === 'string');
  check('maxBytes', 'a number from 0 up', (bytes) => typeof bytes === 'number' && bytes >= 0);
  checkTimeout(op, options.timeout);
}

/** A Request has a signal of its own. */
function signalOf(request: Request | undefined, options: LoadOptions): AbortSignal | undefined {
  const given = (options.signal ?? undefined) as AbortSignal | undefined;
  const own = request?.signal;
  return given && own ? AbortSignal.any([given, own]) : (given ?? own);
}

function choose(entries: readonly Entry[], names: readonly string[] | undefined): readonly Entry[] {
  if (!names) return entries;
  const missing = new Set(names);
  const chosen = entries.filter(({ name }) => missing.delete(name));
  for (const name of missing)
    refuse('ARGUMENT', `no tensor is named ${quote(name)}; the file has ${listNames(entries)}`);
  return chosen;
}

async function checkIntegrity(origin: Origin, reader: Reader, integrity: string): Promise<void> {
  if (await hasIntegrity(await reader.whole(), integrity)) return;
  const message = "it does not match the request's integrity";
  if (await origin.reject?.()) throw new Restart('HTTP', message);
  refuse('HTTP', message);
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
  checkValues(op, options);
  const { maxBytes = Infinity, cache } = options;
  const names = options.names?.slice();
  const request = typeOf(source) === 'Request' ? (source as Request) : undefined;
  const signal = signalOf(request, options);
  const integrity = integrityOf(request);
  const label = labelOf(source);
  const isWhole = (scope === 'all' && !names) || integrity !== '';
  const meter = new ProgressMeter(options.onProgress);
  // An entry's errors are labelled at once, since `use` may be writing another file.
  let readFailure: unknown;
  const rethrow = (error: unknown): never => {
    readFailure = error;
    throw withLabel(op, label, error);
  };

  async function readFrom(origin: Origin): Promise<T> {
    const reader = new Reader(origin, { isWhole, maxBytes, signal, meter });
    if (integrity) await checkIntegrity(origin, reader, integrity);
    const format = await detectFormat(reader, options.format);
    if (format === 'ften') origin.relyOnChecksums?.();
    const [reading] = await waitFor(Promise.all([loadFormat(format), init()]), { signal });
    const contents = await reading.open(reader, names);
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
      const result = await use({ format, metadata: contents.metadata, entries });
      await reader.finish();
      return result;
    } finally {
      contents.close?.();
    }
  }

  try {
    signal?.throwIfAborted();
    const open = locate(source, {
      ...(options as EndpointOptions),
      cache,
      signal,
      isIndexOnly: scope === 'index',
      maxSize: isWhole ? maxBytes : Infinity,
    });
    // The module starts while the first request is under way. Its failure is reported where it is awaited.
    init().catch(() => undefined);
    for (let restarts = 0; ; ++restarts) {
      let origin;
      readFailure = undefined;
      try {
        origin = await open(isWhole);
        const result = await readFrom(origin);
        await origin.accept?.();
        signal?.throwIfAborted();
        return result;
      } catch (error) {
        const cause = readFailure ?? error;
        const isUnsound = cause instanceof TensorError && cause.code === 'FORMAT';
        const canRestart = cause instanceof Restart || (isUnsound && (await origin?.reject?.()));
        if (!canRestart || restarts === MAX_RETRIES) throw error;
      } finally {
        await origin?.close();
      }
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw withLabel(op, label, error);
  }
}
