// Small codes to and from words, with the least significant first.
import { tensor } from '../../functions/from-values.js';
import { range } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed, reject } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { kernel, NUMBER, TENSOR } from '../parameters.js';
import { dim, narrow } from '../values.js';
import { below } from './indexing.js';

const powers = (radix: number, count: number): Tensor =>
  tensor(
    range(count).map((place) => BigInt(radix) ** BigInt(place)),
    { dtype: 'int64' },
  );

/** Along the last axis, each number as `count` digits. */
const toDigits = (x: Tensor, radix: number, count: number): Tensor =>
  x
    .expandDims(-1)
    .floorDiv(powers(radix, count))
    .mod(radix)
    .reshape([...x.shape.slice(0, -1), dim(x, -1) * count]);

/** The other way, with zeros for the digits that the last number lacks. */
function fromDigits(x: Tensor, radix: number, count: number): Tensor {
  const numbers = Math.ceil(dim(x, -1) / count);
  const whole = x.pad(x.shape.map((size, axis) => [0, axis === x.ndim - 1 ? numbers * count - size : 0]));
  return whole
    .reshape([...x.shape.slice(0, -1), numbers, count])
    .mul(powers(radix, count))
    .sum(-1);
}

/** A group of `size` codes is one number of `bits` bits. */
function groupsOf(node: Node): { radix: number; size: number; bits: number; axis: number } {
  const [radix, size] = node.has('bits') ? [2 ** node.int('bits'), 1] : [node.int('radix'), node.int('group_size')];
  if (radix < 2 || radix > 256 || size < 1 || radix ** size >= 2 ** 63) malformed('the codes have no such size');
  return { radix, size, bits: (BigInt(radix) ** BigInt(size) - 1n).toString(2).length, axis: node.int('axis', -1) };
}

const wordBits = (dtype: string): number =>
  dtype === 'uint8' ? 8 : dtype === 'uint32' ? 32 : reject('DTYPE', 'words must be uint8 or uint32');

export const BIT_PACKING: Operators = {
  Pack(node) {
    const [{ radix, size, bits, axis }, dtype] = [groupsOf(node), node.dtype('output_type', 'uint8')];
    return kernel([TENSOR], (given) => {
      const codes = below(radix, given, () => reject('ARGUMENT', `a code is not below ${String(radix)}`));
      const stream = toDigits(fromDigits(codes.moveaxis(axis, -1), radix, size), 2, bits);
      return fromDigits(stream, 2, wordBits(dtype)).astype(dtype).moveaxis(-1, axis);
    });
  },
  Unpack(node) {
    const { radix, size, bits, axis } = groupsOf(node);
    return kernel([TENSOR, NUMBER], (words, count) => {
      const [width, length] = [wordBits(words.dtype), Math.ceil(count / size) * bits];
      checkShape(
        count >= 0 && Math.ceil(length / width) === dim(words, axis),
        () => `the words do not hold ${String(count)} codes`,
      );
      const groups = fromDigits(narrow(toDigits(words.moveaxis(axis, -1), 2, width), -1, 0, length), 2, bits);
      return narrow(toDigits(groups, radix, size), -1, 0, count)
        .astype('uint8')
        .moveaxis(-1, axis);
    });
  },
};
