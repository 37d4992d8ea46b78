/// <reference lib="esnext.disposable" preserve="true" />
import { isFloat } from '../dtype.js';
import { describe, fail, quote, TensorError } from '../errors.js';
import type { LoadOptions } from '../io/types.js';
import { makeOpaque } from '../opaque.js';
import { checkOptions, isList, isOrdinaryObject } from '../options.js';
import { gpuService, onDevice, type Device } from '../runtime/devices.js';
import { DISPOSE, outliveTidy, tidy, type Handle } from '../runtime/handle.js';
import { cast } from '../tensor/composed.js';
import { listDeclared, type ValueInfo } from '../tensor/declared.js';
import type { Tensor } from '../tensor/tensor.js';
import { checkSignal } from '../waiting.js';
import { Caches } from './caches.js';
import { located, reject } from './errors.js';
import { Frame, type Running, type Timings } from './frame.js';
import { schedule, type Program } from './plan.js';
import { checkInput } from './signature.js';
import { mapTensors, Sequence, tensorsIn, toTensor, type Value } from './values.js';

/** A tensor, a sequence of them, or an empty optional. */
export type OnnxValue = Tensor | readonly Tensor[] | null;

/** Options of {@link OnnxModel.run}. */
export interface RunOptions {
  /** Only these outputs, and only the work that they need. */
  outputs?: readonly string[];
  /** An `AbortSignal`, which is heeded before the run starts, and after each wait for the GPU. */
  signal?: LoadOptions['signal'];
}

/** The time that one kind of step took in a run. */
export interface ProfileEntry {
  /** An operator, or a fused step such as `Linear`. */
  readonly op: string;
  readonly calls: number;
  readonly milliseconds: number;
}

/** @internal */
export interface Compiled extends Pick<OnnxModel, 'inputs' | 'outputs' | 'metadata' | 'device'> {
  readonly program: Program;
  readonly slotCount: number;
  readonly owned: Set<Handle>;
  /** The inputs that have an initialiser, which has been built into the steps. */
  readonly fixedInputs: ReadonlySet<string>;
}

type Outputs = Record<string, OnnxValue>;

function checkRunOptions(op: string, options: RunOptions | undefined): RunOptions {
  const checked = checkOptions(op, options, ['outputs', 'signal']);
  checkSignal(op, checked.signal);
  return checked;
}

/** A model that {@link loadOnnx} has loaded. It belongs to no `tidy`. */
export class OnnxModel {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
  /** The text that the file's author stored with it. */
  readonly metadata: Readonly<Record<string, string>>;
  /** Where it runs, and gives its results. */
  readonly device: Device;
  #compiled: Compiled | undefined;
  readonly #inputNames: ReadonlySet<string>;
  readonly #caches = new Caches();
  /** The last choice of outputs, since a caller tends to repeat it. */
  #chosen: { key: string; program: Program } | undefined;

  /** @internal */
  constructor(compiled: Compiled) {
    ({
      inputs: this.inputs,
      outputs: this.outputs,
      metadata: this.metadata,
      device: this.device,
    } = this.#compiled = compiled);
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
   * name their type: `run<OnnxValue>(inputs)`. A model on the GPU takes inputs on either device, and throws `DEVICE` if
   * it needs a value back from there midway.
   */
  run<Output extends OnnxValue = Tensor>(
    inputs: Readonly<Record<string, OnnxValue | undefined>>,
    options?: RunOptions,
  ): Record<string, Output> {
    return this.#run('run', inputs, checkRunOptions('run', options).outputs) as Record<string, Output>;
  }

  /** The same as {@link run}, but it waits for the values that it needs back from the GPU. No `tidy` frees its results. */
  async runAsync<Output extends OnnxValue = Tensor>(
    inputs: Readonly<Record<string, OnnxValue | undefined>>,
    options?: RunOptions,
  ): Promise<Record<string, Output>> {
    const op = 'runAsync';
    const { outputs, signal } = checkRunOptions(op, options);
    const frame = this.#frameFor(op);
    let copy: Tensor | undefined;
    try {
      const running = this.#start(frame, inputs, outputs, this.device === 'gpu');
      for (;;) {
        const { done, value } = this.#resume(op, frame, () => running.next(copy as Tensor));
        copy?.dispose();
        if (done) {
          for (const x of Object.values(value).flat()) if (x) outliveTidy(x);
          return value as Record<string, Output>;
        }
        copy = await value
          .cpu()
          .catch((error: unknown) => this.#resume(op, frame, () => running.throw(error) as never));
        signal?.throwIfAborted();
      }
    } finally {
      copy?.dispose();
      frame.dispose();
    }
  }

  /** Runs the model once, and gives the time of each kind of step, the longest first. Only for the CPU. */
  profile(inputs: Readonly<Record<string, OnnxValue | undefined>>): ProfileEntry[] {
    if (this.device === 'gpu')
      fail('DEVICE', 'profile', 'the GPU does its work later, so a step has no time of its own');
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

  #living(op: string): Compiled {
    return this.#compiled ?? fail('DISPOSED', op, 'the model was disposed');
  }

  #frameFor(op: string, timings?: Timings): Frame {
    return new Frame(this.#living(op).slotCount, this.#caches, timings);
  }

  #run(op: string, given: unknown, names: unknown, timings?: Timings): Outputs {
    const frame = this.#frameFor(op, timings);
    const running = this.#start(frame, given, names);
    try {
      return this.#resume(op, frame, () => {
        const { done, value } = running.next();
        if (done) return value;
        return running.throw(new TensorError('DEVICE', 'needs a value back from the GPU; use runAsync()')) as never;
      });
    } finally {
      frame.dispose();
    }
  }

  /** No scope may stay open while a run waits, so each stretch of it has its own. */
  #resume<T>(op: string, frame: Frame, proceed: () => T): T {
    this.#living(op);
    try {
      return tidy(() => {
        frame.resume();
        return onDevice(op, this.device, proceed);
      });
    } catch (error) {
      throw error instanceof TensorError ? located(op, error) : error;
    }
  }

  *#start(frame: Frame, given: unknown, names: unknown, mayWait = false): Running<Outputs> {
    const { program: whole } = this.#compiled as Compiled;
    let inputs = this.#check(given);
    if (mayWait) {
      // The caller may dispose its inputs while the run waits.
      inputs = inputs.map((value) => mapTensors(value, (x) => this.#caches.alias(x)));
      frame.holdTemporaries();
    }
    const places = names === undefined ? undefined : this.#placesOf(names);
    const infos = places?.map((place) => this.outputs[place] as ValueInfo) ?? this.outputs;
    const values = yield* frame.call(places ? this.#programFor(whole, places) : whole, inputs);
    const seen = new Set(mayWait ? inputs.flatMap(tensorsIn) : undefined);
    const entries = infos.map(({ name, dtype }, index) => {
      const handOut = (item: Value): Tensor => {
        const x = toTensor(item);
        // Layers of 16-bit weights give float32.
        const result = dtype && isFloat(dtype) && isFloat(x.dtype) ? cast(x, dtype) : x;
        const isMade = result !== item || (frame.owns(x) && !seen.has(x));
        seen.add(x);
        return this.#caches.handOut(result, isMade);
      };
      const value = values[index] ?? null;
      return [name, value instanceof Sequence ? value.items.map(handOut) : value && handOut(value)] as const;
    });
    return Object.fromEntries(entries);
  }

  #check(given: unknown): Value[] {
    if (!isOrdinaryObject(given))
      reject('ARGUMENT', `needs an object of tensors by name (${listDeclared(this.inputs)}), got ${describe(given)}`);
    const record = given as Record<string, unknown>;
    for (const name of Object.keys(record)) {
      if (this.#inputNames.has(name) || record[name] === undefined) continue;
      if (this.#compiled?.fixedInputs.has(name))
        reject('UNSUPPORTED', `input ${quote(name)} has an initialiser, which cannot be overridden`);
      reject('ARGUMENT', `the model has no input ${quote(name)}; its inputs are ${listDeclared(this.inputs)}`);
    }
    return this.inputs.map((info) => {
      const value = checkInput(info, Object.hasOwn(record, info.name) ? record[info.name] : undefined);
      if (gpuService && this.device === 'cpu' && tensorsIn(value).some(({ device }) => device === 'gpu'))
        reject('DEVICE', `input ${quote(info.name)} is on the GPU, but the model was loaded for the CPU`);
      return value;
    });
  }

  #placesOf(names: unknown): number[] {
    if (!isList(names)) reject('ARGUMENT', `outputs must be an array of names, got ${describe(names)}`);
    return Array.from(new Set(names), (wanted) => {
      const place = this.outputs.findIndex(({ name }) => name === wanted);
      if (place < 0)
        reject(
          'ARGUMENT',
          `the model has no output ${describe(wanted)}; its outputs are ${listDeclared(this.outputs)}`,
        );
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
