// onnxruntime's operators for weights of a few bits. These kernels dequantise in every run, and serve only where
// `rewrites/block-weights.ts` cannot pack the weight.
import { isFloat } from '../../dtype.js';
import { where } from '../../functions/broadcast.js';
import { zeros as allZeros } from '../../functions/create.js';
import { concat } from '../../functions/join.js';
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import { range, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, reject } from '../errors.js';
import type { Node, Operators } from '../node.js';
import { BIAS, kernel, MAYBE_TENSOR, TENSOR, WEIGHT } from '../parameters.js';
import { along, axisOf, dim, narrow, widened } from '../values.js';
import { codesOf, productCodes, tableCodes, type BlockCodes } from './block-codes.js';
import { below, positions } from './indexing.js';

/** The values in a piece of a matrix, so that its temporaries stay in cache. */
const PIECE = 2 ** 17;

/** The first row and the end of each piece. */
export function piecesOf([rows = 0, columns = 0]: readonly number[]): [number, number][] {
  const step = Math.ceil(PIECE / Math.max(columns, 1));
  return range(Math.ceil(rows / step)).map((index) => [index * step, Math.min((index + 1) * step, rows)]);
}

/** Whether that input may be a tensor of 4-bit integers. */
export const takesNibbles = ({ op }: Node, input: number): boolean =>
  op === 'com.microsoft.GatherBlockQuantized' && (input === 0 || input === 3);

/** The block of each place along the quantised axis. */
export const blocksAlong = ({ shape, axis, blockSize }: BlockCodes): Tensor =>
  positions(dim({ shape }, axis)).floorDiv(Math.min(blockSize, 2 ** 31 - 1));

/** `spread` gives each code its block's scale or zero. */
const dequantize = (codes: Tensor, { scales, zeros }: BlockCodes, spread: (perBlock: Tensor) => Tensor): Tensor =>
  codes.astype('float32').sub(spread(zeros)).mul(spread(scales));

function product(x: Tensor, weight: BlockCodes, groups: Tensor): Tensor {
  const columns = dim(weight, 1);
  checkShape(
    groups.ndim === 1 && groups.size >= columns,
    () => `g_idx of shape ${showShape(groups.shape)} does not suit K`,
  );
  const blocks = below(dim(weight.scales, 1), narrow(groups, 0, 0, columns), () =>
    reject('INDEX', `g_idx names a negative block, or one past the ${String(dim(weight.scales, 1))} that there are`),
  );
  const parts = piecesOf(weight.shape).map(([first, end]) =>
    tidy(() => {
      const rows = (of: Tensor): Tensor => narrow(of, 0, first, end);
      const codes = codesOf({ ...weight, bytes: rows(weight.bytes) });
      const values = dequantize(codes, weight, (perBlock) => rows(perBlock).take(blocks, 1));
      return call('linear', x, values, undefined, undefined, undefined);
    }),
  );
  return concat(parts, -1);
}

/** `pick` takes a vector of places. As this operator is specified, an index that is out of range gives zeros. */
function gather(shape: readonly number[], axis: number, indices: Tensor, pick: (places: Tensor) => Tensor): Tensor {
  if (!indices.dtype.startsWith('int')) reject('DTYPE', `the indices must be integers, got ${indices.dtype}`);
  const [size, flat] = [dim({ shape }, axis), indices.flatten()];
  const isInside = along(flat.ge(-size).logicalAnd(flat.lt(size)), axis, shape.length);
  const picked = where(isInside, pick(flat.mod(Math.max(size, 1))), 0);
  return picked.reshape([...shape.slice(0, axis), ...indices.shape, ...shape.slice(axis + 1)]);
}

export const BLOCK_QUANTIZED: Operators = {
  'com.microsoft.MatMulNBits'(node) {
    const [read, outputs, inputs] = [productCodes(node), node.int('N'), node.int('K')];
    node.choice('accuracy_level', [0, 1, 2, 3, 4]);
    node.choice('weight_prepacked', [0]);
    return kernel([TENSOR, TENSOR, TENSOR, MAYBE_TENSOR, MAYBE_TENSOR, BIAS], (a, b, scales, zeros, groups, bias) => {
      if (!isFloat(a.dtype)) reject('DTYPE', `needs floats, got ${a.dtype}`);
      checkShape(a.shape.at(-1) === inputs, () => `shape ${showShape(a.shape)} does not end in K = ${String(inputs)}`);
      // An empty weight stands for a projection that is left out.
      const weight = b.size > 0 ? read(b, scales, zeros) : undefined;
      const sums = weight
        ? product(widened(a), weight, groups ?? blocksAlong(weight))
        : allZeros([...a.shape.slice(0, -1), outputs]);
      return cast(bias ? sums.add(bias.reshape([outputs])) : sums, a.dtype);
    });
  },
  'com.microsoft.GatherBlockQuantized'(node) {
    const [read, given] = [tableCodes(node), node.int('gather_axis', 0)];
    return kernel([TENSOR, TENSOR, TENSOR, MAYBE_TENSOR], (data, indices, scales, zeros) => {
      const table = read(data, scales, zeros);
      const [axis, blocks] = [axisOf(given, table.shape.length), blocksAlong(table)];
      const picked = gather(table.shape, axis, indices, (places) =>
        dequantize(codesOf(table).take(places, axis), table, (perBlock) =>
          axis === table.axis
            ? perBlock.take(blocks.take(places), axis)
            : perBlock.take(places, axis).take(blocks, table.axis),
        ),
      );
      return cast(picked, scales.dtype);
    });
  },
};

export const FUSED_BLOCK_QUANTIZED: Operators = {
  /** A packed table and indices. Gives the first `columns` of each row, in the dtype `to`. */
  Embed(node) {
    const [columns, dtype] = [node.int('columns'), node.dtype('to')];
    return kernel([WEIGHT, TENSOR], (table, indices) => {
      const rows = gather(table.shape, 0, indices, (places) => call('embedding', places, table, undefined));
      return cast(narrow(rows, -1, 0, columns), dtype);
    });
  },
};
