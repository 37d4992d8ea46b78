import { fail } from '../errors.js';
import { checkFlag, checkRange } from '../options.js';
import { callAs } from '../runtime/call.js';
import type { Method, Settings, Slot } from './groups.js';
import { Optimizer, type ScheduleOptions } from './optimizer.js';
import type { ParameterGroup, ParameterSet } from './parameters.js';

/** The options of {@link SGD}, which each group can replace. */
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

function settingsOf({ lr = 0.001, momentum = 0, weightDecay = 0, nesterov = false }: SGDOptions): SGDSettings {
  return { lr, momentum, weightDecay, nesterov: Number(checkFlag('SGD', 'nesterov', nesterov)) };
}

const METHOD: Method = { name: 'SGD', options: ['lr', 'momentum', 'weightDecay', 'nesterov'], settingsOf, plan };

/** Stochastic gradient descent. */
export class SGD extends Optimizer {
  constructor(parameters: ParameterSet | Iterable<ParameterGroup<SGDOptions>>, options?: SGDOptions & ScheduleOptions) {
    super(METHOD, parameters, options);
  }

  /** @internal */
  protected update({ parameter, moments }: Slot, { lr, momentum, weightDecay, nesterov }: SGDSettings): boolean {
    return callAs('step', 'sgdStep', parameter, moments[0], lr, momentum, weightDecay, nesterov !== 0);
  }
}
