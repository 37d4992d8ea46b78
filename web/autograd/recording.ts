// Control over what the tape records.
import { describe, fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { callAs } from '../runtime/call.js';
import { addressOf, isHandle, tidy } from '../runtime/handle.js';
import { recordUserRule, withRecording, type UserRule } from '../tensor/pass.js';
import type { Tensor } from '../tensor/tensor.js';
import { checkFunction, refuseAsync } from './checks.js';

/**
 * Runs `fn` without recording, and returns what it returns. Its results do not require gradients, and it may
 * write to tensors that do. It must not be async.
 */
export function noGrad<T>(fn: () => T): T {
  checkFunction('noGrad', 'the argument', fn);
  const result = withRecording('noGrad', false, fn);
  const promise = result as Partial<PromiseLike<unknown>> | null | undefined;
  return typeof promise?.then === 'function' ? refuseAsync('noGrad', 'the argument') : result;
}

/** An op with a gradient rule of its own. No gradient follows the ops of either function, and both are tidied. */
export interface CustomRule<Inputs extends Tensor[]> {
  /** Computes the result. Pass it as an argument any tensor that needs a gradient through it, or the pass is an error. */
  forward: (...inputs: Inputs) => Tensor;
  /**
   * Given the result's gradient, returns a gradient of each input's shape, with null for zero. For an op with one
   * input, it may return the gradient alone.
   */
  backward: (gradient: Tensor, inputs: Inputs, result: Tensor) => Tensor | null | readonly (Tensor | null)[];
}

/** Makes a function of tensors whose gradient is found by `rule.backward`. The tape saves its inputs and result. */
export function customGrad<Inputs extends Tensor[]>(rule: CustomRule<Inputs>): (...inputs: Inputs) => Tensor {
  const op = 'customGrad';
  const { forward, backward } = checkOptions(op, rule, ['forward', 'backward']) as CustomRule<Inputs>;
  checkFunction(op, 'forward', forward);
  checkFunction(op, 'backward', backward);
  return (...inputs) =>
    tidy(() => {
      for (const input of inputs) addressOf(op, input);
      // With its inputs cut from the tape, only a tensor that it closes over can make it record.
      const value = forward(...(inputs.map((input) => (input.requiresGrad ? input.detach() : input)) as Inputs));
      if (!isHandle(value)) fail('ARGUMENT', op, `forward must return a tensor, got ${describe(value)}`);
      const result = value.detach();
      recordUserRule(op, result, inputs, backward as UserRule);
      return value.requiresGrad ? callAs(op, 'refuseClosureGradient', result, value) : result;
    });
}
