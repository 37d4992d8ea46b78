// What a model says about itself.
import { dtypeInfo, type DType } from '../dtype.js';
import { describe, fail } from '../errors.js';
import { checkOptions, isList, isListOf } from '../options.js';
import type { Tensor } from '../tensor/tensor.js';

/** A model's inputs or outputs: one, several in order, or several by name. */
export type Tensors = Tensor | readonly Tensor[] | Readonly<Record<string, Tensor>>;

/** One input or output of a model. */
export interface PortMetadata {
  name: string;
  description: string;
  /** -1 stands for any size. */
  shape: readonly number[];
  /** Undefined where the server gives none. */
  dtype: DType | undefined;
}

/** What a server says about its model. */
export interface ModelMetadata {
  name: string;
  version: string;
  /** The program that serves it. */
  server: string;
  description: string;
  inputs: PortMetadata[];
  outputs: PortMetadata[];
}

/** {@link ModelMetadata} in which anything may be left out. */
export type ModelMetadataInit = Partial<Omit<ModelMetadata, 'inputs' | 'outputs'>> & {
  inputs?: readonly Partial<PortMetadata>[];
  outputs?: readonly Partial<PortMetadata>[];
};

const OP = 'createHandler';

/** @internal GraphPipe's code for a dtype, and 0 for none. */
export function typeCodeOf(dtype: DType | undefined): number {
  if (dtype === undefined) return 0;
  return dtypeInfo(dtype).graphpipeCode ?? fail('DTYPE', OP, `GraphPipe has no ${dtype}; use uint8 or float32`);
}

function text(key: string, value: unknown = ''): string {
  return typeof value === 'string'
    ? value
    : fail('ARGUMENT', OP, `metadata's ${key} must be a string, got ${describe(value)}`);
}

function completePorts(key: string, ports: readonly Partial<PortMetadata>[] = []): PortMetadata[] {
  if (!isList(ports)) fail('ARGUMENT', OP, `metadata's ${key} must be an array, got ${describe(ports)}`);
  return ports.map((port) => {
    const { name, description, shape = [], dtype } = checkOptions(OP, port, ['name', 'description', 'shape', 'dtype']);
    if (!isListOf(shape, (size): size is number => Number.isSafeInteger(size) && (size as number) >= -1)) {
      fail('SHAPE', OP, `a shape in metadata's ${key} must be an array of sizes, with -1 for any`);
    }
    typeCodeOf(dtype);
    return { name: text('name', name), description: text('description', description), shape: [...shape], dtype };
  });
}

/** @internal Checks the metadata, and fills in what it leaves out. */
export function completeMetadata(given: ModelMetadataInit | undefined): ModelMetadata {
  const known = checkOptions(OP, given, ['name', 'version', 'server', 'description', 'inputs', 'outputs']);
  return {
    name: text('name', known.name),
    version: text('version', known.version),
    server: text('server', known.server ?? 'flattensor'),
    description: text('description', known.description),
    inputs: completePorts('inputs', known.inputs),
    outputs: completePorts('outputs', known.outputs),
  };
}

/** @internal What graphpipe-go answers to a GET. */
export function metadataAsJson({ name, version, server, description, inputs, outputs }: ModelMetadata): string {
  const ports = (list: PortMetadata[]): object[] =>
    list.map((port) => ({
      Name: port.name,
      Description: port.description,
      Shape: port.shape,
      Type: typeCodeOf(port.dtype),
    }));
  return JSON.stringify({
    Name: name,
    Version: version,
    Server: server,
    Description: description,
    Inputs: ports(inputs),
    Outputs: ports(outputs),
  });
}
