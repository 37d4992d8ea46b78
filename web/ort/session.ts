import { describe, fail, quote } from '../errors.js';
import type { FileSource } from '../io/types.js';
import { loadOnnx } from '../onnx/load.js';
import type { OnnxModel } from '../onnx/model.js';
import { isListOf, isString } from '../options.js';
import { showShape } from '../shapes.js';
import type { ValueInfo } from '../tensor/declared.js';
import { tidy } from '../runtime/handle.js';
import type { Tensor as Native } from '../tensor/tensor.js';
import { bytesOf } from '../typed-arrays.js';
import { start } from './env.js';
import { deviceFor, readLocations } from './providers.js';
import { Tensor } from './tensor.js';
import { evict, isResident, takeOutputs, toNative } from './transfer.js';

type Options = InferenceSession.SessionOptions;

function checkRecord(op: string, name: string, value: unknown): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value) || value instanceof Tensor) {
    fail('ARGUMENT', op, `${name} must be an object, got ${describe(value)}`);
  }
}

function partOf(buffer: unknown, offset: number, length?: number): Uint8Array {
  const bytes = bytesOf(buffer) ?? fail('ARGUMENT', 'create', `an offset needs a buffer, got ${describe(buffer)}`);
  if (length !== undefined && typeof length !== 'number')
    fail('ARGUMENT', 'create', `a length must be a number, got ${describe(length)}`);
  const end = length === undefined ? bytes.length : offset + length;
  if (!(Number.isInteger(offset) && Number.isInteger(end) && offset >= 0 && offset < end && end <= bytes.length)) {
    fail('ARGUMENT', 'create', `bytes ${offset} to ${end} are not a part of a buffer of ${bytes.length}`);
  }
  return bytes.subarray(offset, end);
}

type ExternalFile = NonNullable<Options['externalData']>[number];

const isExternalFile = (file: unknown): file is ExternalFile =>
  isString(file) || isString((file as { path?: unknown } | null | undefined)?.path);

function externalDataOf({ externalData = [] }: Options): Record<string, FileSource> {
  if (!isListOf(externalData, isExternalFile))
    fail(
      'ARGUMENT',
      'create',
      `externalData must be an array of paths or of { path, data }, got ${describe(externalData)}`,
    );
  return Object.fromEntries(
    externalData
      .map((file) => (typeof file === 'string' ? { path: file, data: file } : file))
      .map(({ path, data }) => [path.replace(/^\.\//, ''), data]),
  );
}

/** A loaded model. */
export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  private readonly model: OnnxModel;
  /** What the last run took or gave that may still be in WASM memory. */
  private residents: object[] = [];

  private constructor(
    model: OnnxModel,
    private readonly staysOnGpu: (name: string) => boolean,
    sizes: Options['freeDimensionOverrides'] = {},
  ) {
    const metadataOf = ({
      name,
      dtype,
      shape = [],
      isSequence,
      isOptional,
    }: ValueInfo): InferenceSession.ValueMetadata => {
      if (!dtype || isSequence || isOptional) return { name, isTensor: false };
      const sizeOf = (size: number | string) =>
        typeof size === 'number'
          ? size
          : Object.hasOwn(sizes, size)
            ? (sizes[size] as number)
            : size.replace(/^\?$/, '');
      return { name, isTensor: true, type: dtype, shape: shape.map(sizeOf) };
    };
    this.model = model;
    this.inputMetadata = model.inputs.map(metadataOf);
    this.outputMetadata = model.outputs.map(metadataOf);
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
  }

  /** Loads a model from a URL, a path in Node, bytes, or any other source that `load` takes. */
  static create(source: FileSource, options?: Options): Promise<InferenceSession>;
  /** Loads a model from a part of a buffer. */
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: Options,
  ): Promise<InferenceSession>;
  static async create(source: FileSource, second?: Options | number, length?: number, last?: Options) {
    const [file, options = {}] = typeof second === 'number' ? [partOf(source, second, length), last] : [source, second];
    checkRecord('create', 'options', options);
    const staysOnGpu = readLocations(options);
    const { freeDimensionOverrides = {} } = options;
    checkRecord('create', 'freeDimensionOverrides', freeDimensionOverrides);
    for (const [name, size] of Object.entries(freeDimensionOverrides)) {
      if (!Number.isInteger(size) || size < 0) fail('ARGUMENT', 'create', `${quote(name)} cannot be ${describe(size)}`);
    }
    const externalData = externalDataOf(options);
    const [, model] = await Promise.all([
      start(),
      deviceFor(options).then((device) => loadOnnx(file, { externalData, device })),
    ]);
    return new InferenceSession(model, staysOnGpu, freeDimensionOverrides);
  }

  /** Gives all the outputs. */
  run(feeds: InferenceSession.FeedsType, options?: InferenceSession.RunOptions): Promise<InferenceSession.ReturnType>;
  /** Gives the outputs that `fetches` names. One that it has a tensor for is written into that tensor. */
  run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.FetchesType,
    options?: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  async run(feeds: InferenceSession.FeedsType, fetches: object = {}): Promise<InferenceSession.ReturnType> {
    checkRecord('run', 'feeds', feeds);
    const targets = this.targetsOf(fetches);
    const wantsAll = targets.size === this.outputNames.length && this.outputNames.every((name) => targets.has(name));
    const options = wantsAll ? undefined : { outputs: [...targets.keys()] };
    let running: Promise<Record<string, Native>> | undefined;
    tidy(() => {
      const inputs = Object.entries(feeds).map(([name, value]): [string, Native] => [name, toNative(name, value)]);
      for (const [name, { shape }] of inputs) this.checkShape(name, shape);
      running = this.model.runAsync(Object.fromEntries(inputs), options);
    });
    const results = await takeOutputs(await (running as NonNullable<typeof running>), targets, this.staysOnGpu);
    this.keepOnly([...Object.values(feeds), ...results.map(([, result]) => result)]);
    return Object.fromEntries(results);
  }

  /** Frees the model. Its outputs stay valid. */
  // eslint-disable-next-line @typescript-eslint/require-await -- An error must reject.
  async release(): Promise<void> {
    this.keepOnly([]);
    this.model.dispose();
  }

  /** Does nothing. `profile` of `flattensor/onnx` times a model. */
  startProfiling(): void {}

  /** Does nothing. */
  endProfiling(): void {}

  /** An object that names no output is options. */
  private targetsOf(fetches: object): Map<string, Tensor | null> {
    if (Array.isArray(fetches)) {
      if (fetches.length === 0) fail('ARGUMENT', 'run', 'fetches must name an output');
      return new Map(Array.from(fetches as string[], (name) => [name, null]));
    }
    checkRecord('run', 'fetches or options', fetches);
    const named = Object.entries(fetches as Record<string, Tensor | null>).filter(
      ([name, target]) => this.outputNames.includes(name) && typeof target === 'object',
    );
    return new Map(named.length > 0 ? named : this.outputNames.map((name) => [name, null]));
  }

  /** The model does not know of `freeDimensionOverrides`. */
  private checkShape(name: string, shape: readonly number[]): void {
    const declared = this.inputMetadata.find((input) => input.name === name);
    if (declared?.isTensor && declared.shape.some((size, axis) => typeof size === 'number' && size !== shape[axis])) {
      fail(
        'SHAPE',
        'run',
        `input ${quote(name)} has shape ${showShape(shape)}, but the session needs ${showShape(declared.shape)}`,
      );
    }
  }

  private keepOnly(values: object[]): void {
    for (const value of this.residents) if (!values.includes(value)) evict(value);
    this.residents = values.filter(isResident);
  }
}

/** The types of a session's arguments and results. */
// eslint-disable-next-line @typescript-eslint/no-namespace -- Programs name these types so.
export declare namespace InferenceSession {
  /** Options that only tune onnxruntime, such as `graphOptimizationLevel`, are accepted and have no effect. */
  interface SessionOptions {
    /** The first of `'webgpu'`, `'wasm'` and `'cpu'` that starts is used. The others are passed over. */
    executionProviders?: readonly (string | { readonly name: string; readonly [option: string]: unknown })[];
    /** On WebGPU, `'gpu-buffer'` leaves all the outputs on the GPU, or those that it is given for by name. */
    preferredOutputLocation?: OutputLocation | Readonly<Record<string, OutputLocation>>;
    /** The files of the model's weights, each by the path that the model gives it. Others are sought beside the model. */
    externalData?: readonly (string | { readonly path: string; readonly data: FileSource })[];
    /** Fixes the sizes that have these names. */
    freeDimensionOverrides?: Readonly<Record<string, number>>;
    [option: string]: unknown;
  }
  /** `'cpu-pinned'` is the same as `'cpu'`. */
  type OutputLocation = 'cpu' | 'cpu-pinned' | 'gpu-buffer';
  /** They have no effect. */
  type RunOptions = Readonly<Record<string, string | number | boolean | object | undefined>>;
  /** onnxruntime's own tensors will do. */
  type FeedsType = Readonly<
    Record<string, { readonly type: string; readonly dims: readonly number[]; readonly data: unknown }>
  >;
  /** Names of outputs, or for each a tensor to fill or null. */
  type FetchesType = readonly string[] | Readonly<Record<string, Tensor | null>>;
  /** Tensors by name. */
  type OnnxValueMapType = Readonly<Record<string, Tensor>>;
  /** What `run` gives. */
  type ReturnType = OnnxValueMapType;
  /** A size that varies is its name, or `''`. */
  type ValueMetadata =
    | { readonly name: string; readonly isTensor: false }
    | {
        readonly name: string;
        readonly isTensor: true;
        readonly type: Tensor.Type;
        readonly shape: readonly (number | string)[];
      };
}
