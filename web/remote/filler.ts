import { dtypeCode, type DType } from '../dtype.js';
import { fail } from '../errors.js';
import { BATCH } from '../functions/from-values.js';
import { callAs } from '../runtime/call.js';
import type { Element } from '../runtime/op-values.js';
import { countOf, showShape } from '../shapes.js';
import type { Tensor } from '../tensor/tensor.js';

/** A tensor that a message announces. `label` starts the message of an error. */
export interface Announced {
  readonly label: string;
  readonly dtype: DType;
  readonly shape: readonly number[];
}

export const emptyFor = ({ label, dtype, shape }: Announced): Tensor =>
  callAs(label, 'emptyOnHost', shape, dtypeCode(label, dtype));

/**
 * @internal Makes a tensor of the elements that `produce` hands over one by one, which are never all in JavaScript at once. There
 * are at most `most`, so a shape that claims more costs no memory. Call it in a `tidy`.
 */
export function fillWith(announced: Announced, most: number, produce: (add: (value: Element) => void) => void): Tensor {
  const { label, shape } = announced;
  const size = countOf(shape);
  const target = size <= most ? emptyFor(announced) : undefined;
  let batch: Element[] = [];
  let count = 0;
  const flush = (): void => {
    if (target && count <= size) callAs(label, 'storeValues', target, count - batch.length, batch);
    batch = [];
  };
  produce((value) => {
    ++count;
    if (batch.push(value) === BATCH) flush();
  });
  if (!target || count !== size)
    fail('FORMAT', label, `the shape ${showShape(shape)} needs ${String(size)} elements, got ${String(count)}`);
  flush();
  return target;
}
