import { checkRange } from '../autograd/checks.js';
import { fail } from '../errors.js';
import { checkOptions } from '../options.js';
import { call } from '../runtime/call.js';
import { namedLeaves, type ParameterSet } from './parameters.js';

/**
 * Scales the parameters' gradients in place, so that their norm, taken all together, is at most `maxNorm`. Returns
 * the norm that they had, which is not finite if any gradient is not. `normType` is 2 unless given, and may be Infinity.
 */
export function clipGradNorm(parameters: ParameterSet, maxNorm: number, options?: { normType?: number }): number {
  const op = 'clipGradNorm';
  const { normType = 2 } = checkOptions(op, options, ['normType']);
  if (checkRange(op, 'normType', normType, Infinity) === 0) fail('ARGUMENT', op, 'normType must be more than 0');
  return call(op, [...namedLeaves(op, parameters).keys()], checkRange(op, 'maxNorm', maxNorm, Infinity), normType);
}

/** Clips each element of the parameters' gradients, in place, to between `-limit` and `limit`. */
export function clipGradValue(parameters: ParameterSet, limit: number): void {
  const op = 'clipGradValue';
  call(op, [...namedLeaves(op, parameters).keys()], checkRange(op, 'limit', limit, Infinity));
}
