// A sparse tensor's message, which gives a dense tensor.
import { zeros } from '../../functions/create.js';
import { tidy } from '../../runtime/handle.js';
import { countOf } from '../../shapes.js';
import { elementsOf } from '../../tensor/elements.js';
import type { Tensor } from '../../tensor/tensor.js';
import { titleOf } from '../entries.js';
import { DTYPE_OF, type StoredTensor } from './model.js';
import type { Layout, Parser } from './parser.js';
import { checkSizes, tensorMessage, type Destination } from './tensor-message.js';
import { damaged, type Message } from './wire.js';

const SPARSE = { values: 1, indices: 2, size: 3 } as const;

/** Each value has a row of `indices`: its place among all the elements, or its place on each axis. */
function densify(layout: Layout, values: Tensor, indices: Tensor): Tensor {
  const { dtype, shape } = layout;
  const refuse = (): never => damaged(`the indices of sparse ${titleOf(layout)} do not fit it`);
  const sizes = indices.shape.length === 1 ? [countOf(shape)] : shape;
  const isWhole = indices.dtype.startsWith('int') && indices.size === values.size * sizes.length;
  if (!isWhole) refuse();
  return tidy(() => {
    const given = elementsOf(indices);
    const places = zeros([values.size], { dtype: 'uint32' });
    const flat = elementsOf(places);
    for (let row = 0, next = 0; row < flat.length; ++row) {
      flat[row] = sizes.reduce((place, size) => {
        const index = Number(given[next++]);
        return index >= 0 && index < size ? place * size + index : refuse();
      }, 0);
    }
    return zeros([countOf(shape)], { dtype })
      .put(places, values.flatten())
      .reshape(shape);
  });
}

export function sparseMessage<Held>(parser: Parser<Held>, destination: Destination<Held>): Message {
  const sizes: (number | bigint)[] = [];
  const described: (StoredTensor<Held> | undefined)[] = [];
  const parts: (Tensor | undefined)[] = [];
  /** Set at the end of the message. External parts come after that. */
  let finish: (() => void) | undefined;
  return {
    take(field) {
      if (field === SPARSE.size) parser.wire.integers(sizes);
      if (field !== SPARSE.values && field !== SPARSE.indices) return undefined;
      if (described[field]) damaged('a sparse tensor has a part twice');
      return tensorMessage(parser, {
        describe: (stored) => (described[field] = stored),
        isWanted: () => destination.isWanted(undefined),
        receive(tensor) {
          parts[field] = tensor;
          finish?.();
        },
      });
    },
    end() {
      const { name, elementType, shape } = described[SPARSE.values] ?? damaged('a sparse tensor has no values');
      const stored = { name, elementType, shape: checkSizes(name, sizes), isSparse: true };
      const isEmpty = countOf(shape) === 0;
      if (!isEmpty && !DTYPE_OF[described[SPARSE.indices]?.elementType ?? 0])
        damaged(`sparse ${titleOf(stored)} has no indices`);
      destination.describe(stored);
      const dtype = DTYPE_OF[elementType];
      if (!dtype || !destination.isWanted(name)) return;
      const layout = { name, dtype, shape: stored.shape };
      parser.reserve(layout, true);
      finish = () => {
        const [values, indices] = [parts[SPARSE.values], parts[SPARSE.indices]];
        const dense = isEmpty ? zeros(layout.shape, { dtype }) : values && indices && densify(layout, values, indices);
        if (!dense) return;
        finish = undefined;
        for (const part of parts) parser.free(part);
        destination.receive(parser.own(dense), stored);
      };
      finish();
    },
  };
}
