import { TensorError } from '../errors.js';
import { call } from '../runtime/call.js';
import { Tensor } from '../tensor/tensor.js';
import { Frame } from './frame.js';
import type { Node } from './node.js';
import { shortcutFor } from './operators/sizes.js';
import { isTensorLike, parameterAt } from './parameters.js';
import type { Sizes } from './values.js';

/** The most that a conversion widens by. */
const WIDENING = 8;

const bytesOf = (values: readonly unknown[]): number =>
  values.reduce((sum: number, value) => sum + (value instanceof Tensor ? value.byteLength : 0), 0);

/**
 * The outputs of a node whose inputs are constant, unless they outgrow those by more than the allowance. A node that
 * fails is left to fail when it is run, since its branch may never be taken.
 */
export function fold(node: Node, allowance: { bytes: number }): (Tensor | Sizes | undefined)[] | undefined {
  const sizes = shortcutFor(node, () => -1)?.([]);
  if (sizes) return [sizes];
  const { parameters, run } = node.kernel;
  const values = node.inputs.map((edge) => edge?.constant?.value);
  // WASM memory never shrinks, so a huge result must fail before it is made.
  call('limitAllocations', 2 ** 16 + allowance.bytes + WIDENING * bytesOf(values));
  try {
    const given = values.map((value, index) => value && parameterAt(node.kernel, index)?.convert(value, false));
    const args = parameters.map(({ isRest }, index) => (isRest ? given.slice(index) : given[index]));
    const all = [run(...([...args, new Frame(0)] as never[]))].flat();
    const results = node.outputs.map((_, index) => (node.wants(index) ? (all[index] ?? null) : undefined));
    if (!results.every((result) => result === undefined || isTensorLike(result))) return undefined;
    // A model that widens its stored weights would otherwise do so in every run.
    const growth = node.op === 'Cast' ? 0 : Math.max(bytesOf(results) - bytesOf(values), 0);
    if (growth > allowance.bytes) return undefined;
    allowance.bytes -= growth;
    return results;
  } catch (error) {
    if (error instanceof TensorError && error.code !== 'INTERNAL') return undefined;
    throw error;
  } finally {
    call('limitAllocations', Infinity);
  }
}
