/// <reference lib="esnext.disposable" preserve="true" />
import { isFloat } from '../dtype.js';
import { describe, fail, quote, showList, TensorError } from '../errors.js';
import { makeOpaque } from '../opaque.js';
import { checkOptions, isList } from '../options.js';
import { DISPOSE, tidy, type Handle } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { Caches } from './caches.js';
import { located, reject } from './errors.js';
import { Frame, type Timings } from './frame.js';
import { schedule, type Program } from './plan.js';
import { checkInput, type ValueInfo } from './signature.js';
import { cast, Sequence, toTensor, type Value } from './values.js';

/** A tensor, a sequence of them, or an empty optional. */
export type OnnxValue = Tensor | readonly Tensor[] | null;

/** Options of {@link OnnxModel.run}. */
export interface RunOptions {
  /** Only these outputs, and only the work that they need. */
  outputs?: readonly string[];
}

/** The time that one kind of step took in a run. */
export interface ProfileEntry {
  /** An operator, or a fused step such as `Linear`. */
  readonly op: string;
  readonly calls: number;
  readonly milliseconds: number;
}

/** @internal */
export interface Compiled extends Pick<OnnxModel, 'inputs' | 'outputs' | 'metadata'> {
  readonly program: Program;
  readonly slotCount: number;
  readonly owned: Set<Handle>;
  /** The inputs that have an initialiser, which has been built into the steps. */
  readonly fixedInputs: ReadonlySet<string>;
}

const listNames = (infos: readonly ValueInfo[]): string =>
  showList(
    infos.map(({ name }) => quote(name)),
    20,
  ) || 'none';

/** A model that {@link loadOnnx} has loaded. It belongs to no `tidy`. */
export class OnnxModel {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  /** The text that the file's author stored with it. */
  readonly metadata: Readonly<Record<string, string>>;
  #compiled: Compiled | undefined;
  readonly #inputNames: ReadonlySet<string>;
  readonly #caches = new Caches();
  /** The last choice of outputs, since a caller tends to repeat it. */
  #chosen: { key: string; program: Program } | undefined;

  /** @internal */
  constructor(compiled: Compiled) {
    ({ inputs: this.inputs, outputs: this.outputs, metadata: this.metadata } = this.#compiled = compiled);
    this.#inputNames = new Set(this.inputs.map(({ name }) => name));
    makeOpaque(this, 'load the model again where it is needed');
  }

  /** @internal */
  get [Symbol.toStringTag](): string {
    return 'OnnxModel';
  }

  /**
   * Runs the model on inputs by name, and gives its outputs by name. They belong to the caller, or to the running
   * `tidy`. Gradients flow to the inputs that require them. For a model with sequences or optionals among its outputs,
   * name their type: `run<OnnxValue>(inputs)`.
   */
  run<Output extends OnnxValue = Tensor>(
    inputs: Readonly<Record<string, OnnxValue | undefined>>,
    options?: RunOptions,
  ): Record<string, Output> {
    return this.#run('run', inputs, checkOptions('run', options, ['outputs']).outputs) as Record<string, Output>;
  }

  /** The same as {@link run}, as a promise. */
  runAsync<Output extends OnnxValue = Tensor>(
    inputs: Readonly<Record<string, OnnxValue | undefined>>,
    options?: RunOptions,
  ): Promise<Record<string, Output>> {
    return new Promise((resolve) => {
      resolve(this.run<Output>(inputs, options));
    });
  }

  /** Runs the model once, and gives the time of each kind of step, the longest first. */
  profile(inputs: Readonly<Record<string, OnnxValue | undefined>>): ProfileEntry[] {
    const timings: Timings = new Map();
    tidy(() => {
      this.#run('profile', inputs, undefined, timings);
    });
    return Array.from(timings, ([op, timing]) => ({ op, ...timing })).sort((a, b) => b.milliseconds - a.milliseconds);
  }

  /** Frees the weights. Results stay valid. A second call does nothing. */
  dispose(): void {
    for (const handle of this.#compiled?.owned ?? []) handle.dispose();
    this.#compiled = this.#chosen = undefined;
  }

  /** Lets `using` dispose this. */
  declare [Symbol.dispose]: () => void;

  /** @internal */
  [DISPOSE](): void {
    this.dispose();
  }

  #run(op: string, given: unknown, names: unknown, timings?: Timings): Record<string, OnnxValue> {
    const { program: whole, slotCount } = this.#compiled ?? fail('DISPOSED', op, 'the model was disposed');
    const frame = new Frame(slotCount, this.#caches, timings);
    try {
      const inputs = this.#check(given);
      const places = names === undefined ? undefined : this.#placesOf(names);
      const infos = places?.map((place) => this.outputs[place] as ValueInfo) ?? this.outputs;
      const outputs = tidy(() => {
        const seen = new Set<Tensor>();
        return frame.call(places ? this.#programFor(whole, places) : whole, inputs).map((value, index) => {
          const { dtype } = infos[index] as ValueInfo;
          const handOut = (item: Value): Tensor => {
            const x = toTensor(item);
            // Layers of 16-bit weights give float32.
            const result = dtype && isFloat(dtype) && isFloat(x.dtype) ? cast(x, dtype) : x;
            const isMade = result !== item || (frame.owns(x) && !seen.has(x));
            seen.add(x);
            return this.#caches.handOut(result, isMade);
          };
          return value instanceof Sequence ? value.items.map(handOut) : value && handOut(value);
        });
      });
      return Object.fromEntries(infos.map(({ name }, index) => [name, outputs[index] ?? null]));
    } catch (error) {
      throw error instanceof TensorError ? located(op, error) : error;
    } finally {
      frame.dispose();
    }
  }

  #check(given: unknown): Value[] {
    if (Object.prototype.toString.call(given) !== '[object Object]')
      reject('ARGUMENT', `needs an object of tensors by name (${listNames(this.inputs)}), got ${describe(given)}`);
    const record = given as Record<string, unknown>;
    for (const name of Object.keys(record)) {
      if (this.#inputNames.has(name) || record[name] === undefined) continue;
      if (this.#compiled?.fixedInputs.has(name))
        reject('UNSUPPORTED', `input ${quote(name)} has an initialiser, which cannot be overridden`);
      reject('ARGUMENT', `the model has no input ${quote(name)}; its inputs are ${listNames(this.inputs)}`);
    }
    return this.inputs.map((info) =>
      checkInput(info, Object.hasOwn(record, info.name) ? record[info.name] : undefined),
    );
  }

  #placesOf(names: unknown): number[] {
    if (!isList(names)) reject('ARGUMENT', `outputs must be an array of names, got ${describe(names)}`);
    return Array.from(new Set(names), (wanted) => {
      const place = this.outputs.findIndex(({ name }) => name === wanted);
      if (place < 0)
        reject('ARGUMENT', `the model has no output ${describe(wanted)}; its outputs are ${listNames(this.outputs)}`);
      return place;
    });
  }

  #programFor({ inputs, steps, outputs }: Program, places: readonly number[]): Program {
    const key = places.join();
    if (this.#chosen?.key !== key)
      this.#chosen = {
        key,
        program: schedule(
          inputs,
          steps,
          places.map((place) => outputs[place] as number),
        ),
      };
    return this.#chosen.program;
  }
}
