// Sequences and optionals.
import { concat, stack } from '../../functions/join.js';
import { range } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, reject } from '../errors.js';
import type { Operators } from '../node.js';
import { HOST_TENSOR, kernel, MAYBE_NUMBER, NUMBER, optional, rest, SEQUENCE, TENSOR, VALUE } from '../parameters.js';
import { dim, Sequence, Sizes, toNumbers } from '../values.js';
import { splitInto } from './shaping.js';

/** From zero up to `last`. */
function placeIn({ length }: readonly Tensor[], position: number, last = length - 1): number {
  if (position < -length || position > last)
    reject('INDEX', `position ${String(position)} is out of range for a sequence of ${String(length)}`);
  return position < 0 ? position + length : position;
}

export const SEQUENCES: Operators = {
  SequenceEmpty(node) {
    node.dtype('dtype', 'float32');
    return kernel([], () => new Sequence([]));
  },
  SequenceConstruct: () => kernel([rest(TENSOR)], (items) => new Sequence([...items])),
  SequenceLength: () => kernel([SEQUENCE], ({ length }) => new Sizes([length], true)),
  SequenceAt: () => kernel([SEQUENCE, NUMBER], (items, position) => items[placeIn(items, position)] as Tensor),
  SequenceInsert: () =>
    kernel([SEQUENCE, TENSOR, MAYBE_NUMBER], (items, item, position = items.length) => {
      const place = placeIn(items, position, items.length);
      return new Sequence([...items.slice(0, place), item, ...items.slice(place)]);
    }),
  SequenceErase: () =>
    kernel([SEQUENCE, MAYBE_NUMBER], (items, position = -1) => {
      const place = placeIn(items, position);
      return new Sequence(items.filter((_, index) => index !== place));
    }),
  ConcatFromSequence(node) {
    const [axis, isNew] = [node.int('axis'), node.flag('new_axis')];
    return kernel([SEQUENCE], (items) => (isNew ? stack(items, axis) : concat(items, axis)));
  },
  SplitToSequence(node) {
    const [axis, keeps] = [node.int('axis', 0), node.flag('keepdims', true)];
    return kernel([TENSOR, optional(HOST_TENSOR)], (x, split) => {
      if (!split && !keeps) return new Sequence(x.unstack(axis));
      if (split?.shape.length) return new Sequence(splitInto(x, toNumbers(split), axis));
      const [size, share = 1] = [dim(x, axis), split && toNumbers(split)[0]];
      checkShape(share > 0, () => 'the parts must not be empty');
      const lengths = range(Math.ceil(size / share)).map((index) => Math.min(share, size - index * share));
      return new Sequence(splitInto(x, lengths, axis));
    });
  },
  Optional(node) {
    node.allow('type');
    return kernel([optional(VALUE)], (value) => value ?? null);
  },
  OptionalHasElement: () => kernel([optional(VALUE)], (value) => new Sizes([value ? 1 : 0], true, 'bool')),
  OptionalGetElement: () => kernel([VALUE], (value) => value ?? reject('ARGUMENT', 'the optional is empty')),
};
