// The files of a folder, at a URL or a path, read as one load with one count of progress.
import { pathOf, resolveUrl } from '#files';

import { messageOf, quote, TensorError } from '../../errors.js';
import { refuseStandIn } from '../../io/detect.js';
import { refuse, type Entry } from '../../io/format.js';
import { checkLimit, LIMITS } from '../../io/limits.js';
import { Loading, requestOf } from '../../io/loading.js';
import { withFile } from '../../io/open.js';
import { typeOf } from '../../io/sources/local.js';
import { addressOf } from '../../io/sources/locate.js';
import type { FileSource, LoadOptions } from '../../io/types.js';
import { isPlainObject } from '../../options.js';
import { decoderFor } from '../../text.js';

export type Json = Record<string, unknown>;

export const CONFIG = 'config.json';
const WEIGHT_FILES = ['model.safetensors', 'pytorch_model.bin'].flatMap((name) => [name, `${name}.index.json`]);

/** For a file that they lack, storage buckets may answer 403, and the servers of single-page apps their page. */
const ABSENCE = /: (cannot read it: ENOENT|the server answered HTTP (403|404|410)|.*it is an HTML page)/;
const NO_ANSWER = /: the request failed: /;

/** The error, which is labelled already, with more to say. */
export function withAddition(error: TensorError, addition: string): TensorError {
  error.message += `; ${addition}`;
  return error;
}

function parseJson(text: string): Json {
  let value: unknown;
  try {
    // Python writes these, which JSON lacks.
    value = JSON.parse(text.replaceAll(/(?<=": )(NaN|-?Infinity)(?=,?\r?\n)/g, 'null'));
  } catch (error) {
    refuse('FORMAT', `it is not JSON: ${quote(messageOf(error))}`);
  }
  return isPlainObject(value) ? value : refuse('FORMAT', 'it is not a JSON object');
}

export class Folder {
  /** The bytes of the files that are finished. */
  #behind = 0;
  #reported = 0;
  #offline: Promise<boolean> | undefined;
  /** Whether the source has shown that it is a folder, by a closing slash or by having a file. */
  isCertain: boolean;

  /** Undefined for a source that can only be a file. */
  static at(op: string, source: FileSource, options: LoadOptions): Folder | undefined {
    const address = typeOf(source) === 'Response' ? undefined : addressOf(source);
    if (!address) return undefined;
    const path = pathOf(address);
    if (path !== undefined) return /\.gguf$/i.test(path) ? undefined : new Folder(op, options, path, (file) => file);
    let url: URL;
    try {
      url = resolveUrl(address);
    } catch {
      return undefined;
    }
    const request = requestOf(source);
    if (!/^\/(?!.*\.gguf$)/i.test(url.pathname) || (request?.method ?? 'GET') !== 'GET') return undefined;
    // A query may hold the token for all of the folder.
    return new Folder(op, options, url.pathname, (pathname) => {
      const file = Object.assign(new URL(url), { pathname });
      return request ? new Request(file, request) : file;
    });
  }

  private constructor(
    private readonly op: string,
    private readonly options: LoadOptions,
    private readonly path: string,
    private readonly sourceAt: (path: string) => FileSource,
  ) {
    this.isCertain = path.endsWith('/');
  }

  json(name: string): Promise<Json> {
    return this.#read(name, parseJson);
  }

  optionalJson(name: string): Promise<Json | undefined> {
    return this.#ifPresent(this.json(name));
  }

  optionalText(name: string): Promise<string | undefined> {
    return this.#ifPresent(this.#read(name, String));
  }

  /** Lends the tensors, of one file or of shards. They are the last to be read, so their size completes the total. */
  async withTensors<T extends object>(use: (entries: readonly Entry[]) => Promise<T>): Promise<T> {
    const absences: TensorError[] = [];
    for (const name of WEIGHT_FILES) {
      try {
        return await withFile(this.op, this.#sourceOf(name), this.#optionsFor(true), 'all', ({ entries }) =>
          use(entries),
        );
      } catch (error) {
        if (!(await this.#isAbsence(error))) throw error;
        absences.push(error as TensorError);
      }
    }
    // A file that is forbidden may well be there, as when a proxy blocks the Hub's storage.
    const telling = (absences.find(({ message }) => message.includes('HTTP 403')) ?? absences[0]) as TensorError;
    throw withAddition(telling, `the folder gives none of ${WEIGHT_FILES.join(', ')}`);
  }

  #sourceOf(name: string): FileSource {
    return this.sourceAt(`${this.path.replace(/\/$/, '')}/${name}`);
  }

  #optionsFor(isLast: boolean): LoadOptions {
    const { onProgress, maxBytes } = this.options;
    const behind = this.#behind;
    const options = { ...this.options };
    if (typeof maxBytes === 'number' && maxBytes >= behind) options.maxBytes = maxBytes - behind;
    if (typeof onProgress !== 'function') return options;
    options.onProgress = (progress) => {
      const loaded = behind + progress.loaded;
      const total = isLast && progress.total !== undefined ? behind + progress.total : undefined;
      if (!this.isCertain || (loaded <= this.#reported && loaded !== total)) return;
      this.#reported = loaded;
      onProgress(total === undefined ? { loaded } : { loaded, total });
    };
    return options;
  }

  #read<T>(name: string, parse: (text: string) => T): Promise<T> {
    return new Loading(this.op, this.#sourceOf(name), this.#optionsFor(false), 'all').run(async (reader) => {
      await refuseStandIn(reader);
      // A server that ignores paths gives the model for any name.
      if (!this.isCertain && String.fromCharCode(...(await reader.peek(4))) === 'GGUF')
        refuse('FORMAT', 'it is not JSON');
      checkLimit('header bytes', reader.size ?? 0);
      const bytes = await reader.peek(LIMITS['header bytes'] + 1);
      checkLimit('header bytes', bytes.length);
      this.isCertain = true;
      const value = parse(decoderFor(bytes).decode(bytes));
      this.#behind += bytes.length;
      return value;
    });
  }

  async #ifPresent<T>(reading: Promise<T>): Promise<T | undefined> {
    try {
      return await reading;
    } catch (error) {
      if (await this.#isAbsence(error)) return undefined;
      throw error;
    }
  }

  async #isAbsence(error: unknown): Promise<boolean> {
    // An index is there even if one of its shards is not.
    if (!(error instanceof TensorError) || error.message.includes(': its shard "')) return false;
    if (ABSENCE.test(error.message)) return true;
    // Offline, a file that the cache lacks was not there when the others were stored.
    return Boolean(this.options.cache) && NO_ANSWER.test(error.message) && this.#isOffline();
  }

  #isOffline(): Promise<boolean> {
    const options = { ...this.options, cache: false, onProgress: undefined };
    return (this.#offline ??= new Loading(this.op, this.#sourceOf(CONFIG), options, 'all')
      .run((reader) => reader.peek(1))
      .then(
        () => false,
        (error: unknown) => NO_ANSWER.test(messageOf(error)),
      ));
  }
}
