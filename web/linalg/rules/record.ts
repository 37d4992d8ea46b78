// The kernels record nothing, so each function ties its results to the tape by a rule of this folder.
import { concat } from '../../functions/join.js';
import { runAs } from '../../tensor/composed.js';
import { recordUserRule } from '../../tensor/pass.js';
import type { Tensor } from '../../tensor/tensor.js';

type Gradients = Tensor | (Tensor | null)[];

/**
 * Gives `result`, a new tensor, the gradients that `rule` finds for the inputs. A rule closes over no tensor, which
 * could be freed or changed by then: the tape holds the inputs and `saved`, and passes them in that order.
 */
export function withRule<const Inputs extends Tensor[], const Saved extends Tensor[]>(
  op: string,
  result: Tensor,
  inputs: Inputs,
  saved: Saved,
  rule: (gradient: Tensor, ...held: [...Inputs, ...Saved]) => Gradients,
): Tensor {
  if (!inputs.some((input) => input.requiresGrad)) return result;
  const constants = saved.map((each) => each.detach());
  recordUserRule(op, result, [...inputs, ...constants], (gradient, held) => {
    const found: Gradients = runAs(op, () => rule(gradient, ...(held as [...Inputs, ...Saved])));
    return [...[found].flat(), ...constants.map(() => null)];
  });
  return result;
}

/** The same for two results of one input, where only the sum of their gradients has a meaning. Returns their views. */
export function withJointRule<const Saved extends Tensor[]>(
  op: string,
  results: [Tensor, Tensor],
  input: Tensor,
  saved: Saved,
  rule: (gradients: [Tensor, Tensor], ...held: Saved) => Tensor,
): [Tensor, Tensor] {
  if (!input.requiresGrad) return results;
  const [{ shape: first, size }, { shape: second }] = results;
  const unpack = (both: Tensor): [Tensor, Tensor] => [
    both.slice([0, size]).reshape(first),
    both.slice([size]).reshape(second),
  ];
  return unpack(
    withRule(op, concat(results, null), [input], saved, (gradient, _, ...held) => rule(unpack(gradient), ...held)),
  );
}
