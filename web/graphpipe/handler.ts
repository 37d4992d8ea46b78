import { describe, fail, quote } from '../errors.js';
import { callModel } from '../http/model-call.js';
import {
  blameClient,
  CALLER_CODES,
  handlerOf,
  readRequest,
  refuseRequest,
  reply,
  SERVING_OPTIONS,
  type Handler,
  type Protocol,
  type ServingOptions,
} from '../http/serving.js';
import { checkOptions } from '../options.js';
import { init } from '../runtime/init.js';
import type { Tensor } from '../tensor/tensor.js';
import { decodeText } from '../text.js';
import { decodeRequest, encodeMetadata, encodeResponse, listTensors, type InferRequest } from './messages.js';
import {
  completeMetadata,
  metadataAsJson,
  type ModelMetadata,
  type ModelMetadataInit,
  type Tensors,
} from './metadata.js';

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
export interface HandlerOptions extends ServingOptions {
  /** What clients are told about the model. */
  metadata?: ModelMetadataInit;
  /**
   * Runs the model. An array of outputs is sent as it is; from a record, those that were asked for are picked.
   * The handler disposes the inputs, and the outputs that were made during the call, except any that were kept.
   * The client reads the message of a `TensorError` whose code is `SHAPE`, `DTYPE`, `INDEX`, `ARGUMENT` or `LIMIT`.
   */
  infer: (inputs: Tensor[], context: InferContext) => Tensors | Promise<Tensors>;
}

/** @internal graphpipe-go's client takes any 200 for success, whatever errors the reply lists, so a failure is a status. */
export const GRAPHPIPE: Protocol = {
  refusal: (status, message) => reply(status, `${message}\n`, { 'content-type': 'text/plain; charset=utf-8' }),
};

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

function runModel(
  infer: HandlerOptions['infer'],
  metadata: ModelMetadata,
  request: InferRequest,
  signal: AbortSignal,
): Promise<Uint8Array<ArrayBuffer>> {
  const { inputs, outputNames, config } = request;
  const run = (): Tensors | Promise<Tensors> => {
    const byName = arrangeInputs(request, namesOf(metadata.inputs));
    return infer([...(byName?.values() ?? inputs)], {
      inputNames: [...(byName?.keys() ?? [])],
      named: Object.assign(Object.create(null) as object, Object.fromEntries(byName ?? [])),
      outputNames,
      config: decodeText(config),
      configBytes: config,
      signal,
    });
  };
  return callModel(inputs, run, (result) =>
    encodeResponse(pickOutputs(result, outputNames, namesOf(metadata.outputs))),
  );
}

/** Serves a model over GraphPipe, on any path. For `node:http`, pass the result to {@link toNodeListener}. */
export function createHandler(options: HandlerOptions): Handler {
  const op = 'createHandler';
  const { infer, ...known } = checkOptions(op, options, ['metadata', 'infer', ...SERVING_OPTIONS]);
  if (typeof infer !== 'function') fail('ARGUMENT', op, `infer must be a function, got ${describe(infer)}`);
  const metadata = completeMetadata(known.metadata);

  return handlerOf(GRAPHPIPE, known, async (request, maxBytes) => {
    if (request.method !== 'POST') return reply(200, metadataAsJson(metadata), { 'content-type': 'application/json' });
    const body = await readRequest(request, maxBytes);
    await init();
    const question = parse(body.take());
    const answer = question ? await runModel(infer, metadata, question, request.signal) : encodeMetadata(metadata);
    return reply(200, answer, { 'content-type': 'application/octet-stream' });
  });
}
