// Requests and replies of inference. They have one form: some fields, and a list of tensors.
import { describe, fail, quote } from '../errors.js';
import { DTYPES, MAX_RANK } from '../generated/constants.js';
import { Body, MAX_MESSAGE_BYTES } from '../http/body.js';
import { addressOf, tidy } from '../runtime/handle.js';
import { countOf } from '../shapes.js';
import type { Tensor } from '../tensor/tensor.js';
import { encodeText } from '../text.js';
import { binaryOf, readBinary } from './binary-elements.js';
import type { Announced } from './filler.js';
import { isSpace, parseJson, readJson, type Json } from './json.js';
import { datatypeOf, dtypeOf, fieldsOf, JSON_LENGTH_HEADER, namedList, type Named } from './protocol.js';
import { readList, writeList } from './text-elements.js';

type Role = 'input' | 'output';

/** Room for the highest rank, however it is indented. */
const MAX_SHAPE_LENGTH = 4096;
/** V8 copies from WASM memory a byte at a time, unless the copy is aligned alike. */
const ALIGNMENT = 8;
/** Closes the list of tensors, which comes last, and the message. */
const ENDING = ']}';

export interface Message extends Json {
  /** The bytes after the JSON. */
  readonly rest: Body;
}

export function openMessage(label: string, headers: Headers, body: Body): Message {
  const stated = headers.get(JSON_LENGTH_HEADER);
  if (stated !== null && !(/^\d+$/.test(stated) && Number(stated) <= body.length)) {
    const most = String(body.length);
    fail('FORMAT', label, `${JSON_LENGTH_HEADER} must be a length within its ${most} bytes, got ${quote(stated)}`);
  }
  const start = body.take(stated === null ? undefined : Number(stated));
  const json = readJson(label, start);
  const after = start.subarray(json.length);
  // Another origin hides the header unless the server exposes it, but the end of the JSON tells as much.
  if (stated === null) return { ...json, rest: new Body([after]) };
  if (!after.every(isSpace)) fail('FORMAT', label, `its JSON ends before the ${stated} bytes of ${JSON_LENGTH_HEADER}`);
  return { ...json, rest: body };
}

function announce(label: string, { datatype, shape: listed }: Named, { textOf }: Json): Announced {
  const dtype = dtypeOf(datatype) ?? fail('FORMAT', label, `its datatype is ${describe(datatype)}, which is unknown`);
  const text = textOf(listed) ?? fail('FORMAT', label, `its shape must be a list, got ${describe(listed)}`);
  const shape = text.length > MAX_SHAPE_LENGTH ? undefined : (parseJson(label, text) as number[]);
  if (!shape || shape.length > MAX_RANK) fail('LIMIT', label, `its shape has more than ${String(MAX_RANK)} axes`);
  if (!shape.every((size) => Number.isSafeInteger(size) && size >= 0))
    fail('FORMAT', label, `its shape must have sizes from 0 up, got ${quote(JSON.stringify(shape))}`);
  return { label, dtype, shape };
}

/** NumPy's `tolist` of no axes gives a bare value, which JSON.parse has read, and may have rounded. */
function listOfBare(label: string, value: unknown): string {
  if (typeof value === 'object' || (Number.isInteger(value) && !Number.isSafeInteger(value)))
    fail('FORMAT', label, `its data must be a list, got ${describe(value)}`);
  return Object.is(value, -0) ? '[-0]' : JSON.stringify([value]);
}

export interface ReadingRules {
  /** The most that the tensors may take. */
  readonly maxBytes?: number;
  /** As for `readList`. */
  readonly nullAdvice: string | undefined;
}

export function readTensors(label: string, role: Role, message: Message, rules: ReadingRules): Map<string, Tensor> {
  const { fields, rest, textOf } = message;
  const { maxBytes = Infinity, nullAdvice } = rules;
  let bytes = 0;
  const read = (entry: Named): Tensor => {
    const announced = announce(`${label}: ${role} ${quote(entry.name)}`, entry, message);
    const { label: own, dtype, shape } = announced;
    bytes += countOf(shape) * DTYPES[dtype].bytes;
    if (bytes > maxBytes) fail('LIMIT', own, `the tensors take more than the limit of ${String(maxBytes)} bytes`);
    const { data = null } = entry;
    if (data !== null) return readList(announced, textOf(data) ?? listOfBare(own, data), nullAdvice);
    const { binary_data_size: length } = fieldsOf(entry.parameters);
    if (typeof length !== 'number' || !Number.isInteger(length) || length < 0)
      fail('FORMAT', own, `it needs data or a binary_data_size, got ${describe(length)}`);
    return readBinary(announced, rest, length);
  };
  const entries = namedList(label, `${role}s`, fields[`${role}s`]);
  return tidy(() => {
    const tensors = new Map(entries.map((entry) => [entry.name, read(entry)]));
    message.checkUnread();
    const { length } = rest;
    if (!rest.take().every(isSpace) || (length > 0 && entries.some(({ data = null }) => data === null)))
      fail('FORMAT', label, `it has ${String(length)} bytes that belong to no tensor`);
    return tensors;
  });
}

export interface Outgoing {
  readonly name: string;
  readonly tensor: Tensor;
  readonly isBinary: boolean;
}

export interface Written {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly headers: Record<string, string>;
}

/** The tensors must be on the CPU. `nan` is the word for NaN in JSON. */
function write(label: string, role: Role, fields: object, tensors: readonly Outgoing[], nan: string): Written {
  const [json, binary]: [Uint8Array[], Uint8Array[]] = [[], []];
  let size = 0;
  const checkRoom = (more: number): void => {
    if (size + more > MAX_MESSAGE_BYTES) fail('LIMIT', label, 'the message would take 2 GiB or more');
  };
  const addTo = (parts: Uint8Array[], bytes: Uint8Array): void => {
    checkRoom(bytes.length);
    size += bytes.length;
    parts.push(bytes);
  };
  const addText = (text: string): void => {
    addTo(json, encodeText(text));
  };

  addText(JSON.stringify({ ...fields, [`${role}s`]: [] }).slice(0, -ENDING.length));
  for (const [index, { name, tensor, isBinary }] of tensors.entries()) {
    const own = `${label}: ${role} ${quote(name)}`;
    const { dtype, shape } = tensor;
    const datatype = datatypeOf(dtype) ?? fail('DTYPE', own, `the protocol has no ${dtype}; send real() and imag()`);
    checkRoom(tensor.size * (DTYPES[dtype].bytes || 4));
    const start = `${index > 0 ? ',' : ''}${JSON.stringify({ name, shape, datatype }).slice(0, -1)}`;
    if (isBinary) {
      const bytes = binaryOf(own, tensor);
      addTo(binary, bytes);
      addText(`${start},"parameters":{"binary_data_size":${String(bytes.length)}}}`);
    } else {
      addText(`${start},"data":[`);
      writeList(own, tensor, nan, addTo.bind(undefined, json));
      addText(']}');
    }
  }
  const unpadded = new Body(json).length + ENDING.length;
  const padding = binary.length > 0 ? -unpadded & (ALIGNMENT - 1) : 0;
  // The spaces go inside, so that a page which cannot see the header finds the bytes where the JSON ends.
  addText(' '.repeat(padding) + ENDING);

  const bytes = new Body([...json, ...binary]).takeCopy();
  if (binary.length === 0) return { bytes, headers: { 'content-type': 'application/json' } };
  return {
    bytes,
    headers: { 'content-type': 'application/octet-stream', [JSON_LENGTH_HEADER]: String(unpadded + padding) },
  };
}

/** It takes the values before it returns, but waits for those of tensors on the GPU. */
export async function writeMessage(
  label: string,
  role: Role,
  fields: object,
  tensors: readonly Outgoing[],
  nan = 'NaN',
): Promise<Written> {
  for (const { name, tensor } of tensors) addressOf(`${label}: ${role} ${quote(name)}`, tensor);
  const writeAll = (all: readonly Outgoing[]): Written => tidy(() => write(label, role, fields, all, nan));
  if (tensors.every(({ tensor }) => tensor.device === 'cpu')) return writeAll(tensors);
  const copying = tidy(() => tensors.map(async (each) => ({ ...each, tensor: await each.tensor.detach().cpu() })));
  try {
    return writeAll(await Promise.all(copying));
  } finally {
    for (const copy of await Promise.allSettled(copying)) if (copy.status === 'fulfilled') copy.value.tensor.dispose();
  }
}
