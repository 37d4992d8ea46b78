/// <reference lib="esnext.disposable" preserve="true" />
import { describe, fail, quote } from '../errors.js';
import type { Body } from '../http/body.js';
import { listNames } from '../io/checks.js';
import { makeOpaque } from '../opaque.js';
import { checkOptions, isListOf, isOrdinaryObject, isString } from '../options.js';
import { DISPOSE, tidy } from '../runtime/handle.js';
import { isTensor, type ValueInfo } from '../tensor/declared.js';
import type { Tensor } from '../tensor/tensor.js';
import { checkSignal } from '../waiting.js';
import { openMessage, readTensors, writeMessage } from './messages.js';
import { JSON_LENGTH_HEADER } from './protocol.js';
import { checkError, failWithStatus, looseJson, type Server } from './server.js';

/** Options of {@link RemoteModel.run}. */
export interface RemoteRunOptions {
  /** Only these outputs. */
  outputs?: readonly string[];
  /** An aborted run closes its connection, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

/**
 * @internal How inputs are sent. The last two send JSON and ask for bytes, until those come. KServe has the extension
 * unlisted, and takes float16 in no other way.
 */
export type Encoding = 'binary' | 'json' | 'undecided' | 'binary for float16';

type Inputs = Readonly<Record<string, Tensor | null | undefined>>;
type Described = Pick<RemoteModel, 'name' | 'platform' | 'versions' | 'inputs' | 'outputs'>;

/** To a probe, these say that the caller may not ask, and nothing of the model. */
const DENIALS = [401, 403, 407];

/** Many runtimes take inputs by their place, so they go in the order that the model declares. */
function arrange(op: string, given: Inputs, declared: readonly ValueInfo[]): [name: string, tensor: Tensor][] {
  if (!isOrdinaryObject(given)) fail('ARGUMENT', op, `needs an object of tensors by name, got ${describe(given)}`);
  const names = new Set([...declared.map(({ name }) => name), ...Object.keys(given)]);
  return [...names].flatMap((name) => {
    const value = Object.hasOwn(given, name) ? given[name] : undefined;
    if (value === undefined || value === null) return [];
    if (!isTensor(value)) fail('ARGUMENT', op, `input ${quote(name)} must be a tensor, got ${describe(value)}`);
    return [[name, value]];
  });
}

/** A model on a server, which {@link connect} has found. */
export class RemoteModel {
  readonly name: string;
  /** What runs it there, such as `onnxruntime_onnx`. It may be empty. */
  readonly platform: string;
  /** Those that the server has, if it tells. */
  readonly versions: readonly string[];
  /** Empty if the server does not describe them. */
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  #server: Server | undefined;
  #encoding: Encoding;
  readonly #isNullNaN: boolean;

  /** @internal */
  constructor(described: Described, server: Server, encoding: Encoding, isNullNaN: boolean) {
    ({
      name: this.name,
      platform: this.platform,
      versions: this.versions,
      inputs: this.inputs,
      outputs: this.outputs,
    } = described);
    this.#server = server;
    this.#encoding = encoding;
    this.#isNullNaN = isNullNaN;
    makeOpaque(this, 'store its URL');
  }

  /** @internal */
  get [Symbol.toStringTag](): string {
    return 'RemoteModel';
  }

  /**
   * Runs the model on inputs by name, and gives its outputs by name, on the CPU. The caller disposes them. The inputs
   * are read before this returns, so they may be changed or disposed without waiting. A request is never repeated.
   */
  run(inputs: Inputs, options?: RemoteRunOptions): Promise<Record<string, Tensor>> {
    return this.#run('run', inputs, options);
  }

  /** The same as {@link run}, under the name that an ONNX model has for it. */
  runAsync(inputs: Inputs, options?: RemoteRunOptions): Promise<Record<string, Tensor>> {
    return this.#run('runAsync', inputs, options);
  }

  /** Whether the server can run the model now. A server that gives no answer is an `HTTP` error. */
  async ready(options?: { signal?: AbortSignal }): Promise<boolean> {
    const op = 'ready';
    const { signal } = checkOptions(op, options, ['signal']);
    checkSignal(op, signal);
    const server = this.#living(op);
    const [{ ok, status }, body] = await server.get(op, `${server.paths.model}/ready`, signal);
    if (DENIALS.includes(status)) failWithStatus(server.label(op), status, body);
    return ok && looseJson(body.take()).ready !== false;
  }

  /** Refuses later calls, as a local model does. Those under way finish. */
  dispose(): void {
    this.#server = undefined;
  }

  /** Lets `using` dispose this. */
  declare [Symbol.dispose]: () => void;

  /** @internal */
  [DISPOSE](): void {
    this.dispose();
  }

  #living(op: string): Server {
    return this.#server ?? fail('DISPOSED', op, 'the model was disposed');
  }

  async #run(op: string, given: Inputs, options: RemoteRunOptions | undefined): Promise<Record<string, Tensor>> {
    const { outputs, signal } = checkOptions(op, options, ['outputs', 'signal']);
    if (outputs !== undefined && !isListOf(outputs, isString))
      fail('ARGUMENT', op, `outputs must be an array of names, got ${describe(outputs)}`);
    checkSignal(op, signal);
    const server = this.#living(op);
    const inputs = arrange(op, given, this.inputs);
    const wanted = outputs && [...new Set(outputs)];

    const isBinary =
      this.#encoding === 'binary' ||
      (this.#encoding === 'binary for float16' && inputs.some(([, x]) => !x.isDisposed && x.dtype === 'float16'));
    const asksForBytes = this.#encoding !== 'json';
    // KServe heeds only an output's own parameter where outputs are named.
    const fields = wanted?.length
      ? { outputs: wanted.map((name) => ({ name, ...(asksForBytes && { parameters: { binary_data: true } }) })) }
      : asksForBytes && { parameters: { binary_data_output: true } };
    const tensors = inputs.map(([name, tensor]) => ({ name, tensor, isBinary }));
    const request = await writeMessage(op, 'input', { ...fields }, tensors, this.#isNullNaN ? 'null' : 'NaN');
    return this.#outputsOf(server.label(op), await server.infer(op, request, signal), wanted, server.maxBytes);
  }

  #outputsOf(
    label: string,
    [{ ok, status, headers }, body]: [Response, Body],
    wanted: readonly string[] | undefined,
    maxBytes: number,
  ): Record<string, Tensor> {
    if (!ok) failWithStatus(label, status, body);
    const message = openMessage(`${label}: the reply`, headers, body);
    checkError(label, status, message.fields);
    // A page that cannot see this header would not be allowed to send it either.
    if (this.#encoding !== 'json' && headers.has(JSON_LENGTH_HEADER) && message.rest.length > 0)
      this.#encoding = 'binary';
    const nullAdvice = this.#isNullNaN ? undefined : 'to read it as NaN, connect with nullIsNaN: true';
    return tidy(() => {
      const all = readTensors(`${label}: the reply`, 'output', message, { maxBytes, nullAdvice });
      // MLServer leaves it to the model to heed the choice.
      const pick = (name: string): Tensor =>
        all.get(name) ??
        fail('REMOTE', label, `the reply has no output ${quote(name)}, but ${listNames([...all.keys()])}`);
      return Object.fromEntries((wanted ?? [...all.keys()]).map((name) => [name, pick(name)]));
    });
  }
}
