// Drives a backward pass. C++ walks the tape, and returns here for each rule that a user wrote.
import { call, callAs } from '../runtime/call.js';
import { tidy } from '../runtime/handle.js';
import type { Tensor } from './tensor.js';
import type { Operand } from './types.js';

type Gradient = Tensor | null | undefined;

/** Gives a gradient, or null, for each input. */
export type UserRule = (gradient: Tensor, inputs: Tensor[], result: Tensor) => Gradient | Gradient[];

/** By the numbers that the tape gives out. It reuses those of freed nodes, which bounds this list. */
const userRules: UserRule[] = [];

/** Runs `fn` with recording switched on or off. */
export function withRecording<T>(op: string, isOn: boolean, fn: () => T): T {
  const wasOn = callAs(op, 'enableGrad', isOn);
  try {
    return fn();
  } finally {
    call('enableGrad', wasOn);
  }
}

/** Ties `result`, a tensor that nothing else has seen, to the inputs by a user's rule. */
export function recordUserRule(op: string, result: Tensor, inputs: readonly Tensor[], rule: UserRule): void {
  const number = callAs(op, 'recordUserRule', result, inputs);
  if (number >= 0) userRules[number] = rule;
}

function runUserRule(op: string, number: number): void {
  tidy(() => {
    const [gradient, result, ...inputs]: [Tensor, Tensor, ...Tensor[]] = callAs(op, 'pausedTensors');
    const gradients = withRecording(op, false, () => userRules[number]?.(gradient, inputs, result));
    callAs(op, 'resumePass', Array.isArray(gradients) ? gradients : gradients === undefined ? [] : [gradients]);
  });
}

export interface PassOptions {
  seed?: Operand | undefined;
  retainGraph?: boolean | undefined;
  /** Leaves whose gradients to return, in place of adding to every leaf's `grad`. */
  targets?: readonly Tensor[];
}

export interface PassResult {
  /** One for each target, or undefined for one that the result does not depend on. */
  gradients: (Tensor | undefined)[];
  /** Whether the result also depends on other tensors that require gradients. */
  reachesOthers: boolean;
}

export function runPass(op: string, result: Tensor, options: PassOptions): PassResult {
  const { seed, retainGraph = false, targets } = options;
  callAs(op, 'startPass', result, seed, retainGraph, targets !== undefined, targets ?? []);
  try {
    for (;;) {
      const number = callAs(op, 'advancePass');
      if (number < 0) return { reachesOthers: callAs(op, 'passReachesOthers'), gradients: callAs(op, 'finishPass') };
      runUserRule(op, number);
    }
  } finally {
    call('endPass');
  }
}
