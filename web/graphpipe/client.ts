import { describe, fail, TensorError } from '../errors.js';
import { checkByteLimit, MAX_MESSAGE_BYTES } from '../http/body.js';
import {
  CLIENT_OPTIONS,
  describeText,
  exchange,
  failWithText,
  INFERENCE_TIMEOUT_MS,
  shown,
  showUrl,
  startOf,
  type ClientOptions,
} from '../http/calling.js';
import { makeOpaque } from '../opaque.js';
import { checkHeaders, checkOptions, hrefOf, isListOf, isString } from '../options.js';
import { init } from '../runtime/init.js';
import type { Tensor } from '../tensor/tensor.js';
import { encodeText } from '../text.js';
import { bytesOf } from '../typed-arrays.js';
import { checkSignal, checkTimeout, waitForResponse } from '../waiting.js';
import { decodeMetadata, decodeResponse, encodeRequest, listTensors } from './messages.js';
import type { ModelMetadata, Tensors } from './metadata.js';

/** Options of {@link GraphPipeClient.infer}. */
export interface InferOptions {
  /** The outputs that are wanted, in order. By default, the server chooses. */
  outputNames?: readonly string[];
  /** Passed to the model as it is. */
  config?: string | Uint8Array;
  signal?: AbortSignal;
}

/** A FlatBuffer starts with a small 32-bit number, so it has a zero byte where text has none. */
const isText = (body: Uint8Array): boolean => !body.subarray(0, 8).includes(0);

/** Calls a model on a GraphPipe server. A failure of the model is a `REMOTE` error with the server's message. */
export class GraphPipeClient {
  readonly #url: string;
  readonly #options: ClientOptions;
  readonly #maxBytes: number;

  constructor(url: string | URL, options?: ClientOptions) {
    const op = 'GraphPipeClient';
    const href = hrefOf(url);
    this.#url = typeof href === 'string' ? href : fail('ARGUMENT', op, `needs a URL, got ${describe(url)}`);
    this.#options = { ...checkOptions(op, options, CLIENT_OPTIONS) };
    checkHeaders(op, this.#options.headers);
    checkTimeout(op, this.#options.timeout);
    this.#maxBytes = checkByteLimit(op, this.#options.maxBytes ?? MAX_MESSAGE_BYTES);
    makeOpaque(this, 'store its URL');
  }

  /** @internal With a tag, Vue does not wrap this in a proxy, which would have no private fields. */
  get [Symbol.toStringTag](): string {
    return 'GraphPipeClient';
  }

  /**
   * Runs the model on inputs given in order or by name, and returns its outputs, which the caller disposes.
   * The inputs are read before this returns, so they may be disposed without waiting for the reply.
   */
  async infer(inputs: Tensors, options?: InferOptions): Promise<Tensor[]> {
    const {
      outputNames = [],
      config = '',
      signal,
    } = checkOptions('infer', options, ['outputNames', 'config', 'signal']);
    if (!isListOf(outputNames, isString)) {
      fail('ARGUMENT', 'infer', `outputNames must be an array of strings, got ${describe(outputNames)}`);
    }
    checkSignal('infer', signal);
    const encoded: unknown = typeof config === 'string' ? encodeText(config) : config;
    const configBytes =
      bytesOf(encoded) ?? fail('ARGUMENT', 'infer', `config must be a string or bytes, got ${describe(config)}`);
    const { tensors, names = [] } = listTensors('infer', 'inputs', inputs);
    // Where there is a tensor, the runtime has started.
    if (tensors.length === 0) await init();
    const request = encodeRequest('infer', { config: configBytes, inputNames: names, outputNames, inputs: tensors });
    const label = this.#label('infer');
    return outputsOf(label, await this.#post(label, request, signal));
  }

  /** The model's name, and its inputs and outputs. */
  async metadata(options?: { signal?: AbortSignal }): Promise<ModelMetadata> {
    const { signal } = checkOptions('metadata', options, ['signal']);
    checkSignal('metadata', signal);
    await init();
    const label = this.#label('metadata');
    return decodeMetadata(label, await this.#post(label, encodeRequest('metadata'), signal));
  }

  #label(op: string): string {
    return `${op}: ${showUrl(this.#url)}`;
  }

  async #post(label: string, request: Uint8Array<ArrayBuffer>, signal: AbortSignal | undefined): Promise<Uint8Array> {
    const { headers, fetch: send = fetch, timeout = INFERENCE_TIMEOUT_MS } = this.#options;
    const call = { label, url: this.#url, maxBytes: this.#maxBytes, signal, timeout };
    // With no content type, a page needs no preflight to reach another origin.
    const [response, whole] = await exchange(call, () =>
      waitForResponse((signal) => send(this.#url, { method: 'POST', body: request, headers, signal }), call),
    );
    const body = whole.take();
    if (!response.ok) failWithStatus(label, response.status, body);
    if (isText(body)) fail('FORMAT', label, `the reply is ${describeText(startOf(body))}, not a GraphPipe message`);
    return body;
  }
}

/** The protocol's own form of failure is a list of errors in the reply. */
function outputsOf(label: string, body: Uint8Array): Tensor[] {
  const { failures, outputs } = decodeResponse(label, body);
  const reasons = failures.map(({ code, message }) => (code === 0n ? message : `${message} (code ${String(code)})`));
  return failures.length === 0 ? outputs : fail('REMOTE', label, shown(reasons.join('; ')));
}

/** graphpipe-go's form of failure is a status with plain text. */
function failWithStatus(label: string, status: number, body: Uint8Array): never {
  try {
    if (!isText(body)) for (const output of outputsOf(label, body)) output.dispose();
  } catch (error) {
    if (error instanceof TensorError && error.code === 'REMOTE') throw error;
  }
  return failWithText(label, status, isText(body) ? startOf(body) : '');
}
