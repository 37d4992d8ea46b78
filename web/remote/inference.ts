// A handler's answer to one request for inference.
import { describe, fail, quote } from '../errors.js';
import type { Body } from '../http/body.js';
import { callModel } from '../http/model-call.js';
import { blameClient, CALLER_CODES, readRequest, refuseRequest, reply } from '../http/serving.js';
import { isPlainObject } from '../options.js';
import { init } from '../runtime/init.js';
import { checkDeclared, isTensor, listDeclared, type ValueInfo } from '../tensor/declared.js';
import type { Tensor } from '../tensor/tensor.js';
import { openMessage, readTensors, writeMessage, type Outgoing } from './messages.js';
import { fieldsOf, namedList } from './protocol.js';
import type { Served, ServedModel } from './served.js';

const LABEL = 'request';
/** Triton's parameters of an output that change what its reply means, so that ignoring one would mislead. */
const LACKING = ['classification', 'shared_memory_region'];

interface Question {
  readonly id: string | undefined;
  readonly inputs: Map<string, Tensor>;
  /** Whether each is wanted as bytes. Empty if the choice of outputs is the server's. */
  readonly asked: ReadonlyMap<string, boolean>;
  readonly isBinary: boolean;
}

function checkNames(role: string, names: Iterable<string>, declared: readonly ValueInfo[]): void {
  const known = new Set(declared.map(({ name }) => name));
  for (const name of known.size > 0 ? names : [])
    if (!known.has(name))
      refuseRequest(`the model has no ${role} ${quote(name)}; its ${role}s are ${listDeclared(declared)}`);
}

function parse(served: Served, headers: Headers, body: Body): Question {
  const message = openMessage(LABEL, headers, body);
  const { id = null, parameters, outputs } = message.fields;
  if (id !== null && typeof id !== 'string') refuseRequest(`its id must be a string, got ${describe(id)}`);
  const isBinary = fieldsOf(parameters).binary_data_output === true;
  const asked = new Map<string, boolean>();
  for (const { name, parameters } of namedList(LABEL, 'outputs', outputs ?? [])) {
    const own = fieldsOf(parameters);
    const lacking = LACKING.find((key) => own[key]);
    if (lacking) refuseRequest(`output ${quote(name)} asks for ${lacking}, which this server lacks`);
    asked.set(name, (own.binary_data ?? isBinary) === true);
  }
  checkNames('output', asked.keys(), served.outputs);
  const inputs = readTensors(LABEL, 'input', message, { nullAdvice: 'write NaN, Infinity or -Infinity' });
  return { id: id ?? undefined, inputs, asked, isBinary };
}

function run({ model, inputs: declared }: Served, { inputs, asked }: Question, signal: AbortSignal): unknown {
  checkNames('input', inputs.keys(), declared);
  for (const info of declared)
    if (inputs.has(info.name) || !info.isOptional) checkDeclared(info, inputs.get(info.name));
  signal.throwIfAborted();
  const args = [Object.fromEntries(inputs), { ...(asked.size > 0 && { outputs: [...asked.keys()] }), signal }] as const;
  // An ONNX model on the GPU may have to wait for a value midway.
  const onGpu = model as { device?: string; runAsync?: ServedModel['run'] };
  return onGpu.device === 'gpu' && onGpu.runAsync ? onGpu.runAsync(...args) : model.run(...args);
}

/** With no choice by the client, those that the model declares, or else all that it gave. */
function pickOutputs({ outputs: declared }: Served, { asked, isBinary }: Question, result: unknown): Outgoing[] {
  if (!isPlainObject(result))
    fail('ARGUMENT', 'run', `must give an object of tensors by name, got ${describe(result)}`);
  const usual = declared.length > 0 ? declared.map(({ name }) => name) : Object.keys(result);
  const optional = new Set(declared.filter(({ isOptional }) => isOptional).map(({ name }) => name));
  return (asked.size > 0 ? [...asked.keys()] : usual).flatMap((name) => {
    const tensor = Object.hasOwn(result, name) ? result[name] : undefined;
    if (isTensor(tensor)) return [{ name, tensor, isBinary: asked.get(name) ?? isBinary }];
    if (!tensor && optional.has(name)) return [];
    if (!tensor && declared.length === 0 && asked.has(name)) refuseRequest(`the model gave no output ${quote(name)}`);
    return fail('ARGUMENT', 'run', `output ${quote(name)} must be a tensor, got ${describe(tensor)}`);
  });
}

export async function infer(served: Served, request: Request, maxBytes: number): Promise<Response> {
  const body = await readRequest(request, maxBytes);
  await init();
  let question: Question;
  try {
    question = parse(served, request.headers, body);
  } catch (error) {
    blameClient(error, [...CALLER_CODES, 'FORMAT']);
  }
  const fields = { model_name: served.name, model_version: served.version, id: question.id };
  const { bytes, headers } = await callModel(
    [...question.inputs.values()],
    () => run(served, question, request.signal),
    (result) =>
      // Bytes that JSON cannot carry are the client's to ask for otherwise.
      writeMessage('reply', 'output', fields, pickOutputs(served, question, result)).catch((error: unknown) =>
        blameClient(error, ['ARGUMENT']),
      ),
  );
  return reply(200, bytes, headers);
}
