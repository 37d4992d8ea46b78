// What the handlers of both protocols share: limits, CORS, and keeping the server's failures from its clients.
import { describe, fail, quote, TensorError, type TensorErrorCode } from '../errors.js';
import { isListOf, isString } from '../options.js';
import { checkByteLimit, readBody, streamOf, type Body, type Reading } from './body.js';
import { logError } from './log.js';

/** A function from a request to its response, as Deno, Bun, service workers and edge runtimes take. */
export type Handler = (request: Request) => Promise<Response>;

/** The options of a handler, whatever its protocol. */
export interface ServingOptions {
  /** Is given each error that is not the client's mistake, for which that gets a bare status 500. The default is `console.error`. */
  onError?: (error: unknown, request: Request) => unknown;
  /** The origins whose pages may call the model; `true` or `'*'` for all. By default, no CORS headers are sent. */
  cors?: boolean | string | readonly string[];
  /** A longer request gets status 413. The default is 64 MiB. */
  maxBytes?: number;
}

/** @internal What differs between protocols, around the answer itself. */
export interface Protocol {
  /** The protocol's form of a failure. */
  refusal(status: number, message: string, request: Request): Response;
  /** The header of its own that a page on another origin must see. */
  readonly exposedHeader?: string;
}

/** @internal */
export const SERVING_OPTIONS = ['onError', 'cors', 'maxBytes'] as const;
/** @internal */
export const DEFAULT_MAX_BYTES = 64 * 2 ** 20;
/** @internal What inputs of the wrong kind cause in a model. */
export const CALLER_CODES: readonly TensorErrorCode[] = ['SHAPE', 'DTYPE', 'INDEX', 'ARGUMENT', 'LIMIT'];

const OP = 'createHandler';
const METHODS = ['GET', 'HEAD', 'POST', 'OPTIONS'];
/** Messages from start-up, files and calls to other servers, which can name paths and URLs. */
const ABOUT_SERVER =
  /^(?:(?:init|load\w*|inspect|save\w*|GraphPipeClient|connect): |(?:infer|metadata): \S*\/|\w+: https?:\/\/)/;

/** @internal Carries a message that the client may read. Any other error could tell it the server's secrets. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

/** @internal */
export function refuseRequest(message: string): never {
  throw new Refusal(400, `request: ${message}`);
}

/** @internal Throws the error, as a Refusal if it has one of these codes and is not about the server. */
export function blameClient(error: unknown, codes: readonly TensorErrorCode[]): never {
  const isTheirs = error instanceof TensorError && codes.includes(error.code) && !ABOUT_SERVER.test(error.message);
  throw isTheirs ? new Refusal(400, error.message) : error;
}

/** @internal */
export function reply(
  status: number,
  body: string | Uint8Array<ArrayBuffer>,
  headers: Readonly<Record<string, string>>,
): Response {
  // A message may repeat a client's names, so no browser may take it for a page.
  const all = { ...headers, 'x-content-type-options': 'nosniff' };
  return typeof body === 'string'
    ? new Response(body, { status, headers: all })
    : new Response(streamOf(body), { status, headers: { ...all, 'content-length': String(body.length) } });
}

/** Firefox gives a request no `body`, so there it is read whole first. */
const bodyOf = async (request: Request): Promise<Request['body']> =>
  (request as Partial<Request>).body === undefined ? (await request.blob()).stream() : request.body;

function inflated(body: Request['body'], headers: Headers): Request['body'] {
  const encoding = headers.get('content-encoding')?.toLowerCase() ?? 'identity';
  if (!body || encoding === 'identity') return body;
  if (encoding === 'gzip' || encoding === 'deflate') return body.pipeThrough(new DecompressionStream(encoding));
  throw new Refusal(415, `request: its content encoding must be gzip or deflate, got ${quote(encoding)}`);
}

/** @internal The limit holds for a compressed body once that is inflated. */
export async function readRequest(request: Request, maxBytes: number, reading?: Reading): Promise<Body> {
  const { headers } = request;
  const sent = await bodyOf(request).catch(() => refuseRequest('its body broke off'));
  const source = { body: inflated(sent, headers), headers };
  const body = await readBody(source, maxBytes, reading).catch((error: unknown) => {
    if (error instanceof Refusal) throw error;
    return refuseRequest(source.body === sent ? 'its body broke off' : 'its body cannot be inflated');
  });
  if (!body) throw new Refusal(413, `the request is longer than the limit of ${String(maxBytes)} bytes`);
  return body;
}

function allowedOrigins(cors: ServingOptions['cors'] = false): readonly string[] {
  const origins: unknown = typeof cors === 'boolean' ? (cors ? ['*'] : []) : typeof cors === 'string' ? [cors] : cors;
  if (isListOf(origins, isString)) return origins;
  return fail('ARGUMENT', OP, `cors must be a boolean, an origin or an array of them, got ${describe(cors)}`);
}

function addCorsHeaders(headers: Headers, request: Request, origins: readonly string[], exposed?: string): void {
  if (origins.length === 0) return;
  headers.set('vary', 'origin, access-control-request-headers');
  const allowed = origins.find((origin) => origin === '*' || origin === request.headers.get('origin'));
  if (allowed === undefined) return;
  headers.set('access-control-allow-origin', allowed);
  if (exposed) headers.set('access-control-expose-headers', exposed);
  if (request.method !== 'OPTIONS') return;
  headers.set('access-control-allow-methods', METHODS.join(', '));
  headers.set('access-control-allow-headers', request.headers.get('access-control-request-headers') ?? '');
}

/** @internal A handler around `answer`, which gets GET, HEAD and POST, and may throw a Refusal. */
export function handlerOf(
  protocol: Protocol,
  { onError = logError, cors, maxBytes = DEFAULT_MAX_BYTES }: ServingOptions,
  answer: (request: Request, maxBytes: number) => Promise<Response>,
): Handler {
  if (typeof onError !== 'function') fail('ARGUMENT', OP, `onError must be a function, got ${describe(onError)}`);
  const origins = allowedOrigins(cors);
  const limit = checkByteLimit(OP, maxBytes);

  const refusalFor = (error: unknown, request: Request): Refusal => {
    if (error instanceof Refusal) return error;
    // A model that stops because its client has left has not failed.
    if (!request.signal.aborted || error !== request.signal.reason) {
      Promise.resolve()
        .then(() => onError(error, request))
        .catch(logError);
    }
    return new Refusal(500, 'the server failed to answer; its log has the cause');
  };

  const respond = async (request: Request): Promise<Response> => {
    const allow = METHODS.join(', ');
    if (request.method === 'OPTIONS') return new Response(null, { status: 204, headers: { allow } });
    try {
      if (!METHODS.includes(request.method)) throw new Refusal(405, `the methods are ${allow}`, { allow });
      return await answer(request, limit);
    } catch (error) {
      const { status, message, headers } = refusalFor(error, request);
      const response = protocol.refusal(status, message, request);
      for (const [name, value] of Object.entries(headers)) response.headers.set(name, value);
      return response;
    }
  };

  return async (request) => {
    const response = await respond(request);
    addCorsHeaders(response.headers, request, origins, protocol.exposedHeader);
    return request.method === 'HEAD' ? new Response(null, response) : response;
  };
}
