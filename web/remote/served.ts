// What a handler needs of a model.
import { dtypeCode } from '../dtype.js';
import { describe, fail, quote } from '../errors.js';
import { isList } from '../options.js';
import type { ValueInfo } from '../tensor/declared.js';
import type { Tensor } from '../tensor/tensor.js';
import { datatypeOf } from './protocol.js';

/** An ONNX model's type allows sequences, though one that has them cannot be served. */
type Outputs = Readonly<Record<string, Tensor | readonly Tensor[] | null | undefined>>;

/** A model that {@link createHandler} can serve. ONNX models and remote ones have this shape. */
export interface ServedModel {
  /** A request with other names, dtypes or shapes gets status 400. If there are none, any inputs pass. */
  readonly inputs: readonly (Partial<ValueInfo> & { readonly name: string })[];
  readonly outputs: readonly (Partial<ValueInfo> & { readonly name: string })[];
  /** The default is `'1'`. */
  readonly version?: string;
  /**
   * `outputs` are those that the client asked for, if it chose, and `signal` aborts if it goes away. The handler
   * disposes the inputs, and the outputs that were made during the call, except any that were kept.
   */
  run(
    inputs: Record<string, Tensor>,
    options: { outputs?: readonly string[]; signal: AbortSignal },
  ): Outputs | Promise<Outputs>;
  /** Answers readiness probes. Without it, the model is always ready. */
  ready?(): boolean | Promise<boolean>;
}

/** @internal A model, with what it declares checked and completed. */
export interface Served {
  readonly name: string;
  readonly version: string;
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  readonly model: ServedModel;
}

function checkInfos(label: string, role: string, infos: unknown): ValueInfo[] {
  if (!isList(infos)) fail('ARGUMENT', label, `${role}s must be an array, got ${describe(infos)}`);
  return infos.map((info) => {
    const { name, dtype, shape, isSequence, isOptional } = Object(info) as Partial<ValueInfo>;
    if (typeof name !== 'string') fail('ARGUMENT', label, `each ${role} needs a name, got ${describe(name)}`);
    const own = `${label}: ${role} ${quote(name)}`;
    dtypeCode(own, dtype);
    if (isSequence || (dtype && !datatypeOf(dtype)))
      fail('UNSUPPORTED', own, `the protocol has no ${isSequence ? 'sequences' : String(dtype)}`);
    const isSize = (size: unknown): boolean =>
      typeof size === 'string' || (Number.isInteger(size) && Number(size) >= -1);
    if (shape !== undefined && !(isList(shape) && shape.every(isSize)))
      fail('SHAPE', own, "its shape must be an array of sizes, with a name, '?' or -1 for one that may vary");
    return { name, dtype, shape: shape?.map((size) => (size === -1 ? '?' : size)), isOptional };
  });
}

/** @internal */
export function checkModel(op: string, name: string, model: ServedModel): Served {
  const label = `${op}: model ${quote(name)}`;
  const { run, inputs, outputs, version = '1' } = Object(model) as Record<string, unknown>;
  if (typeof run !== 'function') fail('ARGUMENT', label, `needs an object with a run method, got ${describe(model)}`);
  if (typeof version !== 'string') fail('ARGUMENT', label, `version must be a string, got ${describe(version)}`);
  return {
    name,
    version,
    model,
    inputs: checkInfos(label, 'input', inputs),
    outputs: checkInfos(label, 'output', outputs),
  };
}
