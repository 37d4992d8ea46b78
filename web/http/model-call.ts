import { isPlainObject } from '../options.js';
import { isHandle, isTemporarySince, startEra } from '../runtime/handle.js';
import type { Tensor } from '../tensor/tensor.js';
import { blameClient, CALLER_CODES } from './serving.js';

/**
 * Runs a model for a client, and lends its result to `encode`. Then it frees the inputs, and the outputs that were made
 * during the call, except any that were kept.
 */
export async function callModel<Result, Reply>(
  inputs: readonly Tensor[],
  run: () => Result | Promise<Result>,
  encode: (result: Result) => Reply | Promise<Reply>,
): Promise<Reply> {
  const era = startEra();
  let result: Result | undefined;
  try {
    try {
      result = await run();
    } catch (error) {
      blameClient(error, CALLER_CODES);
    }
    return await encode(result);
  } finally {
    const returned: unknown[] = isPlainObject(result) || Array.isArray(result) ? Object.values(result) : [result];
    for (const input of inputs) if (isTemporarySince(0, input)) input.dispose();
    for (const each of returned.flat()) if (isHandle(each) && isTemporarySince(era, each)) each.dispose();
  }
}
