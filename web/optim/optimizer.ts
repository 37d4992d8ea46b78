import { describe, fail, quote } from '../errors.js';
import { makeOpaque } from '../opaque.js';
import { checkOptions, checkRange, isPlainObject } from '../options.js';
import { addressOf, DISPOSE, tidy } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { newGroups, type Group, type Method, type Settings, type Slot } from './groups.js';
import { findTensors, standIn, type Grouped, type ParameterGroup, type ParameterSet } from './parameters.js';
import { factorAt, phasesOf, type Schedule } from './schedules.js';
import { checkFloats, readState, writeState, type State } from './state.js';

/** New tensors by name, ready for `save`. `using` disposes them all. */
export type OptimizerState = Record<string, Tensor> & Disposable;

/** The option that every optimiser has, and that is the same for all its groups. */
export interface ScheduleOptions {
  /** Multiplies each group's learning rate, and moves on with each `step()`. */
  schedule?: Schedule;
}

/** The learning rate of a group of parameters. */
export interface GroupRate {
  /** The rate before the schedule scales it. An assignment takes effect at the next step. */
  lr: number;
  /** The rate that the next step will use. */
  readonly currentLr: number;
}

const momentsOf = ({ groups }: State): Tensor[] =>
  groups.flatMap(({ slots }) => slots.flatMap(({ moments }) => moments));

/** What every optimiser can do. It owns its state, which outlives a `tidy`, but not its parameters. */
export abstract class Optimizer {
  readonly #method: Method;
  readonly #rates: readonly GroupRate[];
  #state: State;
  #isDisposed = false;

  /** @internal */
  protected constructor(method: Method, parameters: Grouped, options: ScheduleOptions | undefined) {
    const defaults = checkOptions(method.name, options as Record<string, unknown>, [...method.options, 'schedule']);
    const { schedule = [] } = defaults as ScheduleOptions;
    const phases = phasesOf(method.name, schedule);
    this.#method = method;
    this.#state = { groups: tidy(() => newGroups(method, parameters, defaults)), phases, stepCount: 0 };
    for (const moment of momentsOf(this.#state)) moment.keep();
    this.#rates = Object.freeze(this.#state.groups.map((_, index) => this.#rateOf(index)));
    makeOpaque(this, 'save its stateDict()');
  }

  /** @internal With a tag, Vue does not wrap this in a proxy, which would have no private fields. */
  get [Symbol.toStringTag](): string {
    return this.#method.name;
  }

  /** The rates of each group, in order. Parameters that came in no groups are one. */
  get groups(): readonly GroupRate[] {
    return this.#rates;
  }

  /** The learning rate, or the first group's, before the schedule scales it. */
  get lr(): number {
    return (this.#rates[0] as GroupRate).lr;
  }

  /** Takes effect at the next step. Groups whose rates differ are set through {@link groups}. */
  set lr(value: number) {
    if (this.#rates.some(({ lr }) => lr !== this.lr)) {
      fail('ARGUMENT', this.#method.name, 'the groups have different rates; assign to the lr of each of its groups');
    }
    for (const rate of this.#rates) rate.lr = value;
  }

  /** The learning rate that the next step will use, or the first group's. */
  get currentLr(): number {
    return (this.#rates[0] as GroupRate).currentLr;
  }

  /** How many steps have been taken, which is the place in the schedule. */
  get stepCount(): number {
    return this.#state.stepCount;
  }

  /** The phases of the schedule, of which there may be none. */
  get schedule(): Schedule {
    return this.#state.phases;
  }

  /** Replaces the schedule. The new one goes on from {@link stepCount}. */
  set schedule(value: Schedule) {
    this.#state.phases = phasesOf(this.#method.name, value);
  }

  /**
   * Updates, in place, each parameter that has a `grad`. Given `gradients`, nested as the parameters are, it uses those
   * for every parameter, and leaves each `grad` alone.
   */
  step(gradients?: ParameterSet | Iterable<ParameterGroup>): void {
    const state = this.#liveState('step');
    const given = gradients === undefined ? undefined : matchGradients(state, gradients);
    const factor = factorAt(state.phases, state.stepCount);
    for (const { settings, slots } of state.groups) {
      const scaled = { ...settings, lr: settings.lr * factor };
      for (const slot of slots) {
        const parts = given?.get(slot);
        const isUpdated = parts
          ? tidy(() => this.update({ ...slot, parameter: standIn(slot.parameter, parts.reduce(add)) }, scaled))
          : this.update(slot, scaled);
        if (isUpdated) ++slot.steps;
      }
    }
    ++state.stepCount;
  }

  /** Sets each parameter's `grad` to null. */
  zeroGrad(): void {
    for (const { slots } of this.#liveState('zeroGrad').groups)
      for (const { parameter } of slots) parameter.grad = null;
  }

  /**
   * A copy of the learning rates, the other options, the schedule, the step counts and the moments. Every name starts
   * with `optimizer.`, so that they can share a file with the weights. The moments are on their parameters' device.
   */
  stateDict(): OptimizerState {
    const entries = tidy(() => writeState(this.#liveState('stateDict')));
    const value = (): void => {
      for (const [, tensor] of entries) tensor.dispose();
    };
    return Object.defineProperty(Object.fromEntries(entries), DISPOSE, { value }) as OptimizerState;
  }

  /**
   * Copies in what {@link stateDict} gave for the same parameters and groups, and ignores tensors whose names do not
   * start with `optimizer.`. The options and the schedule that the state holds replace the constructor's. If anything
   * does not fit, it throws and changes nothing. A state on the CPU also suits parameters on the GPU.
   */
  loadStateDict(state: Readonly<Record<string, Tensor>>): void {
    const op = 'loadStateDict';
    if (!isPlainObject(state)) fail('ARGUMENT', op, `needs tensors by name, got ${describe(state)}`);
    const current = this.#liveState(op);
    this.#state = tidy(() => readState(op, this.#method, current, state));
    const kept = new Set(momentsOf(this.#state).map((moment) => moment.keep()));
    for (const moment of momentsOf(current)) if (!kept.has(moment)) moment.dispose();
  }

  /** Frees the state. A second call does nothing. */
  dispose(): void {
    for (const moment of momentsOf(this.#state)) moment.dispose();
    this.#isDisposed = true;
  }

  /** Lets `using` dispose this. */
  declare [Symbol.dispose]: () => void;

  /** @internal */
  [DISPOSE](): void {
    this.dispose();
  }

  /** @internal Returns whether the parameter had a gradient. */
  protected abstract update(slot: Slot, settings: Settings): boolean;

  /** Checks every parameter first, so that an error never leaves a step half done. */
  #liveState(op: string): State {
    if (this.#isDisposed) fail('DISPOSED', op, `the ${this.#method.name} was disposed`);
    for (const { slots } of this.#state.groups) for (const { parameter } of slots) addressOf(op, parameter);
    return this.#state;
  }

  #rateOf(index: number): GroupRate {
    const op = this.#method.name;
    const state = (): State => this.#state;
    const group = (): Group => state().groups[index] as Group;
    return Object.freeze({
      get lr() {
        return group().settings.lr;
      },
      set lr(value) {
        group().settings = { ...group().settings, lr: checkRange(op, 'lr', value) };
      },
      get currentLr() {
        return group().settings.lr * factorAt(state().phases, state().stepCount);
      },
    });
  }
}

const add = (sum: Tensor, part: Tensor): Tensor => sum.add(part);

/** For each parameter, the gradient under each of its names: `grad` gives a tied weight's in parts. */
function matchGradients({ groups }: State, gradients: Grouped): Map<Slot, Tensor[]> {
  const op = 'step';
  const left = findTensors(op, 'the argument', gradients);
  const take = (name: string, shape: readonly number[]): Tensor => {
    const gradient = left.get(name);
    if (!gradient) fail('ARGUMENT', op, `the gradients must be nested as the parameters are, but lack ${quote(name)}`);
    left.delete(name);
    return checkFloats(op, name, gradient, shape);
  };
  const slots = groups.flatMap((group) => group.slots);
  const matched = new Map(slots.map((slot) => [slot, slot.names.map((name) => take(name, slot.parameter.shape))]));
  for (const name of left.keys()) fail('ARGUMENT', op, `there is no parameter for the gradient ${quote(name)}`);
  return matched;
}
