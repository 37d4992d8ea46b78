import { checkRange } from '../autograd/checks.js';
import { describe, fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { callAs } from '../runtime/call.js';
import { Optimizer, type Settings, type Slot } from './optimizer.js';
import type { ParameterSet } from './parameters.js';

/** The options of {@link SGD}. */
export interface SGDOptions {
  /** The learning rate. The default is 0.001. */
  lr?: number;
  /** The share of its velocity that a parameter keeps at each step. The default is 0. */
  momentum?: number;
  /** Adds this multiple of a parameter to its gradient. The default is 0. */
  weightDecay?: number;
  /** Looks one step of momentum ahead. */
  nesterov?: boolean;
}

type SGDSettings = Settings<'momentum' | 'weightDecay' | 'nesterov'>;

function plan(op: string, { momentum, weightDecay, nesterov }: Settings): string[] {
  checkRange(op, 'weightDecay', weightDecay);
  if (checkRange(op, 'momentum', momentum) > 0) return ['velocity'];
  return nesterov === 0 ? [] : fail('ARGUMENT', op, 'nesterov needs a momentum of more than 0');
}

/** Stochastic gradient descent. */
export class SGD extends Optimizer {
  constructor(parameters: ParameterSet, options?: SGDOptions) {
    const op = 'SGD';
    const checked = checkOptions(op, options, ['lr', 'momentum', 'weightDecay', 'nesterov']);
    const { lr = 0.001, momentum = 0, weightDecay = 0, nesterov = false } = checked;
    if (typeof nesterov !== 'boolean') fail('ARGUMENT', op, `nesterov must be a boolean, got ${describe(nesterov)}`);
    super(op, parameters, lr, { momentum, weightDecay, nesterov: Number(nesterov) }, plan);
  }

  /** @internal */
  protected update({ parameter, moments }: Slot, { momentum, weightDecay, nesterov }: SGDSettings): boolean {
    return callAs('step', 'sgdStep', parameter, moments[0], this.lr, momentum, weightDecay, nesterov !== 0);
  }
}
