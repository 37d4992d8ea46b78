// What the clients of both protocols share: one exchange with a server, and the words for its failure.
import { describe, fail, messageOf, printable, redact, TensorError } from '../errors.js';
import { decodeText } from '../text.js';
import type { Patience } from '../waiting.js';
import { readBody, type Body } from './body.js';

/** How a client reaches its server. */
export interface ClientOptions {
  /** Sent with each request. */
  headers?: RequestInit['headers'];
  /** Used in place of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** A longer reply is a `LIMIT` error. */
  maxBytes?: number;
  /**
   * How many milliseconds the server may stay silent, while it thinks or in mid-reply, before the call is an `HTTP`
   * error. A model has 300,000 by default, and `Infinity` sets no limit.
   */
  timeout?: number;
}

/** @internal */
export const CLIENT_OPTIONS = ['headers', 'fetch', 'maxBytes', 'timeout'] as const;
/** @internal A model may think for minutes, and a call is never repeated. */
export const INFERENCE_TIMEOUT_MS = 300_000;

/** These come from what stands before a model, such as a proxy or a router, and not from the model. */
const TRANSPORT_STATUSES = [401, 403, 404, 405, 407, 408, 429, 502, 503, 504];
const MAX_SHOWN_LENGTH = 4000;

/** @internal A server's text, fit for a message. */
export const shown = (text: string): string => printable(text.slice(0, MAX_SHOWN_LENGTH).trim());
/** @internal */
export const startOf = (body: Uint8Array): string => decodeText(body.subarray(0, MAX_SHOWN_LENGTH));
const isPage = (text: string): boolean => /^\s*<(?:!|html|head|body)/i.test(text);

/** @internal What a reply is, that is text where a message should be. */
export const describeText = (text: string): string =>
  isPage(text) ? 'an HTML page' : text ? `the text ${describe(text)}` : 'empty';

/** @internal */
export const showUrl = (url: string): string => printable(redact(url));

/** @internal */
export interface Exchange extends Patience {
  readonly label: string;
  readonly url: string;
  readonly maxBytes: number;
}

/** @internal The response that `send` gets, and its whole body. */
export async function exchange(call: Exchange, send: () => Promise<Response>): Promise<[Response, Body]> {
  const { label, url, maxBytes, signal } = call;
  let response: Response;
  let body: Body | undefined;
  try {
    response = await send();
    body = await readBody(response, maxBytes, call);
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof TensorError) throw cause;
    const reason = messageOf((cause as Error | undefined)?.cause ?? cause).replaceAll(url, () => redact(url));
    return fail('HTTP', label, `no whole reply came: ${shown(reason)}`, { cause });
  }
  signal?.throwIfAborted();
  return [response, body ?? fail('LIMIT', label, `the reply is longer than the limit of ${String(maxBytes)} bytes`)];
}

/** @internal For a failure that is not in the protocol's own form. `text` is the reply's, if it has any. */
export function failWithText(label: string, status: number, text: string): never {
  const reason = isPage(text) ? '' : shown(text);
  const code = reason && !TRANSPORT_STATUSES.includes(status) ? 'REMOTE' : 'HTTP';
  const stated = `HTTP ${String(status)}`;
  return fail(code, label, reason ? `${reason} (${stated})` : `the server answered ${stated}`);
}
