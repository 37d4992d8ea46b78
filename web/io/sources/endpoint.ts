// Requests to one URL: credentials, retries, and what a response says about its file.
import { HIDES_HEADERS } from '#files';

import { describe, messageOf, quote, redact } from '../../errors.js';
import { refuse } from '../format.js';
import { untilAborted } from './local.js';

export const MAX_RETRIES = 3;
const FIRST_DELAY_MS = 200;
/** A server that asks for a longer wait is not waited for. */
const MAX_DELAY_MS = 60_000;

export interface EndpointOptions {
  headers?: ConstructorParameters<typeof Headers>[0];
  fetch?: (input: string | Request, init: RequestInit) => Promise<Response>;
  signal?: AbortSignal;
}

/** The length of a response's body after decoding, if it can be known. */
export function lengthOf({ headers, type }: Response): number | undefined {
  const length = headers.get('content-length') ?? '';
  const mayBeEncoded = isEncoded(headers) || (HIDES_HEADERS && type === 'cors');
  return /^\d+$/.test(length) && !mayBeEncoded ? Number(length) : undefined;
}

export const isEncoded = (headers: Headers): boolean => (headers.get('content-encoding') ?? 'identity') !== 'identity';

/** What names a version of a file. Servers weaken an ETag when they compress, which changes no byte that we see. */
export const versionOf = (headers: Headers): string | null =>
  headers.get('etag')?.replace(/^W\//, '') ?? headers.get('last-modified');

/** Closes a response's connection. */
export function discard(response: Response): void {
  (response.body as Partial<ReadableStream> | null)?.cancel?.().catch(() => undefined);
}

export function refuseStatus(response: Response): never {
  discard(response);
  const { status, statusText, type } = response;
  if (type === 'opaque') refuse('HTTP', "the response is opaque; fetch it without mode 'no-cors'");
  return refuse('HTTP', `the server answered HTTP ${String(status)} ${quote(statusText).slice(1, -1)}`.trimEnd());
}

/** Retry-After holds seconds or a date. */
function requestedDelay(headers: Headers): number {
  const text = headers.get('retry-after') ?? '';
  return (/^[\d.]+$/.test(text) ? 1000 * Number(text) : Date.parse(text) - Date.now()) || 0;
}

/** Percent-escapes as the bytes that they stand for, one character each, as btoa takes them. */
const unescapeBytes = (text: string): string =>
  text.replaceAll(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));

/** One for a whole load, so that it remembers what earlier attempts found out. */
export class Endpoint {
  /** With no user name or password. */
  readonly url: string;
  readonly signal: AbortSignal | undefined;
  /** Whether it is a plain GET, which can be repeated, split and cached. */
  readonly isPlain: boolean;
  /** Cleared when the server answers a range with something else. */
  usesRanges: boolean;
  /** Set when the load starts again, so that the browser's own cache does not repeat a stale part. */
  isStale = false;
  readonly #request: Request | undefined;
  readonly #headers: Headers;
  readonly #fetch: EndpointOptions['fetch'];

  constructor(url: URL, request: Request | undefined, { headers, fetch, signal }: EndpointOptions) {
    this.#request = request;
    this.#fetch = fetch;
    this.signal = signal;
    this.#headers = new Headers(request?.headers);
    try {
      for (const [name, value] of new Headers(headers)) this.#headers.set(name, value);
    } catch {
      // The engine's message would show the value, which may be a token.
      refuse('ARGUMENT', 'headers must be a Headers, or an object of valid header names and values');
    }
    // fetch refuses a URL that has credentials.
    if ((url.username || url.password) && !this.#headers.has('authorization')) {
      this.#headers.set('authorization', `Basic ${btoa(unescapeBytes(`${url.username}:${url.password}`))}`);
    }
    url.username = url.password = '';
    this.url = url.href;
    this.usesRanges = this.isPlain = (request?.method ?? 'GET') === 'GET' && !this.#headers.has('range');
  }

  /** One request. If no response comes, the result is the reason. */
  async attempt(extraHeaders: Record<string, string>): Promise<Response | string> {
    const { signal } = this;
    const init: RequestInit = { headers: { ...Object.fromEntries(this.#headers), ...extraHeaders }, signal };
    if (this.isStale) init.cache = 'reload';
    let response: unknown;
    try {
      response = await untilAborted(Promise.resolve((this.#fetch ?? fetch)(this.#request ?? this.url, init)), signal);
    } catch (error) {
      signal?.throwIfAborted();
      return this.explain(error);
    }
    if (!('headers' in Object(response))) refuse('ARGUMENT', `fetch must give a Response, got ${describe(response)}`);
    return response as Response;
  }

  /**
   * Repeats a request that fails in a way that may pass. Once one gets no response at all, which is how a browser
   * shows that a header was not allowed, `fallback` takes the place of `extraHeaders`. `history` starts the message.
   */
  async request(extraHeaders: Record<string, string>, fallback = extraHeaders, history?: string): Promise<Response> {
    for (let retries = 0, headers = extraHeaders; ; ++retries) {
      const answer = await this.attempt(headers);
      const isLast = retries === MAX_RETRIES || !this.isPlain;
      if (typeof answer === 'string') {
        const hint = HIDES_HEADERS ? '; a server on another origin must send CORS headers' : '';
        if (isLast) refuse('HTTP', `${history ? `${history}, and then ` : ''}the request failed: ${answer}${hint}`);
        headers = fallback;
        await this.backOff(retries);
        continue;
      }
      const { status } = answer;
      const delay = requestedDelay(answer.headers);
      if (isLast || delay > MAX_DELAY_MS || !(status === 408 || status === 429 || (status >= 500 && status !== 501)))
        return answer;
      discard(answer);
      await this.backOff(retries, delay);
    }
  }

  /** Jitter keeps clients that failed together from returning together. */
  async backOff(retries: number, leastDelay = 0): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const delay = Math.max(leastDelay, FIRST_DELAY_MS * 2 ** retries * (0.75 + Math.random() / 2));
    try {
      await untilAborted(new Promise((resolve) => (timer = setTimeout(resolve, delay))), this.signal);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Node's fetch keeps the useful part of a failure in `cause`. */
  explain(error: unknown): string {
    const cause = (error as { cause?: { message?: string; code?: string } } | null | undefined)?.cause;
    const detail = [cause?.message, cause?.code].find(Boolean);
    return `${messageOf(error)}${detail ? `, ${detail}` : ''}`.replaceAll(this.url, () => redact(this.url));
  }
}
