import { checkRange } from '../autograd/checks.js';
import { withRecording } from '../tensor/pass.js';
import { dtypeInfo } from '../dtype.js';
import { describe, fail, quote } from '../errors.js';
import { full, zeros } from '../functions/create.js';
import { makeOpaque } from '../opaque.js';
import { isPlainObject } from '../options.js';
import { addressOf, DISPOSE, tidy } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';
import { namedLeaves, type ParameterSet } from './parameters.js';

/** New tensors by name, ready for `save`. `using` disposes them all. */
export type OptimizerState = Record<string, Tensor> & Disposable;

/** @internal A parameter, and what the optimiser remembers about it. */
export interface Slot<Moments = readonly Tensor[]> {
  readonly name: string;
  readonly parameter: Tensor;
  readonly moments: Moments;
  /** How many times it has been updated. */
  steps: number;
}

/** @internal An optimiser's options, as its state holds them. A flag is 0 or 1. */
export type Settings<Name extends string = string> = Readonly<Record<Name, number>>;

/** @internal Refuses settings that make no sense, and names the moments that they need for each parameter. */
export type Planner = (op: string, settings: Settings) => readonly string[];

const PREFIX = 'optimizer.';

/** Slots with moments of zeros, which the caller keeps. */
function newSlots(parameters: Iterable<readonly [Tensor, string]>, momentNames: readonly string[]): Slot[] {
  return Array.from(parameters, ([parameter, name]) => {
    const dtype = parameter.dtype === 'float64' ? 'float64' : 'float32';
    return { name, parameter, moments: momentNames.map(() => zeros(parameter.shape, { dtype })), steps: 0 };
  });
}

function entriesOf(
  lr: number,
  settings: Settings,
  slots: Slot[],
  momentNames: readonly string[],
): Map<string, Tensor | number> {
  const entries = new Map<string, Tensor | number>();
  for (const [name, value] of Object.entries({ lr, ...settings })) entries.set(PREFIX + name, value);
  for (const { name, moments, steps } of slots) {
    entries.set(`${PREFIX}${name}.steps`, steps);
    moments.forEach((moment, index) => entries.set(`${PREFIX}${name}.${momentNames[index] ?? ''}`, moment));
  }
  return entries;
}

/** What every optimiser can do. It owns its state, which outlives a `tidy`, but not its parameters. */
export abstract class Optimizer {
  readonly #op: string;
  readonly #plan: Planner;
  #settings: Settings;
  #slots: Slot[] | undefined;
  #lr: number;

  /** @internal */
  protected constructor(op: string, parameters: ParameterSet, lr: number, settings: Settings, plan: Planner) {
    this.#op = op;
    this.#lr = checkRange(op, 'lr', lr);
    this.#settings = settings;
    this.#plan = plan;
    const momentNames = plan(op, settings);
    const leaves = namedLeaves(op, parameters);
    for (const [{ dtype, isReadOnly }, name] of leaves) {
      if (dtypeInfo(dtype).kind !== 'float') fail('GRAD', op, `parameter ${quote(name)} is ${dtype}, not a float`);
      if (isReadOnly) fail('READ_ONLY', op, `parameter ${quote(name)} is a read-only view`);
    }
    this.#keep(tidy(() => newSlots(leaves, momentNames)));
    makeOpaque(this, 'save its stateDict()');
  }

  /** @internal With a tag, Vue does not wrap this in a proxy, which would have no private fields. */
  get [Symbol.toStringTag](): string {
    return this.#op;
  }

  /** The learning rate. Assign to it between steps to follow a schedule. */
  get lr(): number {
    return this.#lr;
  }

  /** Takes effect at the next step. */
  set lr(value: number) {
    this.#lr = checkRange(this.#op, 'lr', value);
  }

  /** Updates, in place, each parameter that has a `grad`. */
  step(): void {
    for (const slot of this.#liveSlots('step')) if (this.update(slot, this.#settings)) ++slot.steps;
  }

  /** Sets each parameter's `grad` to null. */
  zeroGrad(): void {
    for (const { parameter } of this.#liveSlots('zeroGrad')) parameter.grad = null;
  }

  /**
   * A copy of the learning rate, the other options, the step counts and the moments. Every name starts with `optimizer.`,
   * so that they can share a file with the weights.
   */
  stateDict(): OptimizerState {
    const op = 'stateDict';
    const own = entriesOf(this.#lr, this.#settings, this.#liveSlots(op), this.#plan(op, this.#settings));
    const entries = tidy(() =>
      [...own].map(([name, value]): [string, Tensor] => [
        name,
        typeof value === 'number' ? full([], value, { dtype: 'float64' }) : value.clone(),
      ]),
    );
    const value = (): void => {
      for (const [, tensor] of entries) tensor.dispose();
    };
    return Object.defineProperty(Object.fromEntries(entries), DISPOSE, { value }) as OptimizerState;
  }

  /**
   * Copies in what {@link stateDict} gave for the same parameters, and ignores tensors whose names do not start with
   * `optimizer.`. The options that the state holds replace the constructor's. If anything does not fit, it throws and
   * changes nothing.
   */
  loadStateDict(state: Readonly<Record<string, Tensor>>): void {
    const op = 'loadStateDict';
    if (!isPlainObject(state)) fail('ARGUMENT', op, `needs tensors by name, got ${describe(state)}`);
    const current = this.#liveSlots(op);
    const numberAt = (name: string): number =>
      checkRange(op, quote(PREFIX + name), checkEntry(op, PREFIX + name, state[PREFIX + name], []).item());
    const settings = Object.fromEntries(
      Object.entries(this.#settings).map(([name, own]) => [name, PREFIX + name in state ? numberAt(name) : own]),
    );
    const momentNames = this.#plan(op, settings);
    tidy(() => {
      const fits = current.every(({ moments }) => moments.length === momentNames.length);
      const slots = fits
        ? current
        : newSlots(
            current.map(({ parameter, name }) => [parameter, name] as const),
            momentNames,
          );
      const entries = entriesOf(this.#lr, settings, slots, momentNames);
      const stranger = Object.keys(state).find((name) => name.startsWith(PREFIX) && !entries.has(name));
      if (stranger !== undefined) fail('ARGUMENT', op, `this ${this.#op} has no use for ${quote(stranger)}`);
      const lr = numberAt('lr');
      const steps = slots.map(({ name }) => numberAt(`${name}.steps`));
      const copies = [...entries].flatMap(([name, own]) =>
        typeof own === 'number' ? [] : [{ own, given: checkEntry(op, name, state[name], own.shape) }],
      );

      withRecording(op, false, () => {
        for (const { own, given } of copies) own.copyFrom(given);
      });
      slots.forEach((slot, index) => (slot.steps = steps[index] ?? 0));
      this.#lr = lr;
      this.#settings = settings;
      if (!fits) this.#keep(slots);
    });
  }

  /** Frees the state. A second call does nothing. */
  dispose(): void {
    this.#keep(undefined);
  }

  /** Lets `using` dispose this. */
  declare [Symbol.dispose]: () => void;

  /** @internal Returns whether the parameter had a gradient. */
  protected abstract update(slot: Slot, settings: Settings): boolean;

  /** Checks every parameter first, so that an error never leaves a step half done. */
  #liveSlots(op: string): Slot[] {
    const slots = this.#slots ?? fail('DISPOSED', op, `the ${this.#op} was disposed`);
    for (const { parameter } of slots) addressOf(op, parameter);
    return slots;
  }

  /** Takes over these slots, and frees those that it had. */
  #keep(slots: Slot[] | undefined): void {
    for (const { moments } of this.#slots ?? []) for (const moment of moments) moment.dispose();
    for (const { moments } of slots ?? []) for (const moment of moments) moment.keep();
    this.#slots = slots;
  }
}

function checkEntry(op: string, name: string, given: unknown, shape: readonly number[]): Tensor {
  if (!(given instanceof Tensor)) fail('ARGUMENT', op, `needs a tensor named ${quote(name)}, got ${describe(given)}`);
  const tensor = given as Tensor;
  addressOf(op, tensor);
  const [got, wanted] = [tensor.shape.join(', '), shape.join(', ')];
  if (got !== wanted) fail('SHAPE', op, `${quote(name)} must have shape [${wanted}], got [${got}]`);
  if (dtypeInfo(tensor.dtype).kind !== 'float') fail('DTYPE', op, `${quote(name)} is ${tensor.dtype}, not a float`);
  return tensor;
}

Object.assign(Optimizer.prototype, {
  [DISPOSE](this: Optimizer): void {
    this.dispose();
  },
});
