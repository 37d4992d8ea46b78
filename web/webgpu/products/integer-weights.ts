// 8-bit weights that were quantised elsewhere. They are kept as int8, with each output's zero after them.
import { countOf } from '../../shapes.js';
import { eachKernel } from '../kernels/each.js';
import { allocateFor, memoryOf } from '../owners.js';
import type { Optional } from '../primitive.js';
import { broadcast, checkCount, denseView, type View } from '../views.js';
import type { Weight } from './blocks/layout.js';
import type { Factor } from './factors.js';
import { spreadOver } from './finish.js';
import { strided } from './strided.js';

const zerosShapeOf = ({ shape }: Weight): number[] => shape.map((size, axis) => (axis < 2 ? size : 1));

function partsOf(weight: Weight): { values: View; zeros: View } {
  const [memory, { shape }] = [memoryOf(weight.address), weight];
  return {
    values: denseView(memory, 'int8', shape),
    zeros: denseView(memory, 'int8', zerosShapeOf(weight), countOf(shape)),
  };
}

const shiftKernel = eachKernel((_, { lanes }) => `result.stored = ${lanes.given ? 'given' : '0'} - p.shift;`);

/** @internal Gives the bytes that it takes. */
export function makeIntegers(weight: Weight, values: View, zeros: Optional): number {
  const bytes = countOf(weight.shape) + countOf(zerosShapeOf(weight));
  checkCount(bytes);
  allocateFor(weight.address, bytes);
  const store = (stored: View, given: Optional): void => {
    shiftKernel(null, {
      shape: stored.shape,
      reads: { given },
      writes: { stored },
      ints: { shift: values.dtype === 'uint8' ? 128 : 0 },
    });
  };
  const parts = partsOf(weight);
  store(parts.values, values);
  store(parts.zeros, spreadOver(zeros, parts.zeros.shape));
  return bytes;
}

/** @internal With a matrix for each group, and a line for each output. */
export function integerFactor(weight: Weight): Factor {
  const { values, zeros } = partsOf(weight);
  return strided(values, [1, 1], 'i32', { zero: broadcast(zeros, values.shape) });
}
