// From the words of a command line to what they ask for.
import { parse } from 'node:path';
import { parseArgs } from 'node:util';

import { DTYPE_NAMES, type DType } from '../dtype.js';
import { messageOf, quote } from '../errors.js';
import { OWN_ENCODINGS } from '../generated/constants.js';
import { DEFAULT_MAX_BYTES } from '../http/serving.js';
import { formatOfPath, FORMATS, type FormatName } from '../io/registry.js';
import type { FileSource } from '../io/types.js';
import type { GenerateOptions } from '../llm/generation.js';
import type { LanguageModelOptions } from '../llm/load.js';
import { COUNT, INDEX, MAGNITUDE, type Kind } from '../llm/settings.js';
import type { QuantizedDType } from '../tensor/packed-weight.js';

export class UsageError extends Error {}

interface Input {
  source: FileSource;
  from: FormatName | undefined;
  names: string[] | undefined;
}

export interface InspectCommand extends Input {
  name: 'inspect';
  isJson: boolean;
}

export interface Quantization {
  encoding: QuantizedDType;
  blockSize: number | undefined;
}

export interface ConvertCommand extends Input {
  name: 'convert';
  path: string;
  to: FormatName;
  dtype: DType | undefined;
  quantization: Quantization | undefined;
  dropsSkipped: boolean;
}

export interface RunCommand extends Omit<Input, 'names'> {
  name: 'run';
  inputs: FileSource | undefined;
  output: { path: string; to: FormatName } | undefined;
  isProfiled: boolean;
}

export interface ChatCommand {
  name: 'chat';
  source: string;
  system: string | undefined;
  threads: number | undefined;
  loading: LanguageModelOptions;
  generating: GenerateOptions;
}

export interface ServeCommand {
  name: 'serve';
  source: string;
  modelName: string;
  host: string;
  port: number;
  cors: string[] | undefined;
  maxBytes: number;
  maxQueue: number;
  threads: number | undefined;
}

const COMMANDS = {
  inspect: { options: ['json', 'format', 'names', 'name'], words: 1, needs: 'one file or URL' },
  convert: {
    options: ['format', 'from', 'names', 'name', 'dtype', 'quantize', 'block-size', 'drop-skipped'],
    words: 2,
    needs: 'an input and an output',
  },
  run: { options: ['inputs', 'from', 'output', 'format', 'profile'], words: 1, needs: 'one model' },
  chat: {
    options: ['system', 'context', 'weights', 'temperature', 'seed', 'max-tokens', 'threads'],
    words: 1,
    needs: 'one model',
  },
  serve: {
    options: ['name', 'host', 'port', 'cors', 'max-bytes', 'max-queue', 'threads'],
    words: 1,
    needs: 'one model',
  },
};

const OPTIONS = {
  json: { type: 'boolean' },
  format: { type: 'string' },
  from: { type: 'string' },
  names: { type: 'string', multiple: true },
  name: { type: 'string', multiple: true },
  dtype: { type: 'string' },
  quantize: { type: 'string' },
  'block-size': { type: 'string' },
  'drop-skipped': { type: 'boolean' },
  inputs: { type: 'string' },
  output: { type: 'string' },
  profile: { type: 'boolean' },
  system: { type: 'string' },
  context: { type: 'string' },
  weights: { type: 'string' },
  temperature: { type: 'string' },
  seed: { type: 'string' },
  'max-tokens': { type: 'string' },
  threads: { type: 'string' },
  host: { type: 'string' },
  port: { type: 'string' },
  cors: { type: 'string', multiple: true },
  'max-bytes': { type: 'string' },
  'max-queue': { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

const ONLY_READ: Partial<Record<FormatName, string>> = {
  onnx: 'ONNX models',
  gguf: 'GGUF files',
  torch: 'PyTorch files',
  idx: 'IDX files',
};

function misuse(message: string): never {
  throw new UsageError(message);
}

function choice<T extends string>(option: string, value: string | undefined, choices: readonly T[]): T | undefined {
  if (value === undefined) return undefined;
  return (
    choices.find((each) => each === value) ??
    misuse(`--${option} must be one of ${choices.join(', ')}, got ${quote(value)}`)
  );
}

function split(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    // Node goes on to explain `--`.
    return misuse(messageOf(error).replace(/\.\s.*/s, ''));
  }
}

function formatToWrite(path: string, format: FormatName | undefined): FormatName {
  if (path === '-') misuse('the output must be a file, not standard output');
  // With no default format to fall back on, CNTK's usual extension is clear enough.
  const to =
    format ??
    formatOfPath(path) ??
    (/\.model$/i.test(path) ? 'cntk' : misuse(`the extension of ${quote(path)} names no format; pass --format`));
  const kind = ONLY_READ[to];
  return kind ? misuse(`${kind} can be read but not written`) : to;
}

function quantizationOf(type: string | undefined, size: string | undefined, to: FormatName): Quantization | undefined {
  const encoding = choice('quantize', type, OWN_ENCODINGS);
  if (!encoding) return size === undefined ? undefined : misuse('--block-size needs --quantize');
  if (to !== 'ften') misuse(`--quantize needs the ften format, since ${to} cannot hold packed weights`);
  if (size !== undefined && !(/^[1-9]\d*$/.test(size) && Number(size) % 16 === 0))
    misuse(`--block-size must be a multiple of 16, got ${quote(size)}`);
  return { encoding, blockSize: size === undefined ? undefined : Number(size) };
}

const sourceOf = (word: string): FileSource => (word === '-' ? process.stdin : word);

type Values = ReturnType<typeof split>['values'];

const numbersIn =
  (values: Values) =>
  (option: keyof Values, kind: Kind<number>): number | undefined => {
    const text = values[option];
    if (typeof text !== 'string') return undefined;
    const value = text.trim() === '' ? NaN : Number(text);
    return kind.includes(value) ? value : misuse(`--${option} must be ${kind.name}, got ${quote(text)}`);
  };

const PORT: Kind<number> = {
  name: 'a port from 0 to 65535',
  includes: (value): value is number => INDEX.includes(value) && value < 2 ** 16,
};

function parseServe(source: string, values: Values): ServeCommand {
  const number = numbersIn(values);
  if (source === '-') misuse('serve needs its model as a path or a URL');
  const { host = '127.0.0.1', cors } = values;
  // To Node, no host means every one.
  if (host.trim() === '') misuse('--host must not be empty; 0.0.0.0 listens on every address');
  const file = /^https?:/i.test(source) ? source.replace(/[?#].*/s, '') : source;
  const modelName = values.name?.at(-1) ?? parse(file.replace(/\.gz$/i, '')).name;
  if (/^\.{0,2}$/.test(modelName)) misuse(`${quote(modelName)} cannot name a model in a URL; pass another --name`);
  return {
    name: 'serve',
    source,
    modelName,
    host,
    port: number('port', PORT) ?? 8080,
    cors,
    maxBytes: number('max-bytes', COUNT) ?? DEFAULT_MAX_BYTES,
    maxQueue: number('max-queue', INDEX) ?? 64,
    threads: number('threads', COUNT),
  };
}

function parseChat(source: string, values: Values): ChatCommand {
  const number = numbersIn(values);
  if (source === '-') misuse('chat reads its messages from standard input, so the model must be a path or a URL');
  return {
    name: 'chat',
    source,
    system: values.system,
    threads: number('threads', COUNT),
    loading: { context: number('context', COUNT), weights: choice('weights', values.weights, OWN_ENCODINGS) },
    generating: {
      temperature: number('temperature', MAGNITUDE),
      seed: number('seed', INDEX),
      maxTokens: number('max-tokens', COUNT),
    },
  };
}

export function parseCommand(
  args: string[],
): InspectCommand | ConvertCommand | RunCommand | ChatCommand | ServeCommand | { name: 'help' | 'version' } {
  const { values, positionals } = split(args);
  const [name, input = '', path = ''] = positionals;
  if (values.help === true || name === 'help') return { name: 'help' };
  if (values.version) return { name: 'version' };
  if (name !== 'inspect' && name !== 'convert' && name !== 'run' && name !== 'chat' && name !== 'serve') {
    misuse(`needs the command inspect, convert, run, chat or serve${name === undefined ? '' : `, got ${quote(name)}`}`);
  }
  const { options, words, needs } = COMMANDS[name];
  const foreign = Object.keys(values).find((option) => !options.includes(option));
  if (foreign) misuse(`${name} has no option --${foreign}`);
  if (positionals.length !== 1 + words) misuse(`${name} needs ${needs}`);
  if (name === 'chat') return parseChat(input, values);
  if (name === 'serve') return parseServe(input, values);

  const formats = Object.keys(FORMATS) as FormatName[];
  const format = choice('format', values.format, formats);
  const from = choice('from', values.from, formats);
  const source = sourceOf(input);
  if (name === 'run') {
    const { inputs, output, profile = false } = values;
    if (input === '-' && inputs === '-') misuse('the model and its inputs cannot both come from standard input');
    if (format && output === undefined) misuse('--format needs --output');
    if (from && inputs === undefined) misuse('--from needs --inputs');
    const saved = output === undefined ? undefined : { path: output, to: formatToWrite(output, format) };
    return {
      name,
      source,
      inputs: inputs === undefined ? undefined : sourceOf(inputs),
      from,
      output: saved,
      isProfiled: profile,
    };
  }

  const listed = [...(values.names ?? []).flatMap((list) => list.split(',')), ...(values.name ?? [])];
  const common = { source, names: listed.length > 0 ? listed : undefined };
  if (name === 'inspect') return { ...common, name, from: format, isJson: values.json ?? false };

  const to = formatToWrite(path, format);
  if (values.dtype === 'int4') misuse('int4 is an encoding, not a dtype; pass --quantize int4');
  const dtype = choice(
    'dtype',
    values.dtype,
    DTYPE_NAMES.filter((each) => each !== 'string'),
  );
  const quantization = quantizationOf(values.quantize, values['block-size'], to);
  return { ...common, name, from, path, to, dtype, quantization, dropsSkipped: values['drop-skipped'] ?? false };
}
