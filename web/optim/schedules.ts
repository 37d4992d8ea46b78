// Schedules are data, and not functions, so that an optimiser's state can hold them.
import { describe, fail } from '../errors.js';
import { checkChoice, checkCount, checkOptions, checkRange, isList, isPlainObject } from '../options.js';

/** One stretch of a {@link Schedule}. */
export interface SchedulePhase {
  readonly kind: 'warmup' | 'cosine' | 'step';
  /** How long it lasts; for `'step'`, how long each rate does. */
  readonly steps: number;
  /** Its `startFactor`, `endFactor` or `gamma`. */
  readonly factor: number;
}

/** What multiplies the learning rates at each step: one phase, or several in turn. The last one's end value stays. */
export type Schedule = SchedulePhase | readonly SchedulePhase[];

/** A state holds a kind as its place here, so add only at the end. */
const KINDS = ['warmup', 'cosine', 'step'] as const;
const FACTOR_NAMES = { warmup: 'startFactor', cosine: 'endFactor', step: 'gamma' };

function phaseOf(op: string, kind: SchedulePhase['kind'], steps: number, factor: number): SchedulePhase {
  checkChoice(op, "a phase's kind", kind, KINDS);
  checkCount(op, 'steps', steps, kind === 'warmup' ? 0 : 1);
  return Object.freeze({ kind, steps, factor: checkRange(op, FACTOR_NAMES[kind], factor, 1) });
}

/** Rises in a line from `startFactor`, by default 0, to 1 over so many steps. It is PyTorch's `LinearLR`. */
export function warmupSchedule(steps: number, options?: { startFactor?: number }): SchedulePhase {
  const { startFactor = 0 } = checkOptions('warmupSchedule', options, ['startFactor']);
  return phaseOf('warmupSchedule', 'warmup', steps, startFactor);
}

/** Falls along half a cosine from 1 to `endFactor`, by default 0, over so many steps, as `CosineAnnealingLR` does. */
export function cosineSchedule(steps: number, options?: { endFactor?: number }): SchedulePhase {
  const { endFactor = 0 } = checkOptions('cosineSchedule', options, ['endFactor']);
  return phaseOf('cosineSchedule', 'cosine', steps, endFactor);
}

/** Multiplies by `gamma`, by default 0.1, each time that so many steps have passed. It is PyTorch's `StepLR`. */
export function stepSchedule(steps: number, options?: { gamma?: number }): SchedulePhase {
  const { gamma = 0.1 } = checkOptions('stepSchedule', options, ['gamma']);
  return phaseOf('stepSchedule', 'step', steps, gamma);
}

/** @internal A checked copy, as a list. */
export function phasesOf(op: string, schedule: Schedule): readonly SchedulePhase[] {
  const phases = Array.from<unknown, SchedulePhase>(isList(schedule) ? schedule : [schedule], (phase) => {
    if (!isPlainObject(phase)) {
      const makers = 'warmupSchedule(), cosineSchedule() or stepSchedule()';
      fail('ARGUMENT', op, `a schedule comes from ${makers}, got ${describe(phase)}`);
    }
    const { kind, steps, factor } = phase as unknown as SchedulePhase;
    return phaseOf(op, kind, steps, factor);
  });
  if (phases.slice(0, -1).some(({ kind }) => kind === 'step')) {
    fail('ARGUMENT', op, 'a stepSchedule() never ends, so it must come last');
  }
  return Object.freeze(phases);
}

/** @internal What multiplies the rates once `count` steps have been taken. */
export function factorAt(phases: readonly SchedulePhase[], count: number): number {
  let left = count;
  for (const [index, { kind, steps, factor }] of phases.entries()) {
    if (kind === 'step') return factor ** Math.floor(left / steps);
    if (left < steps) {
      const height = kind === 'warmup' ? left / steps : (1 + Math.cos((Math.PI * left) / steps)) / 2;
      return factor + (1 - factor) * height;
    }
    if (kind === 'cosine' && index === phases.length - 1) return factor;
    left -= steps;
  }
  return 1;
}

/** @internal The numbers that a state holds for each phase. */
export const PHASE_SIZE = 3;

/** @internal */
export const encodePhases = (phases: readonly SchedulePhase[]): number[][] =>
  phases.map(({ kind, steps, factor }) => [KINDS.indexOf(kind), steps, factor]);

/** @internal */
export const decodePhases = (op: string, rows: number[][]): readonly SchedulePhase[] =>
  phasesOf(
    op,
    rows.map(([code = -1, steps, factor]) => ({ kind: KINDS[code] ?? code, steps, factor }) as SchedulePhase),
  );
