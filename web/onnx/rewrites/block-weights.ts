// Constant weights of a few bits become packed weights, with every code, scale and zero as it was.
import { zeros as allZeros } from '../../functions/create.js';
import { concat } from '../../functions/join.js';
import { DTYPE_OF } from '../../io/onnx/model.js';
import { call } from '../../runtime/call.js';
import { tidy } from '../../runtime/handle.js';
import { sameShape } from '../../shapes.js';
import { elementBytes } from '../../tensor/elements.js';
import { blocksOf, emptyWeight, rowBytesOf, type Blocks, type PackedWeight } from '../../tensor/packed-weight.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Editor, Rewrite, Rewrites } from '../editor.js';
import { located } from '../errors.js';
import type { Edge, Inputs, Node } from '../node.js';
import { flipped, productCodes, tableCodes, type BlockCodes, type CodesReader } from '../operators/block-codes.js';
import { blocksAlong, piecesOf } from '../operators/block-quantized.js';
import { dim, narrow, Sizes } from '../values.js';

/** A packed weight's block size is a multiple of this. */
const BLOCK_STEP = 16;
/** Where the parts of a portable block start: a float32 scale, a uint16 zero, and the codes. */
const [ZERO_AT, CODES_AT] = [4, 6];

/** The accuracy levels that let a product quantise its input: unset, and int8. */
const INT8_LEVELS = [0, 4];

const isAll = (truths: Tensor): boolean => truths.all().item();

/** Nothing if a packed weight cannot hold exactly these values. */
function blocksFor({ bits, blockSize, shape, axis, zeros }: BlockCodes): Blocks | undefined {
  const [rows = 0, columns = 0] = shape;
  if (shape.length !== 2 || axis !== 1 || rows * columns === 0 || blockSize % BLOCK_STEP !== 0) return undefined;
  if (zeros.dtype !== 'uint8' && !isAll(zeros.eq(zeros.round().clip(0, 2 ** bits - 1)))) return undefined;
  return blocksOf(`uint${bits}`, shape, Math.min(blockSize, Math.ceil(columns / BLOCK_STEP) * BLOCK_STEP));
}

/** Some rows in the portable layout. */
function portableRows(matrix: BlockCodes, blocks: Blocks, [first, end]: [number, number]): Tensor {
  const rows = (of: Tensor): Tensor => narrow(of, 0, first, end);
  const outer = [end - first, dim(matrix.scales, 1)];
  const result = allZeros([...outer, rowBytesOf(blocks) / dim(matrix.scales, 1)], { dtype: 'uint8' });
  const scales = allZeros([...outer, ZERO_AT], { dtype: 'uint8' });
  elementBytes(scales).set(elementBytes(rows(matrix.scales).astype('float32').contiguous()));
  narrow(result, 2, 0, ZERO_AT).copyFrom(scales);
  result.slice('...', ZERO_AT).copyFrom(rows(matrix.zeros).astype('uint8'));
  const target = narrow(result, 2, CODES_AT);
  const width = dim(target, 1) * dim(target, 2);
  const given = flipped(narrow(rows(matrix.bytes.reshape([dim(matrix, 0), -1])), 1, 0, width), matrix.flip);
  // A table's last block may be cut short.
  const lacking = width - dim(given, 1);
  const whole = lacking > 0 ? concat([given, allZeros([end - first, lacking], { dtype: 'uint8' })], 1) : given;
  target.copyFrom(whole.reshape(target.shape));
  return result.reshape([end - first, -1]);
}

/** The weights that a model has packed, by their layout and the checksum of their first rows. */
const packedBy = new WeakMap<Editor, Map<string, Edge>>();

/**
 * A weight is found again by its values, since a tied table reaches its two readers in other shapes, or even as two
 * copies. The result may have more columns, if the first reader asked for those that fill the last block.
 */
function packed(matrix: BlockCodes, blocks: Blocks, editor: Editor): Edge {
  const known = packedBy.get(editor) ?? new Map<string, Edge>();
  packedBy.set(editor, known);
  const pieces = piecesOf([dim(matrix, 0), dim(matrix.scales, 1) * blocks.blockSize]);
  const checksum = tidy(() => call('crc32', portableRows(matrix, blocks, [0, Math.min(dim(matrix, 0), 8)]), undefined));
  const key = [blocks.encoding, blocks.blockSize, ...matrix.scales.shape, checksum].join();
  const twin = known.get(key);
  if (twin?.uses) {
    const other = twin.constant?.value as PackedWeight;
    const isSame = ([first, end]: [number, number]): boolean =>
      tidy(() => isAll(portableRows(matrix, blocks, [first, end]).eq(call('weightRows', other, first, end - first))));
    if (dim(other, 1) >= dim(matrix, 1) && pieces.every(isSame)) return twin;
  }
  const weight = emptyWeight(blocks);
  for (const piece of pieces) {
    tidy(() => {
      call('appendRows', weight, portableRows(matrix, blocks, piece));
    });
  }
  const edge = editor.constant(weight);
  known.set(key, edge);
  return edge;
}

/** The weight, if all that describes it is constant. */
function constantCodes(node: Node, read: CodesReader, operands: Inputs): BlockCodes | undefined {
  if (operands.some((edge) => edge && !edge.constant) || operands[0]?.constant?.size === 0) return undefined;
  const [bytes, scales, zeros] = operands.map((edge) => edge?.constant?.tensor);
  try {
    return read(bytes as Tensor, scales as Tensor, zeros);
  } catch (error) {
    throw located(node.label, error);
  }
}

/** Exporters of GPTQ models write `g_idx` even if it only says that the blocks are in order. */
function isInOrder({ constant }: Edge, matrix: BlockCodes): boolean {
  const usual = blocksAlong(matrix);
  return constant !== undefined && sameShape(constant.shape, usual.shape) && isAll(constant.tensor.eq(usual));
}

const packProduct: Rewrite = (node, editor) => {
  const [x, bytes, scales, zeros, groups, bias] = node.inputs;
  const matrix = constantCodes(node, productCodes(node), [bytes, scales, zeros]);
  if (!matrix || !INT8_LEVELS.includes(node.int('accuracy_level', 0)) || (groups && !isInOrder(groups, matrix))) return;
  const blocks = blocksFor(matrix);
  if (!blocks) return;
  const weight = packed(matrix, blocks, editor);
  const extra = (weight.constant?.shape[1] as number) - dim(matrix, 1);
  const list = (...values: number[]): Edge => editor.constant(new Sizes(values));
  const input = extra > 0 ? editor.add('Pad', [x, list(0, extra), undefined, list(-1)]) : x;
  editor.replace(node, 'Linear', [input, weight, bias]);
};

const packTable: Rewrite = (node, editor) => {
  const [bytes, indices, scales, zeros] = node.inputs;
  const table = constantCodes(node, tableCodes(node), [bytes, scales, zeros]);
  const isByRow = [0, -2].includes(node.int('gather_axis', 0));
  const blocks = table && isByRow && !(table.isFlat && dim(table, -1) % 2) && blocksFor(table);
  if (!blocks) return;
  const attributes = { columns: dim(table, 1), to: DTYPE_OF.indexOf(table.scales.dtype) };
  editor.replace(node, 'Embed', [packed(table, blocks, editor), indices], attributes);
};

export const BLOCK_WEIGHT_REWRITES: Rewrites = [
  ['com.microsoft.MatMulNBits', packProduct],
  ['com.microsoft.GatherBlockQuantized', packTable],
];
