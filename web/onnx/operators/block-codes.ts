// The operands of onnxruntime's operators for weights of a few bits: value = scale * (code - zero), where each block of
// codes along one axis has a scale and a zero.
import { isFloat } from '../../dtype.js';
import { full } from '../../functions/create.js';
import { stack } from '../../functions/join.js';
import { range, sameShape, showShape } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, malformed, reject } from '../errors.js';
import type { Node } from '../node.js';
import { axisOf, dim, narrow } from '../values.js';

export type Bits = 2 | 4 | 8;

export interface BlockCodes {
  readonly bits: Bits;
  readonly blockSize: number;
  /** That of the values. */
  readonly shape: readonly number[];
  /** The axis along which the blocks lie. */
  readonly axis: number;
  /** The codes, from the low bits up. If they are `isFlat`, a row need not start at a byte. */
  readonly bytes: Tensor;
  readonly isFlat: boolean;
  /** Flipping these bits of each byte makes its codes unsigned, which is how the zeros count them. */
  readonly flip: number;
  /** Each has the values' shape, with the number of blocks along `axis`. */
  readonly scales: Tensor;
  readonly zeros: Tensor;
}

/** Takes the operands that say what the weight is, and checks them. */
export type CodesReader = (bytes: Tensor, scales: Tensor, zeros: Tensor | undefined) => BlockCodes;

const SIGN_BITS = 0x88;

export const flipped = (bytes: Tensor, flip: number): Tensor => (flip ? bytes.bitwiseXor(flip) : bytes);

/** The first `count` codes along the last axis, a byte each. */
function unpackCodes(bytes: Tensor, bits: Bits, count: number): Tensor {
  const parts = range(8 / bits).map((place) => bytes.bitwiseRightShift(place * bits).bitwiseAnd(2 ** bits - 1));
  return narrow(stack(parts, -1).reshape([...bytes.shape.slice(0, -1), dim(bytes, -1) * parts.length]), -1, 0, count);
}

const unpackNibbles = (bytes: Tensor, shape: readonly number[], flip: number): Tensor =>
  unpackCodes(flipped(bytes, flip), 4, 2 * bytes.size - (shape.every((size) => size % 2) ? 1 : 0)).reshape(shape);

/** All the codes, in the shape of the values. */
export const codesOf = ({ bytes, bits, shape, isFlat, flip }: BlockCodes): Tensor =>
  isFlat ? unpackNibbles(bytes, shape, flip) : unpackCodes(bytes, bits, dim({ shape }, -1));

function layoutOf(node: Node, blockSize?: number): { bits: Bits; blockSize: number } {
  const layout = { bits: node.choice('bits', [4, 2, 8]), blockSize: node.int('block_size', blockSize) };
  return layout.blockSize > 0 ? layout : malformed('block_size is not positive');
}

function checkDtypes(bytes: Tensor, scales: Tensor, zeros: Tensor | undefined, takesFloatZeros: boolean): void {
  if (bytes.dtype !== 'uint8') reject('DTYPE', `the codes must be in uint8, got ${bytes.dtype}`);
  if (!isFloat(scales.dtype)) reject('DTYPE', `the scales must be floats, got ${scales.dtype}`);
  if (zeros && zeros.dtype !== 'uint8' && !(takesFloatZeros && isFloat(zeros.dtype)))
    reject('DTYPE', `the zero points cannot be ${zeros.dtype}`);
}

const usualZeros = (zero: number, scales: Tensor): Tensor =>
  full([], zero, { dtype: 'uint8' }).broadcastTo(scales.shape);

/** A matrix, from itself with its rows in any shape, or from a vector as older exporters write it. */
function asMatrix(name: string, x: Tensor, rows: number, columns: number): Tensor {
  checkShape(
    x.size === rows * columns && (x.ndim < 2 || dim(x, 0) === rows),
    () => `needs ${name} of ${showShape([rows, columns])}, got shape ${showShape(x.shape)}`,
  );
  return x.reshape([rows, columns]);
}

/** For `MatMulNBits`, whose weight is [N, K]. */
export function productCodes(node: Node): CodesReader {
  const [{ bits, blockSize }, rows, columns] = [layoutOf(node), node.int('N'), node.int('K')];
  if (rows < 0 || columns < 0) malformed('N or K is negative');
  if ((blockSize * bits) % 8 !== 0) malformed('a block does not fill whole bytes');
  const blocks = Math.ceil(columns / blockSize);
  const zerosOf = (given: Tensor): Tensor =>
    given.dtype === 'uint8'
      ? unpackCodes(asMatrix('zero points', given, rows, Math.ceil((blocks * bits) / 8)), bits, blocks)
      : asMatrix('zero points', given, rows, blocks);
  return (given, givenScales, zeros) => {
    checkDtypes(given, givenScales, zeros, true);
    const bytes = asMatrix('bytes', given, rows, (blocks * blockSize * bits) / 8);
    const scales = asMatrix('scales', givenScales, rows, blocks);
    const layout = { bits, blockSize, shape: [rows, columns], axis: 1, isFlat: false, flip: 0 };
    return { ...layout, bytes, scales, zeros: zeros ? zerosOf(zeros) : usualZeros(2 ** (bits - 1), scales) };
  };
}

/** For `GatherBlockQuantized`, whose table is of 4-bit integers, or of bytes that are packed along the last axis. */
export function tableCodes(node: Node): CodesReader {
  const [{ bits, blockSize }, quantized] = [layoutOf(node, 128), node.int('quantize_axis', 1)];
  const [nibbles, zeroNibbles] = [node.inputs[0]?.nibbles, node.inputs[3]?.nibbles];
  if (nibbles && bits !== 4) malformed(`bits must be 4 for ${nibbles.type}`);
  if (node.inputs[3] && zeroNibbles?.type !== nibbles?.type)
    malformed('the zero points are not of the type of the data');
  const flip = nibbles?.type === 'int4' ? SIGN_BITS : 0;
  const usualZero = nibbles?.type === 'uint4' ? 0 : 2 ** (bits - 1);
  const withLast = (shape: readonly number[], change: (size: number) => number): number[] =>
    shape.map((size, axis) => (axis === shape.length - 1 ? change(size) : size));
  const check = (name: string, got: readonly number[], wanted: readonly number[]): void => {
    checkShape(sameShape(got, wanted), () => `needs ${name} of shape ${showShape(wanted)}, got ${showShape(got)}`);
  };
  function zerosOf(given: Tensor, { shape }: Tensor): Tensor {
    if (zeroNibbles) {
      check('zero points', zeroNibbles.shape, shape);
      return unpackNibbles(given, shape, flip);
    }
    check(
      'zero points',
      given.shape,
      withLast(shape, (size) => Math.ceil((size * bits) / 8)),
    );
    return unpackCodes(given, bits, dim({ shape }, -1));
  }
  return (bytes, scales, zeros) => {
    checkDtypes(bytes, scales, zeros, false);
    const shape = nibbles?.shape ?? withLast(bytes.shape, (size) => (size * 8) / bits);
    const axis = axisOf(quantized, shape.length);
    check(
      'scales',
      scales.shape,
      shape.map((size, each) => (each === axis ? Math.ceil(size / blockSize) : size)),
    );
    const layout = { bits, blockSize, shape, axis, isFlat: Boolean(nibbles), flip };
    return { ...layout, bytes, scales, zeros: zeros ? zerosOf(zeros, scales) : usualZeros(usualZero, scales) };
  };
}
