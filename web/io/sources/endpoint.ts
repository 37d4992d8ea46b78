// Requests to one URL: credentials, retries, and what a response says about its file.
import { HIDES_HEADERS } from '#files';

import { describe, messageOf, quote, redact } from '../../errors.js';
import { checkHeaders } from '../../options.js';
import { Silence, waitFor, waitForResponse, type Patience } from '../../waiting.js';
import { refuse } from '../format.js';

export const MAX_RETRIES = 3;
export const DEFAULT_TIMEOUT_MS = 30_000;
/** A load ends at this many in a row, however they fall among its retries and restarts. */
const MAX_SILENCES = 3;
const FIRST_DELAY_MS = 200;
/** A server that asks for a longer wait is not waited for. */
const MAX_DELAY_MS = 60_000;

type Settings = Pick<Request, 'cache' | 'credentials' | 'mode' | 'redirect'>;
const DEFAULT_SETTINGS: Settings = { cache: 'default', credentials: 'same-origin', mode: 'cors', redirect: 'follow' };
/** A Request that has one of these has ruled out the modes that a load would choose. */
const FIRM_CACHE_MODES = ['no-store', 'force-cache', 'only-if-cached'];

export interface EndpointOptions extends Patience {
  headers?: ConstructorParameters<typeof Headers>[0];
  fetch?: (input: string | Request, init: RequestInit) => Promise<Response>;
  /** The origins whose ranges have failed. A load's files share this, or each would make it start again. */
  rangeless: Set<string>;
}

/** The length of a response's body after decoding, if it can be known. */
export function lengthOf({ headers, type }: Response): number | undefined {
  const length = headers.get('content-length') ?? '';
  const mayBeEncoded = isEncoded(headers) || (HIDES_HEADERS && type === 'cors');
  return /^\d+$/.test(length) && !mayBeEncoded ? Number(length) : undefined;
}

export const isEncoded = (headers: Headers): boolean => (headers.get('content-encoding') ?? 'identity') !== 'identity';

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

/** The hash that the loader is to check. An insecure page cannot hash, and leaves that to fetch. */
export const integrityOf = (request: Request | undefined): string =>
  (globalThis as { crypto?: Partial<Crypto> }).crypto?.subtle ? (request?.integrity ?? '') : '';

/** One for a whole load, so that it remembers what earlier attempts found out. */
export class Endpoint {
  /** With no user name or password. */
  readonly url: string;
  readonly headers: Headers;
  readonly settings: Settings;
  readonly signal: AbortSignal | undefined;
  readonly timeout: number;
  /** Whether it is a plain GET, which can be repeated, split and cached. */
  readonly isPlain: boolean;
  /** Set where the browser's own cache must not answer, with a stale file or another user's. */
  needsFresh = false;
  /** How often the timeout has passed since the load last advanced. */
  silences = 0;
  readonly #request: Request | undefined;
  /** The Request's integrity, if only fetch can check it. */
  readonly #integrity: string;
  readonly #fetch: EndpointOptions['fetch'];
  readonly #rangeless: Set<string>;
  readonly #origin: string;

  constructor(url: URL, request: Request | undefined, options: EndpointOptions) {
    const { headers, fetch, signal, timeout = DEFAULT_TIMEOUT_MS } = options;
    this.#request = request;
    this.#fetch = fetch;
    this.#integrity = integrityOf(request) ? '' : (request?.integrity ?? '');
    this.settings = request ?? DEFAULT_SETTINGS;
    this.signal = signal;
    // While fetch checks a hash, a download that goes well looks like silence.
    this.timeout = this.#integrity ? Infinity : timeout;
    this.headers = new Headers(request?.headers);
    for (const [name, value] of checkHeaders('file', headers)) this.headers.set(name, value);
    // fetch refuses a URL that has credentials.
    if ((url.username || url.password) && !this.headers.has('authorization')) {
      this.headers.set('authorization', `Basic ${btoa(unescapeBytes(`${url.username}:${url.password}`))}`);
    }
    url.username = url.password = '';
    this.url = url.href;
    this.isPlain = (request?.method ?? 'GET') === 'GET' && !this.headers.has('range');
    this.#rangeless = options.rangeless;
    this.#origin = url.origin;
  }

  get usesRanges(): boolean {
    return this.isPlain && !this.#integrity && !this.#rangeless.has(this.#origin);
  }

  /** For when the server answers a range with something else. */
  giveUpRanges(): void {
    this.#rangeless.add(this.#origin);
  }

  get hasCustomFetch(): boolean {
    return this.#fetch !== undefined;
  }

  get #hasHeaders(): boolean {
    return [...this.headers].length > 0;
  }

  /** Whether the request is the same whoever makes it. */
  get isAnonymous(): boolean {
    return !this.#hasHeaders && !this.hasCustomFetch && !this.maySendCookies;
  }

  get maySendCookies(): boolean {
    const { credentials } = this.settings;
    return credentials === 'include' || (credentials !== 'omit' && new URL(this.url).origin === globalThis.origin);
  }

  #initFor(extraHeaders: Record<string, string>, changes: RequestInit | undefined): RequestInit {
    const init: RequestInit = { headers: { ...Object.fromEntries(this.headers), ...extraHeaders } };
    if (this.#request) {
      // Any init at all resets the first two.
      const { referrer, referrerPolicy } = this.#request;
      Object.assign(init, { referrer, referrerPolicy, integrity: this.#integrity });
    }
    const { cache } = this.settings;
    if (this.needsFresh) init.cache = 'reload';
    // A browser's cache tells users apart by their headers only if the server remembers to send Vary.
    else if (HIDES_HEADERS && this.#hasHeaders && cache === 'default') init.cache = 'no-cache';
    return { ...init, ...changes, ...(FIRM_CACHE_MODES.includes(cache) && { cache }) };
  }

  /** One request. If no response comes, the result is the reason. */
  async attempt(extraHeaders: Record<string, string>, changes?: RequestInit): Promise<Response | string> {
    const [send, init] = [this.#fetch ?? fetch, this.#initFor(extraHeaders, changes)];
    let response: unknown;
    try {
      response = await waitForResponse((signal) => send(this.#request ?? this.url, { ...init, signal }), this);
    } catch (error) {
      return this.noteFailure(error);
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
        const hint = HIDES_HEADERS && this.silences === 0 ? '; a server on another origin must send CORS headers' : '';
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
      await waitFor(new Promise((resolve) => (timer = setTimeout(resolve, delay))), { signal: this.signal });
    } finally {
      clearTimeout(timer);
    }
  }

  /** Throws if the failure ends the load, and otherwise puts it in words. */
  noteFailure(error: unknown): string {
    this.signal?.throwIfAborted();
    if (error instanceof Silence && ++this.silences >= MAX_SILENCES)
      refuse('HTTP', `the server stalled ${String(MAX_SILENCES)} times: ${error.message}`);
    // Node's fetch keeps the useful part of a failure in `cause`.
    const cause = (error as { cause?: { message?: string; code?: string } } | null | undefined)?.cause;
    const detail = [cause?.message, cause?.code].find(Boolean);
    return `${messageOf(error)}${detail ? `, ${detail}` : ''}`.replaceAll(this.url, () => redact(this.url));
  }
}
