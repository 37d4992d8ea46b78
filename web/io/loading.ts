// What every load does around its files: options, progress, abort, integrity, and starting again.
import { DTYPE_NAMES, isFloat, type FloatDType } from '../dtype.js';
import { describe, fail, TensorError } from '../errors.js';
import { checkChoice, isListOf, isString } from '../options.js';
import { init } from '../runtime/init.js';
import { bytesOf } from '../typed-arrays.js';
import { checkTimeout, isSignal, waitFor } from '../waiting.js';
import { checkFormatName, fetchCode, withLabel } from './checks.js';
import { isGzip } from './detect.js';
import { refuse } from './format.js';
import { integrityOf, MAX_RETRIES, type EndpointOptions } from './sources/endpoint.js';
import { hasIntegrity } from './sources/integrity.js';
import { typeOf } from './sources/local.js';
import { labelOf, locate } from './sources/locate.js';
import { Restart, type Origin } from './sources/origin.js';
import { ProgressMeter } from './sources/progress.js';
import { Reader } from './sources/reader.js';
import type { FileSource, LoadOptions } from './types.js';

/** How much will be read: every entry (unless `names` picks some), some of them, or none. */
export type Scope = 'all' | 'some' | 'index';

/** Opens a file, and lends it to `use`. A look at its header alone fetches little, and counts for no progress. */
export type Lender = <T>(use: (reader: Reader, origin: Origin) => Promise<T>, extent?: 'header') => Promise<T>;

/** The options that every loader takes. */
export const LOADING_OPTIONS = [
  'onProgress',
  'signal',
  'timeout',
  'headers',
  'fetch',
  'cache',
  'maxBytes',
  'externalData',
] as const;

function checkValues(op: string, options: LoadOptions): void {
  const check = (name: keyof LoadOptions, wanted: string, isValid: (value: unknown) => boolean): void => {
    const value = options[name];
    if (value !== undefined && !isValid(value))
      fail('ARGUMENT', op, `${name} must be ${wanted}, got ${describe(value)}`);
  };
  const isFunction = (value: unknown): boolean => typeof value === 'function';
  if (options.format !== undefined) checkFormatName(op, options.format);
  if (options.dtype !== undefined) checkChoice(op, 'dtype', options.dtype, DTYPE_NAMES.filter(isFloat));
  check('names', 'an array of strings', (names) => isListOf(names, isString));
  check('onProgress', 'a function', isFunction);
  check('fetch', 'a function', isFunction);
  check('signal', 'an AbortSignal', isSignal);
  check('cache', "a boolean or a cache's name", (cache) => typeof cache === 'boolean' || typeof cache === 'string');
  check('maxBytes', 'a number from 0 up', (bytes) => typeof bytes === 'number' && bytes >= 0);
  checkTimeout(op, options.timeout);
  check(
    'externalData',
    'an object of sources by name',
    (sources) => typeOf(sources) === 'Object' && !(Symbol.asyncIterator in Object(sources)),
  );
}

export const requestOf = (source: unknown): Request | undefined =>
  typeOf(source) === 'Request' ? (source as Request) : undefined;

/** A Request has a signal of its own. */
function joinSignals(given: AbortSignal | undefined, source: FileSource): AbortSignal | undefined {
  const own = requestOf(source)?.signal;
  return given && own ? AbortSignal.any([given, own]) : (given ?? own);
}

async function checkIntegrity(origin: Origin, reader: Reader, integrity: string): Promise<void> {
  if (await hasIntegrity(await reader.whole(), integrity)) return;
  const message = "it does not match the request's integrity";
  if (await origin.reject?.()) throw new Restart('HTTP', message);
  refuse('HTTP', message);
}

/** One call of a loader. It reads a file, and any others that the file refers to. */
export class Loading {
  readonly signal: AbortSignal | undefined;
  readonly maxBytes: number;
  readonly names: readonly string[] | undefined;
  /** What float tensors are to be cast to. */
  readonly dtype: FloatDType | undefined;
  readonly meter: ProgressMeter;
  /** The other files, by their bytes or else by name. They remember across restarts how their servers behaved. */
  readonly lenders = new Map<unknown, Lender>();
  readonly externalData: readonly (readonly [name: string, source: FileSource])[];
  readonly #label: string;
  readonly #rangeless = new Set<string>();
  /** The error that `labelled` last stood in for. */
  #unlabelled: unknown;
  #isWorthRestarting = false;
  #hasSpentStream = false;

  constructor(
    private readonly op: string,
    readonly source: FileSource,
    readonly options: LoadOptions,
    readonly scope: Scope,
  ) {
    checkValues(op, options);
    this.signal = joinSignals((options.signal ?? undefined) as AbortSignal | undefined, source);
    this.maxBytes = options.maxBytes ?? Infinity;
    this.names = options.names?.slice();
    this.dtype = options.dtype;
    this.externalData = Object.entries(options.externalData ?? {});
    this.meter = new ProgressMeter(options.onProgress);
    this.#label = labelOf(source);
  }

  /** Whether all of every file is wanted. */
  get isWhole(): boolean {
    return this.scope === 'all' && !this.names;
  }

  get #shouldRestart(): boolean {
    return this.#isWorthRestarting && !this.#hasSpentStream;
  }

  /** The error as the user is to see it. */
  labelled(error: unknown): unknown {
    this.#unlabelled = error;
    return withLabel(this.op, this.#label, error);
  }

  /** Opens nothing yet, but bytes are copied now. */
  locate(source: FileSource, changes?: Pick<LoadOptions, 'headers'>): Lender {
    const { maxBytes, scope } = this;
    const signal = source === this.source ? this.signal : joinSignals(this.signal, source);
    const integrity = integrityOf(requestOf(source));
    const needsAll = this.isWhole || integrity !== '';
    const open = locate(source, {
      ...({ ...this.options, ...changes } as EndpointOptions),
      signal,
      rangeless: this.#rangeless,
      isIndexOnly: scope === 'index',
      maxSize: needsAll ? maxBytes : Infinity,
    });
    return async (use, extent) => {
      const [isWhole, meter] = extent ? [integrity !== '', new ProgressMeter(undefined)] : [needsAll, this.meter];
      let origin;
      try {
        origin = await open(isWhole);
        if (origin.isOnce) this.#hasSpentStream = true;
        const reader = new Reader(origin, { isWhole, maxBytes, signal, meter });
        if (integrity) await checkIntegrity(origin, reader, integrity);
        const result = await use(reader, origin);
        await origin.accept?.();
        return result;
      } catch (error) {
        const cause = this.#unlabelled ?? error;
        const isUnsound = cause instanceof TensorError && cause.code === 'FORMAT';
        if (cause instanceof Restart || (isUnsound && (await origin?.reject?.()))) this.#isWorthRestarting = true;
        throw error;
      } finally {
        await origin?.close();
      }
    };
  }

  /** Lends `use` the reader, or that of what it inflates to if it is gzipped. Progress counts the packed bytes. */
  async withInflated<T>(packed: Reader, use: (reader: Reader) => Promise<T>): Promise<T> {
    if (!(await isGzip(packed))) return use(packed);
    const { isWhole, maxBytes, signal } = this;
    const { gzipOrigin } = await waitFor(fetchCode(import('./sources/gzip.js'), 'gzip'), { signal });
    const origin = gzipOrigin(packed);
    try {
      const reader = new Reader(origin, { isWhole, maxBytes, signal, meter: new ProgressMeter(undefined) });
      const result = await use(reader);
      await reader.finish();
      return result;
    } finally {
      await origin.close();
    }
  }

  /** Lends the source to `use`. If a file changes meanwhile, `use` is interrupted by an error and runs again. */
  async run<T>(use: (reader: Reader, origin: Origin) => Promise<T>): Promise<T> {
    const { signal, meter } = this;
    try {
      signal?.throwIfAborted();
      const lend = this.locate(this.source);
      for (const [, other] of this.scope === 'index' ? [] : this.externalData) {
        if (bytesOf(other)) this.lenders.set(other, this.locate(other));
      }
      // The module starts while the first request is under way. Its failure is reported where it is awaited.
      init().catch(() => undefined);
      for (let restarts = 0; ; ++restarts) {
        this.#unlabelled = undefined;
        this.#isWorthRestarting = false;
        meter.restart();
        try {
          const result = await lend(async (reader, origin) => {
            const used = await use(reader, origin);
            await reader.finish();
            meter.complete();
            signal?.throwIfAborted();
            return used;
          });
          signal?.throwIfAborted();
          return result;
        } catch (error) {
          if (!this.#shouldRestart || restarts === MAX_RETRIES) throw error;
        }
      }
    } catch (error) {
      signal?.throwIfAborted();
      throw this.labelled(error);
    }
  }
}
