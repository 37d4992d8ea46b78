import { describe, fail, quote, TensorError, type TensorErrorCode } from '../errors.js';
import { checkOptions, isPlainObject } from '../options.js';
import { isHandle, isTemporarySince, startEra } from '../runtime/handle.js';
import { init } from '../runtime/init.js';
import type { Tensor } from '../tensor/tensor.js';
import { decodeText } from '../text.js';
import { checkByteLimit, readBody } from './body.js';
import { logError } from './log.js';
import { decodeRequest, encodeMetadata, encodeResponse, listTensors, type InferRequest } from './messages.js';
import {
  completeMetadata,
  metadataAsJson,
  type ModelMetadata,
  type ModelMetadataInit,
  type Tensors,
} from './metadata.js';

/** A function from a request to its response, as Deno, Bun, service workers and edge runtimes take. */
export type Handler = (request: Request) => Promise<Response>;

/** What a model is told of a request, besides its inputs. */
export interface InferContext {
  /** The inputs' names, in their order: those that the client sent, or else those of the metadata. */
  readonly inputNames: readonly string[];
  /** The inputs by those names. It has no prototype. */
  readonly named: Readonly<Record<string, Tensor>>;
  /** The outputs that the client asked for. Empty if it left the choice to the server. */
  readonly outputNames: readonly string[];
  /** The client's config as text, and as it came. */
  readonly config: string;
  readonly configBytes: Uint8Array;
  /** Aborted if the client goes away. */
  readonly signal: AbortSignal;
}

/** Options of {@link createHandler}. */
export interface HandlerOptions {
  /** What clients are told about the model. */
  metadata?: ModelMetadataInit;
  /**
   * Runs the model. An array of outputs is sent as it is; from a record, those that were asked for are picked.
   * The handler disposes the inputs, and the outputs that were made during the call, except any that were kept.
   * The client reads the message of a `TensorError` whose code is `SHAPE`, `DTYPE`, `INDEX`, `ARGUMENT` or `LIMIT`.
   */
  infer: (inputs: Tensor[], context: InferContext) => Tensors | Promise<Tensors>;
  /** Is given each other error, for which the client gets a bare status 500. The default is `console.error`. */
  onError?: (error: unknown, request: Request) => unknown;
  /** The origins whose pages may call the model; `true` or `'*'` for all. By default, no CORS headers are sent. */
  cors?: boolean | string | readonly string[];
  /** A longer request gets status 413. The default is 64 MiB. */
  maxBytes?: number;
}

const DEFAULT_MAX_BYTES = 64 * 2 ** 20;
/** What inputs of the wrong kind cause in a model. */
const CALLER_CODES: readonly TensorErrorCode[] = ['SHAPE', 'DTYPE', 'INDEX', 'ARGUMENT', 'LIMIT'];
/** Messages from start-up, files and calls to other servers, which can name paths and URLs. */
const ABOUT_SERVER = /^(?:(?:init|load|loadTensor|inspect|save|saveFile|GraphPipeClient): |(?:infer|metadata): \S*\/)/;
const METHODS = 'GET, HEAD, POST, OPTIONS';

function reply(status: number, type: string, body: string | Uint8Array<ArrayBuffer> | null): Response {
  // A message may repeat a client's names, so no browser may take it for a page.
  return new Response(body, { status, headers: { 'content-type': type, 'x-content-type-options': 'nosniff' } });
}

/** graphpipe-go's client takes any 200 for success, whatever errors the reply lists, so a failure is a status. */
const refusal = (status: number, message: string): Response =>
  reply(status, 'text/plain; charset=utf-8', `${message}\n`);

/** Carries a message that the client may read. Any other error could tell it the server's secrets. */
class BadRequest extends Error {}

function blameClient(error: unknown, codes: readonly TensorErrorCode[]): never {
  const isTheirs = error instanceof TensorError && codes.includes(error.code) && !ABOUT_SERVER.test(error.message);
  throw isTheirs ? new BadRequest(error.message) : error;
}

function refuseRequest(message: string): never {
  throw new BadRequest(`request: ${message}`);
}

function parse(body: Uint8Array): InferRequest | undefined {
  try {
    return decodeRequest(body);
  } catch (error) {
    return blameClient(error, [...CALLER_CODES, 'FORMAT']);
  }
}

const namesOf = (ports: ModelMetadata['inputs']): string[] => ports.map(({ name }) => name);

/** Names the inputs. Where they are the ones that the metadata declares, they are put in its order. */
function arrangeInputs({ inputs, inputNames }: InferRequest, declared: string[]): Map<string, Tensor> | undefined {
  const names = inputNames.length > 0 ? inputNames : declared.slice(0, inputs.length);
  const byName = new Map(names.map((name, index) => [name, inputs[index] as Tensor]));
  if (names.length !== inputs.length || byName.size !== names.length) {
    if (inputNames.length === 0) return undefined;
    refuseRequest(`needs a distinct name for each of its ${String(inputs.length)} inputs, or no names`);
  }
  const ordered = declared.filter((name) => byName.has(name));
  return new Set(ordered).size === byName.size
    ? new Map(ordered.map((name) => [name, byName.get(name) as Tensor]))
    : byName;
}

function pickOutputs(result: Tensors, asked: readonly string[], declared: string[]): Tensor[] {
  const { tensors, names } = listTensors('infer', 'outputs', result);
  if (!names) return tensors;
  const byName = new Map(names.map((name, index) => [name, tensors[index]]));
  const usual = declared.length > 0 && declared.every((name) => byName.has(name)) ? declared : names;
  return (asked.length > 0 ? asked : usual).map(
    (name) =>
      byName.get(name) ?? refuseRequest(`no output is named ${quote(name)}; there are ${names.map(quote).join(', ')}`),
  );
}

async function runModel(
  infer: HandlerOptions['infer'],
  metadata: ModelMetadata,
  request: InferRequest,
  signal: AbortSignal,
): Promise<Uint8Array<ArrayBuffer>> {
  const era = startEra();
  let result: Tensors = [];
  try {
    const byName = arrangeInputs(request, namesOf(metadata.inputs));
    const { outputNames, config } = request;
    const context: InferContext = {
      inputNames: [...(byName?.keys() ?? [])],
      named: Object.assign(Object.create(null) as object, Object.fromEntries(byName ?? [])),
      outputNames,
      config: decodeText(config),
      configBytes: config,
      signal,
    };
    try {
      result = await infer([...(byName?.values() ?? request.inputs)], context);
    } catch (error) {
      blameClient(error, CALLER_CODES);
    }
    return encodeResponse(pickOutputs(result, outputNames, namesOf(metadata.outputs)));
  } finally {
    const returned: unknown[] = isPlainObject(result) || Array.isArray(result) ? Object.values(result) : [result];
    for (const input of request.inputs) if (isTemporarySince(0, input)) input.dispose();
    for (const each of returned) if (isHandle(each) && isTemporarySince(era, each)) each.dispose();
  }
}

function allowedOrigins(cors: HandlerOptions['cors'] = false): readonly string[] {
  const origins: unknown = typeof cors === 'boolean' ? (cors ? ['*'] : []) : typeof cors === 'string' ? [cors] : cors;
  if (Array.isArray(origins) && origins.every((origin) => typeof origin === 'string')) return origins;
  return fail(
    'ARGUMENT',
    'createHandler',
    `cors must be a boolean, an origin or an array of them, got ${describe(cors)}`,
  );
}

function addCorsHeaders(headers: Headers, request: Request, origins: readonly string[]): void {
  if (origins.length === 0) return;
  headers.set('vary', 'origin, access-control-request-headers');
  const allowed = origins.find((origin) => origin === '*' || origin === request.headers.get('origin'));
  if (allowed === undefined) return;
  headers.set('access-control-allow-origin', allowed);
  if (request.method !== 'OPTIONS') return;
  headers.set('access-control-allow-methods', METHODS);
  headers.set('access-control-allow-headers', request.headers.get('access-control-request-headers') ?? '');
}

/** Serves a model over GraphPipe, on any path. For `node:http`, pass the result to {@link toNodeListener}. */
export function createHandler(options: HandlerOptions): Handler {
  const op = 'createHandler';
  const {
    infer,
    onError = logError,
    ...known
  } = checkOptions(op, options, ['metadata', 'infer', 'onError', 'cors', 'maxBytes']);
  if (typeof infer !== 'function') fail('ARGUMENT', op, `infer must be a function, got ${describe(infer)}`);
  if (typeof onError !== 'function') fail('ARGUMENT', op, `onError must be a function, got ${describe(onError)}`);
  const metadata = completeMetadata(known.metadata);
  const origins = allowedOrigins(known.cors);
  const maxBytes = checkByteLimit(op, known.maxBytes ?? DEFAULT_MAX_BYTES);

  const answerPost = async (request: Request): Promise<Response> => {
    const body = await readBody(request, maxBytes).catch(() => refuseRequest('its body broke off'));
    if (!body) return refusal(413, `the request is longer than the limit of ${String(maxBytes)} bytes`);
    await init();
    const question = parse(body);
    const answer = question ? await runModel(infer, metadata, question, request.signal) : encodeMetadata(metadata);
    return reply(200, 'application/octet-stream', answer);
  };

  const answer = async (request: Request): Promise<Response> => {
    const { method } = request;
    if (method === 'GET' || method === 'HEAD')
      return reply(200, 'application/json', method === 'GET' ? metadataAsJson(metadata) : null);
    if (method !== 'POST')
      return new Response(null, { status: method === 'OPTIONS' ? 204 : 405, headers: { allow: METHODS } });
    try {
      return await answerPost(request);
    } catch (error) {
      if (error instanceof BadRequest) return refusal(400, error.message);
      // A model that stops because its client has left has not failed.
      if (!request.signal.aborted || error !== request.signal.reason) {
        Promise.resolve()
          .then(() => onError(error, request))
          .catch(logError);
      }
      return refusal(500, 'the server failed to answer; its log has the cause');
    }
  };

  return async (request) => {
    const response = await answer(request);
    addCorsHeaders(response.headers, request, origins);
    return response;
  };
}
