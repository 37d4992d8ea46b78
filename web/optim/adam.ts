import { fail } from '../errors.js';
import { checkRange } from '../options.js';
import { callAs } from '../runtime/call.js';
import type { Tensor } from '../tensor/tensor.js';
import type { Method, Settings, Slot } from './groups.js';
import { Optimizer, type ScheduleOptions } from './optimizer.js';
import type { ParameterGroup, ParameterSet } from './parameters.js';

/** The options of {@link Adam} and {@link AdamW}, which each group can replace. */
export interface AdamOptions {
  /** The learning rate. The default is 0.001. */
  lr?: number;
  /** How slowly the running means of the gradient and of its square move. The default is `[0.9, 0.999]`. */
  betas?: readonly [number, number];
  /** Added to the divisor. The default is 1e-8. */
  eps?: number;
  /** The default is 0 for Adam, and 0.01 for AdamW. */
  weightDecay?: number;
}

type AdamSettings = Settings<'beta1' | 'beta2' | 'eps' | 'weightDecay' | 'decoupled'>;

const isBeta = (value: unknown): boolean => typeof value === 'number' && value >= 0 && value < 1;

const refuseBetas = (op: string): never =>
  fail('ARGUMENT', op, 'betas must be two numbers, each at least 0 and less than 1');

function plan(op: string, { beta1, beta2, eps, weightDecay }: Settings): string[] {
  if (!isBeta(beta1) || !isBeta(beta2)) refuseBetas(op);
  checkRange(op, 'eps', eps);
  checkRange(op, 'weightDecay', weightDecay);
  return ['mean', 'meanSquare'];
}

function methodOf(isDecoupled: boolean): Method {
  const name = isDecoupled ? 'AdamW' : 'Adam';
  const settingsOf = (options: AdamOptions): AdamSettings => {
    const { lr = 0.001, betas = [0.9, 0.999], eps = 1e-8, weightDecay = isDecoupled ? 0.01 : 0 } = options;
    const pair: unknown = betas;
    if (!Array.isArray(pair) || pair.length !== 2) refuseBetas(name);
    const [beta1, beta2] = betas;
    return { lr, beta1, beta2, eps, weightDecay, decoupled: Number(isDecoupled) };
  };
  return { name, options: ['lr', 'betas', 'eps', 'weightDecay'], settingsOf, plan };
}

/** Adam. Its weight decay adds to the gradient. */
export class Adam extends Optimizer {
  /** @internal */
  protected static readonly isDecoupled: boolean = false;

  constructor(
    parameters: ParameterSet | Iterable<ParameterGroup<AdamOptions>>,
    options?: AdamOptions & ScheduleOptions,
  ) {
    super(methodOf(new.target.isDecoupled), parameters, options);
  }

  /** @internal */
  protected update({ parameter, moments, steps }: Slot<readonly [Tensor, Tensor]>, settings: AdamSettings): boolean {
    const { lr, beta1, beta2, eps, weightDecay, decoupled } = settings;
    return callAs(
      'step',
      'adamStep',
      parameter,
      ...moments,
      steps + 1,
      lr,
      beta1,
      beta2,
      eps,
      weightDecay,
      decoupled !== 0,
    );
  }
}

/** Adam whose weight decay shrinks the parameters directly. */
export class AdamW extends Adam {
  /** @internal */
  protected static override readonly isDecoupled: boolean = true;
}
