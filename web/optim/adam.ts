import { checkRange } from '../autograd/checks.js';
import { fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { callAs } from '../runtime/call.js';
import { Optimizer, type Slot } from './optimizer.js';
import type { ParameterSet } from './parameters.js';

/** The options of {@link Adam} and {@link AdamW}. */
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

const isBeta = (value: unknown): boolean => typeof value === 'number' && value >= 0 && value < 1;

/** Adam. Its weight decay adds to the gradient. */
export class Adam extends Optimizer {
  /** @internal */
  protected static readonly isDecoupled: boolean = false;

  readonly #settings: readonly unknown[];

  constructor(parameters: ParameterSet, options?: AdamOptions) {
    const { isDecoupled } = new.target;
    const op = isDecoupled ? 'AdamW' : 'Adam';
    const checked = checkOptions(op, options, ['lr', 'betas', 'eps', 'weightDecay']);
    const { lr = 0.001, betas = [0.9, 0.999], eps = 1e-8, weightDecay = isDecoupled ? 0.01 : 0 } = checked;
    const pair: unknown[] = Array.isArray(betas) ? betas : [];
    if (pair.length !== 2 || !pair.every(isBeta)) {
      fail('ARGUMENT', op, 'betas must be two numbers, each at least 0 and less than 1');
    }
    const settings = [...pair, checkRange(op, 'eps', eps), checkRange(op, 'weightDecay', weightDecay), isDecoupled];
    super(op, parameters, lr, ['mean', 'meanSquare']);
    this.#settings = settings;
  }

  /** @internal */
  protected update({ parameter, moments, steps }: Slot): boolean {
    return callAs('step', 'adamStep', parameter, ...moments, steps + 1, this.lr, ...this.#settings);
  }
}

/** Adam whose weight decay shrinks the parameters directly. */
export class AdamW extends Adam {
  /** @internal */
  protected static override readonly isDecoupled: boolean = true;
}
