// An optimiser's state, as tensors by name.
import { isFloat } from '../dtype.js';
import { describe, fail, quote } from '../errors.js';
import { tensor } from '../functions/from-values.js';
import { checkRange } from '../options.js';
import { addressOf } from '../runtime/handle.js';
import { sameShape, showShape } from '../shapes.js';
import { withRecording } from '../tensor/pass.js';
import { Tensor } from '../tensor/tensor.js';
import { newSlot, type Group, type Method, type Settings } from './groups.js';
import { decodePhases, encodePhases, PHASE_SIZE, type SchedulePhase } from './schedules.js';

/** @internal */
export interface State {
  readonly groups: readonly Group[];
  phases: readonly SchedulePhase[];
  stepCount: number;
}

const PREFIX = 'optimizer.';
const SCHEDULE = `${PREFIX}schedule`;
const STEP_COUNT = `${PREFIX}stepCount`;

/** No option is named like a moment or `steps`, so no parameter's name can make two entries collide. */
function entriesOf({ groups, phases, stepCount }: State): Map<string, Tensor | number | number[][]> {
  const entries = new Map<string, Tensor | number | number[][]>([[STEP_COUNT, stepCount]]);
  if (phases.length > 0) entries.set(SCHEDULE, encodePhases(phases));
  for (const { prefix, settings, momentNames, slots } of groups) {
    for (const [name, value] of Object.entries(settings)) entries.set(PREFIX + prefix + name, value);
    for (const { names, moments, steps } of slots) {
      entries.set(`${PREFIX}${names[0]}.steps`, steps);
      moments.forEach((moment, index) => entries.set(`${PREFIX}${names[0]}.${momentNames[index] ?? ''}`, moment));
    }
  }
  return entries;
}

/** @internal New tensors. */
export const writeState = (state: State): [string, Tensor][] =>
  Array.from(entriesOf(state), ([name, value]) => [
    name,
    value instanceof Tensor ? value.clone() : tensor(value, { dtype: 'float64' }),
  ]);

/**
 * @internal The state that is to follow `current`. It takes over the moments that it can, and writes to them only once
 * nothing can fail.
 */
export function readState(op: string, method: Method, current: State, given: Readonly<Record<string, Tensor>>): State {
  const entryAt = (name: string, shape: readonly number[]): Tensor => checkEntry(op, name, given[name], shape);
  const refuseGpu = (name: string): never =>
    fail('DEVICE', op, `${quote(name)} is on the GPU; load the state on the CPU, which suits parameters on either`);
  const numberAt = (name: string): number => {
    const entry = entryAt(name, []);
    return entry.device === 'gpu' ? refuseGpu(name) : checkRange(op, quote(name), entry.item());
  };
  const groups = current.groups.map((group): Group => {
    const settings = Object.fromEntries(
      Object.entries(group.settings).map(([name, own]) => {
        const key = PREFIX + group.prefix + name;
        return [name, key in given ? numberAt(key) : own];
      }),
    ) as Settings;
    const momentNames = method.plan(op, settings);
    const fits = momentNames.length === group.momentNames.length;
    const slots = group.slots.map((slot) => (fits ? { ...slot } : newSlot(slot.parameter, slot.names, momentNames)));
    return { prefix: group.prefix, settings, momentNames, slots };
  });
  const next = { groups, phases: current.phases, stepCount: 0 };
  const entries = entriesOf(next);
  const stranger = Object.keys(given).find(
    (name) => name.startsWith(PREFIX) && name !== SCHEDULE && !entries.has(name),
  );
  if (stranger !== undefined) fail('ARGUMENT', op, `this ${method.name} has no use for ${quote(stranger)}`);
  for (const { prefix, slots } of groups) {
    numberAt(`${PREFIX}${prefix}lr`);
    for (const slot of slots) {
      slot.steps = numberAt(`${PREFIX}${slot.names[0]}.steps`);
      next.stepCount = Math.max(next.stepCount, slot.steps);
    }
  }
  if (STEP_COUNT in given) next.stepCount = numberAt(STEP_COUNT);
  if (SCHEDULE in given) {
    const rows = given[SCHEDULE] instanceof Tensor ? (given[SCHEDULE].shape[0] ?? 0) : 0;
    next.phases = decodePhases(op, entryAt(SCHEDULE, [rows, PHASE_SIZE]).toArray() as number[][]);
  }
  const sourceFor = (own: Tensor, name: string): Tensor => {
    const source = entryAt(name, own.shape);
    if (source.device === own.device) return source;
    return own.device === 'gpu' ? source.detach().astype(own.dtype).gpu() : refuseGpu(name);
  };
  const copies = [...entries].flatMap(([name, own]) =>
    own instanceof Tensor ? [{ own, source: sourceFor(own, name) }] : [],
  );
  withRecording(op, false, () => {
    for (const { own, source } of copies) own.copyFrom(source);
  });
  return next;
}

function checkEntry(op: string, name: string, given: unknown, shape: readonly number[]): Tensor {
  if (!(given instanceof Tensor)) fail('ARGUMENT', op, `needs a tensor named ${quote(name)}, got ${describe(given)}`);
  return checkFloats(op, name, given as Tensor, shape);
}

/** @internal An error unless the tensor holds floats in this shape. */
export function checkFloats(op: string, name: string, given: Tensor, shape: readonly number[]): Tensor {
  addressOf(op, given);
  if (!sameShape(given.shape, shape))
    fail('SHAPE', op, `${quote(name)} must have shape ${showShape(shape)}, got ${showShape(given.shape)}`);
  if (!isFloat(given.dtype)) fail('DTYPE', op, `${quote(name)} is ${given.dtype}, not a float`);
  return given;
}
