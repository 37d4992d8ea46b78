// What an optimiser keeps for each group of parameters.
import { isFloat } from '../dtype.js';
import { fail, quote } from '../errors.js';
import { zerosLike } from '../functions/create.js';
import { checkOptions, checkRange } from '../options.js';
import type { Tensor } from '../tensor/tensor.js';
import { findGroups, leavesOf, type Grouped } from './parameters.js';

/** @internal An optimiser's options, as its state holds them. A flag is 0 or 1. */
export type Settings<Name extends string = string> = Readonly<Record<Name, number> & { lr: number }>;

/** @internal What sets one kind of optimiser apart, besides its update. */
export interface Method {
  readonly name: string;
  /** The options that a group can replace. */
  readonly options: readonly string[];
  /** Fills in the defaults. */
  settingsOf(options: object): Settings;
  /** Refuses settings that make no sense, and names the moments that they need for each parameter. */
  plan(op: string, settings: Settings): readonly string[];
}

/** @internal A parameter, and what the optimiser remembers about it. */
export interface Slot<Moments = readonly Tensor[]> {
  /** A tied parameter has several. The state uses the first. */
  readonly names: readonly [string, ...string[]];
  readonly parameter: Tensor;
  readonly moments: Moments;
  /** How many times it has been updated. */
  steps: number;
}

/** @internal */
export interface Group {
  readonly prefix: string;
  settings: Settings;
  readonly momentNames: readonly string[];
  readonly slots: readonly Slot[];
}

/** @internal A slot with moments of zeros, which the caller keeps. */
export function newSlot(parameter: Tensor, names: Slot['names'], momentNames: readonly string[]): Slot {
  const dtype = parameter.dtype === 'float64' ? 'float64' : 'float32';
  return { names, parameter, moments: momentNames.map(() => zerosLike(parameter, { dtype })), steps: 0 };
}

/** @internal */
export function newGroups(method: Method, parameters: Grouped, defaults: Readonly<Record<string, unknown>>): Group[] {
  const op = method.name;
  const seen = new Map<Tensor, string>();
  const groups = findGroups(op, 'the first argument', parameters).map(({ prefix, options, tensors }) => {
    const own = checkOptions(op, options as Record<string, unknown>, method.options);
    const merged = method.options.map((name) => [name, own[name] === undefined ? defaults[name] : own[name]] as const);
    const settings = method.settingsOf(Object.fromEntries(merged));
    checkRange(op, 'lr', settings.lr);
    const momentNames = method.plan(op, settings);
    const slots = Array.from(leavesOf(op, tensors), ([parameter, names]) => {
      const [{ dtype, isReadOnly }, name, other] = [parameter, quote(names[0]), seen.get(parameter)];
      if (!isFloat(dtype)) fail('GRAD', op, `parameter ${name} is ${dtype}, not a float`);
      if (isReadOnly) fail('READ_ONLY', op, `parameter ${name} is a read-only view`);
      if (other !== undefined) fail('ARGUMENT', op, `parameters ${other} and ${name} are one tensor, in two groups`);
      seen.set(parameter, name);
      return newSlot(parameter, names, momentNames);
    });
    return { prefix, settings, momentNames, slots };
  });
  if (seen.size === 0) fail('ARGUMENT', op, 'needs at least one parameter');
  return groups;
}
