// Between GraphPipe's messages and JavaScript values. src/io/graphpipe.h says which parts each message has.
import { DTYPE_NAMES, dtypeInfo } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { tensor } from '../functions/from-values.js';
import { unpack } from '../io/formats/common.js';
import { isPlainObject } from '../options.js';
import { callAs } from '../runtime/call.js';
import { isHandle, tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { typeCodeOf, type ModelMetadata, type PortMetadata, type Tensors } from './metadata.js';

export interface InferRequest {
  config: Uint8Array;
  inputNames: readonly string[];
  outputNames: readonly string[];
  inputs: readonly Tensor[];
}

export interface InferResponse {
  failures: { code: bigint; message: string }[];
  outputs: Tensor[];
}

type Message = Uint8Array<ArrayBuffer>;

const strings = (values: readonly (string | Uint8Array)[]): Tensor => tensor(values, { dtype: 'string' });
const valuesOf = <T = string>(part: Tensor | undefined): T[] => part?.toArray() as T[];

function pack(
  label: string,
  op: 'writeRequest' | 'writeResponse' | 'writeMetadata',
  parts: () => readonly Tensor[],
): Message {
  return tidy(() => {
    const bytes: Tensor<'uint8'> = callAs(label, op, parts());
    return bytes.toTypedArray();
  });
}

/** The tensors in order, and their names if they have any. `role` is what to call them in an error. */
export function listTensors(label: string, role: string, given: Tensors): { tensors: Tensor[]; names?: string[] } {
  const names = isPlainObject(given) ? Object.keys(given) : undefined;
  const values: unknown[] = names || Array.isArray(given) ? Object.values(given) : [given];
  for (const value of values) {
    if (!isHandle(value))
      fail('ARGUMENT', label, `${role} must be tensors, in an array or a record; got ${describe(value)}`);
  }
  return { tensors: values as Tensor[], names };
}

/** No request stands for one for metadata. */
export function encodeRequest(label: string, request?: InferRequest): Message {
  return pack(label, 'writeRequest', () =>
    request
      ? [strings([request.config]), strings(request.inputNames), strings(request.outputNames), ...request.inputs]
      : [],
  );
}

export function decodeRequest(bytes: Uint8Array): InferRequest | undefined {
  return tidy(() => {
    const [config, inputNames, outputNames, ...inputs]: Tensor[] = unpack('readRequest', bytes, 'request');
    if (!config) return undefined;
    const [raw] = config.toArray({ raw: true }) as [Uint8Array];
    return { config: raw, inputNames: valuesOf(inputNames), outputNames: valuesOf(outputNames), inputs };
  });
}

export const encodeResponse = (outputs: readonly Tensor[]): Message => pack('infer', 'writeResponse', () => outputs);

export function decodeResponse(label: string, bytes: Uint8Array): InferResponse {
  return tidy(() => {
    const [codes, messages, ...outputs]: Tensor[] = unpack('readResponse', bytes, label);
    const texts = valuesOf(messages);
    const failures = valuesOf<bigint>(codes).map((code, index) => ({ code, message: texts[index] ?? '' }));
    return { failures, outputs: failures.length > 0 ? [] : outputs };
  });
}

export function encodeMetadata({ name, version, server, description, inputs, outputs }: ModelMetadata): Message {
  const partsOf = (ports: PortMetadata[], direction: number): Tensor[] =>
    ports.flatMap((port) => [
      strings([port.name, port.description]),
      tensor([direction, typeCodeOf(port.dtype), ...port.shape], { dtype: 'int64' }),
    ]);
  return pack('metadata', 'writeMetadata', () => [
    strings([name, version, server, description]),
    ...partsOf(inputs, 0),
    ...partsOf(outputs, 1),
  ]);
}

export function decodeMetadata(label: string, bytes: Uint8Array): ModelMetadata {
  return tidy(() => {
    const parts: Tensor[] = unpack('readMetadata', bytes, label);
    const [name = '', version = '', server = '', description = ''] = valuesOf(parts[0]);
    const metadata: ModelMetadata = { name, version, server, description, inputs: [], outputs: [] };
    for (let index = 1; index < parts.length; index += 2) {
      const [portName = '', portDescription = ''] = valuesOf(parts[index]);
      const [isOutput, code, ...shape] = valuesOf<bigint>(parts[index + 1]).map(Number);
      const dtype = DTYPE_NAMES.find((each) => dtypeInfo(each).graphpipeCode === code);
      metadata[isOutput ? 'outputs' : 'inputs'].push({ name: portName, description: portDescription, shape, dtype });
    }
    return metadata;
  });
}
