import { checkRange } from '../autograd/checks.js';
import { describe, fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { callAs } from '../runtime/call.js';
import { Optimizer, type Slot } from './optimizer.js';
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

/** Stochastic gradient descent. */
export class SGD extends Optimizer {
  readonly #settings: readonly unknown[];

  constructor(parameters: ParameterSet, options?: SGDOptions) {
    const op = 'SGD';
    const checked = checkOptions(op, options, ['lr', 'momentum', 'weightDecay', 'nesterov']);
    const { lr = 0.001, momentum = 0, weightDecay = 0, nesterov = false } = checked;
    const settings = [checkRange(op, 'momentum', momentum), checkRange(op, 'weightDecay', weightDecay), nesterov];
    if (typeof nesterov !== 'boolean') fail('ARGUMENT', op, `nesterov must be a boolean, got ${describe(nesterov)}`);
    if (nesterov && momentum === 0) fail('ARGUMENT', op, 'nesterov needs a momentum of more than 0');
    super(op, parameters, lr, momentum === 0 ? [] : ['velocity']);
    this.#settings = settings;
  }

  /** @internal */
  protected update({ parameter, moments }: Slot): boolean {
    return callAs('step', 'sgdStep', parameter, moments[0], this.lr, ...this.#settings);
  }
}
