import { checkRange } from '../autograd/checks.js';
import { withRecording } from '../tensor/pass.js';
import { dtypeInfo } from '../dtype.js';
import { describe, fail, quote } from '../errors.js';
import { full, zeros } from '../functions/create.js';
import { isPlainObject } from '../options.js';
import { addressOf, DISPOSE, tidy } from '../runtime/handle.js';
import { Tensor } from '../tensor/tensor.js';
import { namedLeaves, type ParameterSet } from './parameters.js';

/** New tensors by name, ready for `save`. `using` disposes them all. */
export type OptimizerState = Record<string, Tensor> & Disposable;

/** @internal A parameter, and what the optimiser remembers about it. */
export interface Slot {
  readonly name: string;
  readonly parameter: Tensor;
  readonly moments: Tensor[];
  /** How many times it has been updated. */
  steps: number;
}

const PREFIX = 'optimizer.';

/** What every optimiser can do. It owns its state, which outlives a `tidy`, but not its parameters. */
export abstract class Optimizer {
  readonly #op: string;
  readonly #momentNames: readonly string[];
  #slots: Slot[] | undefined;
  #lr: number;

  /** @internal */
  protected constructor(op: string, parameters: ParameterSet, lr: number, momentNames: readonly string[]) {
    this.#op = op;
    this.#lr = checkRange(op, 'lr', lr);
    this.#momentNames = momentNames;
    this.#slots = tidy(() =>
      [...namedLeaves(op, parameters)].map(([parameter, name]) => {
        const { shape, dtype } = parameter;
        if (dtypeInfo(dtype).kind !== 'float') fail('GRAD', op, `parameter ${quote(name)} is ${dtype}, not a float`);
        if (parameter.isReadOnly) fail('READ_ONLY', op, `parameter ${quote(name)} is a read-only view`);
        const moments = momentNames.map(() => zeros(shape, { dtype: dtype === 'float64' ? dtype : 'float32' }));
        return { name, parameter, moments, steps: 0 };
      }),
    );
    for (const { moments } of this.#slots) for (const moment of moments) moment.keep();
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
    for (const slot of this.#liveSlots('step')) if (this.update(slot)) ++slot.steps;
  }

  /** Sets each parameter's `grad` to null. */
  zeroGrad(): void {
    for (const { parameter } of this.#liveSlots('zeroGrad')) parameter.grad = null;
  }

  /**
   * A copy of the learning rate, step counts and moments. Every name starts with `optimizer.`, so that they can share
   * a file with the weights.
   */
  stateDict(): OptimizerState {
    const entries = tidy(() =>
      [...this.#entries('stateDict')].map(([name, value]): [string, Tensor] => [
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
   * `optimizer.`. If anything does not fit, it throws and changes nothing.
   */
  loadStateDict(state: Readonly<Record<string, Tensor>>): void {
    const op = 'loadStateDict';
    if (!isPlainObject(state)) fail('ARGUMENT', op, `needs tensors by name, got ${describe(state)}`);
    const entries = this.#entries(op);
    const stranger = Object.keys(state).find((name) => name.startsWith(PREFIX) && !entries.has(name));
    if (stranger !== undefined) fail('ARGUMENT', op, `this ${this.#op} has no use for ${quote(stranger)}`);
    for (const [name, own] of entries) checkEntry(op, name, state[name], own);

    const numberAt = (name: string): number => state[PREFIX + name]?.item() as number;
    withRecording(op, false, () => {
      for (const [name, own] of entries) if (typeof own !== 'number') own.copyFrom(state[name] ?? own);
    });
    this.#lr = numberAt('lr');
    for (const slot of this.#liveSlots(op)) slot.steps = numberAt(`${slot.name}.steps`);
  }

  /** Frees the state. A second call does nothing. */
  dispose(): void {
    for (const { moments } of this.#slots ?? []) for (const moment of moments) moment.dispose();
    this.#slots = undefined;
  }

  /** Lets `using` dispose this. */
  declare [Symbol.dispose]: () => void;

  /** @internal Returns whether the parameter had a gradient. */
  protected abstract update(slot: Slot): boolean;

  /** Checks every parameter first, so that an error never leaves a step half done. */
  #liveSlots(op: string): Slot[] {
    const slots = this.#slots ?? fail('DISPOSED', op, `the ${this.#op} was disposed`);
    for (const { parameter } of slots) addressOf(op, parameter);
    return slots;
  }

  #entries(op: string): Map<string, Tensor | number> {
    const entries = new Map<string, Tensor | number>([[`${PREFIX}lr`, this.#lr]]);
    for (const { name, moments, steps } of this.#liveSlots(op)) {
      entries.set(`${PREFIX}${name}.steps`, steps);
      moments.forEach((moment, index) => entries.set(`${PREFIX}${name}.${this.#momentNames[index] ?? ''}`, moment));
    }
    return entries;
  }
}

function checkEntry(op: string, name: string, given: unknown, own: Tensor | number): void {
  if (!(given instanceof Tensor)) fail('ARGUMENT', op, `needs a tensor named ${quote(name)}, got ${describe(given)}`);
  const tensor = given as Tensor;
  addressOf(op, tensor);
  const [got, wanted] = [tensor.shape, typeof own === 'number' ? [] : own.shape].map((shape) => shape.join(', '));
  if (got !== wanted) fail('SHAPE', op, `${quote(name)} must have shape [${wanted ?? ''}], got [${got ?? ''}]`);
  if (dtypeInfo(tensor.dtype).kind !== 'float') fail('DTYPE', op, `${quote(name)} is ${tensor.dtype}, not a float`);
  if (typeof own === 'number') checkRange(op, quote(name), tensor.item());
}

Object.assign(Optimizer.prototype, {
  [DISPOSE](this: Optimizer): void {
    this.dispose();
  },
});
