// A model's place on a server, as its client sees it: the routes, and the forms of failure.
import { resolveUrl } from '#files';

import { describe, fail, quote, redact } from '../errors.js';
import { checkByteLimit, MAX_MESSAGE_BYTES, type Body } from '../http/body.js';
import {
  exchange,
  failWithText,
  INFERENCE_TIMEOUT_MS,
  shown,
  showUrl,
  startOf,
  type ClientOptions,
} from '../http/calling.js';
import { withLabel } from '../io/checks.js';
import { Endpoint } from '../io/sources/endpoint.js';
import { hrefOf } from '../options.js';
import { decodeText } from '../text.js';
import { checkTimeout } from '../waiting.js';
import { MAX_FIELD_BYTES } from './json.js';
import type { Written } from './messages.js';
import { fieldsOf } from './protocol.js';

const MODEL_PATH = /^(?<model>(?<root>.*?\/v2)\/models\/[^/]+(?:\/versions\/[^/]+)?)(?:\/infer)?\/?$/;

export type Signal = AbortSignal | undefined;

function parseUrl(given: unknown): URL {
  const address = hrefOf(given);
  try {
    const url = resolveUrl(address as string);
    if (/^https?:$/.test(url.protocol) && MODEL_PATH.test(url.pathname)) return url;
  } catch {
    // The engine's message would show the URL's secrets.
  }
  const got = typeof address === 'string' ? quote(redact(address)) : describe(given);
  return fail('ARGUMENT', 'connect', `needs a URL such as https://host/v2/models/NAME, got ${got}`);
}

export function looseJson(bytes: Uint8Array): Record<string, unknown> {
  try {
    return bytes.length > MAX_FIELD_BYTES ? {} : fieldsOf(JSON.parse(decodeText(bytes)));
  } catch {
    return {};
  }
}

const textOf = (reason: unknown): string => (typeof reason === 'string' ? reason : JSON.stringify(reason));

/** The protocol's form of failure, which some servers send with status 200. */
export function checkError(label: string, status: number, { error }: Record<string, unknown>): void {
  if (error) fail('REMOTE', label, `${shown(textOf(error))} (HTTP ${String(status)})`);
}

export function failWithStatus(label: string, status: number, body: Body): never {
  const bytes = body.take();
  const fields = looseJson(bytes);
  checkError(label, status, fields);
  // KServe and MLServer leave a request that they cannot parse to FastAPI, which has a form of its own.
  return failWithText(label, status, fields.detail ? textOf(fields.detail) : startOf(bytes));
}

export class Server {
  readonly paths: { root: string; model: string };
  readonly maxBytes: number;
  readonly #url: URL;
  readonly #options: ClientOptions;

  constructor(url: unknown, options: ClientOptions) {
    const op = 'connect';
    this.#url = parseUrl(url);
    this.paths = MODEL_PATH.exec(this.#url.pathname)?.groups as Server['paths'];
    this.#options = options;
    this.maxBytes = checkByteLimit(op, options.maxBytes ?? MAX_MESSAGE_BYTES);
    checkTimeout(op, options.timeout);
    if (options.fetch !== undefined && typeof options.fetch !== 'function')
      fail('ARGUMENT', op, `fetch must be a function, got ${describe(options.fetch)}`);
  }

  label(op: string): string {
    return `${op}: ${showUrl(this.#url.href)}`;
  }

  /** Asks again after a failure that may pass, as `load` does. */
  getPatiently(op: string, path: string, signal: Signal): Promise<[Response, Body]> {
    return this.#exchange(op, path, { signal }, MAX_FIELD_BYTES, (endpoint) => endpoint.request({}));
  }

  get(op: string, path: string, signal: Signal): Promise<[Response, Body]> {
    return this.#exchange(op, path, { signal }, MAX_FIELD_BYTES, (endpoint) => endpoint.attempt({}));
  }

  /** Sends it once: a model may have side effects, and its time is dear. */
  infer(op: string, { bytes, headers }: Written, signal: Signal): Promise<[Response, Body]> {
    const patience = { signal, timeout: INFERENCE_TIMEOUT_MS };
    return this.#exchange(op, `${this.paths.model}/infer`, patience, this.maxBytes, (endpoint) =>
      endpoint.attempt(headers, { method: 'POST', body: bytes }),
    );
  }

  async #exchange(
    op: string,
    pathname: string,
    { signal, timeout: usual }: { signal: Signal; timeout?: number },
    maxBytes: number,
    send: (endpoint: Endpoint) => Promise<Response | string>,
  ): Promise<[Response, Body]> {
    const { headers, fetch, timeout = usual } = this.#options;
    const url = Object.assign(new URL(this.#url), { pathname });
    const relabel = (error: unknown): never => {
      throw withLabel(op, showUrl(this.#url.href), error);
    };
    let endpoint: Endpoint;
    try {
      endpoint = new Endpoint(url, undefined, {
        headers,
        fetch: fetch as never,
        signal,
        timeout,
        rangeless: new Set(),
      });
    } catch (error) {
      return relabel(error);
    }
    const label = this.label(op);
    return exchange({ label, url: endpoint.url, maxBytes, signal, timeout: endpoint.timeout }, async () => {
      const answer = await send(endpoint).catch(relabel);
      return typeof answer === 'string' ? fail('HTTP', label, `no reply came: ${shown(answer)}`) : answer;
    });
  }
}
