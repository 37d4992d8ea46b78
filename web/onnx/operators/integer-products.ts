// Products and convolutions of 8-bit integers. The operators differ only in which operands they take, and in what order.
import { isFloat } from '../../dtype.js';
import { broadcastShapes } from '../../functions/broadcast.js';
import { call } from '../../runtime/call.js';
import { countOf, showShape } from '../../shapes.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape, unsupported } from '../errors.js';
import type { Edge, Node, Operator, Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, TENSOR, type Parameter } from '../parameters.js';
import { along, dim, widened } from '../values.js';
import { projectedAttention } from './contrib-attention.js';
import { convolutionOver } from './convolution.js';
import { integerWeight, packMatrices, type IntegerWeight, type Packer } from './integer-weights.js';
import { activate, activationOf, finish, type Activation } from './layer.js';
import { isSingle, zeroLike } from './quantization.js';
import { outputSizes, readWindow } from './window.js';

/**
 * Offsets are int32, and join the sums before those are scaled. The result is int32 with no scales, 8-bit with a yScale,
 * and else activation(scaled sums + bias + residual).
 */
export const FUSED_OPERANDS = [
  'x',
  'xScale',
  'xZero',
  'w',
  'wScale',
  'wZero',
  'yScale',
  'yZero',
  'offsets',
  'bias',
  'residual',
] as const;
export type OperandName = (typeof FUSED_OPERANDS)[number];

type Operands = { x: Tensor; w: IntegerWeight } & Partial<Record<Exclude<OperandName, 'x' | 'w'>, Tensor | undefined>>;

type Layer = (
  node: Node,
  zeros: Edge | undefined,
  activation?: Activation,
) => [weight: Parameter<IntegerWeight>, run: (operands: Operands) => Tensor];

/** The operands, in the order of the ops. As in onnxruntime, the scale is (x's * the weight's) / the result's. */
function listed(operands: Operands, residual?: Tensor): (Tensor | undefined)[] {
  const { x, xScale, xZero, wScale, yScale, yZero, offsets, bias } = operands;
  if (!yScale || !xScale || !wScale) return [x, xScale, xZero, wScale, offsets, bias, residual];
  if (yScale.size !== 1) unsupported('a scale for each row of the result is not supported');
  const isShared = xScale.size === 1;
  const scales = (isShared ? widened(wScale).mul(xScale) : widened(wScale)).div(yScale);
  return [x, isShared ? undefined : xScale, xZero, scales, offsets, undefined, undefined, yZero ?? zeroLike(x)];
}

/** Does to int32 sums what the ops would have. Values for each output lie along `axis`. */
function finishSums(sums: Tensor, operands: Operands, axis: number): Tensor {
  const [, xScale, , scales, offsets, bias, , yZero] = listed(operands);
  const spread = (values: Tensor): Tensor => (axis === -1 ? values : along(values, axis, sums.ndim));
  if (!scales) return sums;
  const floats = cast(offsets ? sums.add(spread(offsets).broadcastTo(sums.shape)) : sums, 'float32');
  const scaled = floats.mul(spread(xScale ? scales.mul(xScale) : scales));
  return yZero ? call('quantize', scaled, undefined, yZero) : bias ? scaled.add(spread(bias)) : scaled;
}

const finishFloats = (floats: Tensor, added: (Tensor | undefined)[], activation?: Activation): Tensor =>
  activate(
    added.reduce((sum: Tensor, each) => (each ? sum.add(each) : sum), floats),
    activation,
  );

/** Values for each row or each column of some matrices, as one for each of all the batch's. */
const forBatch = (values: Tensor | undefined, shape: readonly number[]): Tensor | undefined =>
  isSingle(values)
    ? values
    : (values?.ndim === 1 && shape.at(-1) === 1 ? values.expandDims(1) : values)?.broadcastTo(shape);

function multiplyBatches(operands: Operands, matrices: Tensor, activation?: Activation): Tensor {
  const { x, xScale, xZero, wScale, wZero, residual } = operands;
  const [left, right] = [x.ndim === 1 ? x.expandDims(0) : x, matrices.ndim === 1 ? matrices.expandDims(1) : matrices];
  const batch = broadcastShapes(left.shape.slice(0, -2), right.shape.slice(0, -2));
  const stacked = (each: Tensor): Tensor =>
    each.broadcastTo([...batch, ...each.shape.slice(-2)]).reshape([countOf(batch), ...each.shape.slice(-2)]);
  const [rows, columns] = [
    [...batch, dim(left, -2), 1],
    [...batch, 1, dim(right, -1)],
  ];
  const all = {
    ...operands,
    x: stacked(left),
    xScale: forBatch(xScale, rows),
    xZero: forBatch(xZero, rows),
    wScale: forBatch(wScale, columns),
    bias: undefined,
  };
  const sums: Tensor = call('integerLinear', listed(all), packMatrices(stacked(right), forBatch(wZero, columns)), null);
  const shape = [...batch, ...x.shape.slice(-2, -1), ...matrices.shape.slice(1).slice(-1)];
  return finishFloats(sums.reshape(shape), [operands.bias, residual], activation);
}

const matrixPacker =
  (flips: boolean): Packer =>
  (w, zeros) =>
    w.ndim === 2 ? [packMatrices(flips ? w.T : w, zeros)] : undefined;

const matrixProduct: Layer = (node, zeros, activation) => {
  const [alpha, flipsA, flipsB] = [node.float('alpha', 1), node.flag('transA'), node.flag('transB')];
  const pack = matrixPacker(flipsB);
  const run = (given: Operands): Tensor => {
    const { w, wZero, offsets, residual } = given;
    const x = flipsA ? given.x.matrixTranspose() : given.x;
    const operands = { ...given, x, xScale: alpha === 1 ? given.xScale : given.xScale?.mul(alpha) };
    const [packed] = w.packed ?? pack(w.plain as Tensor, wZero) ?? [];
    if (!packed) {
      checkShape(!flipsB && !offsets, () => `B must be a matrix, got shape ${showShape(w.shape)}`);
      return multiplyBatches(operands, w.plain as Tensor, activation);
    }
    const rows = [...x.shape.slice(0, -1), 1];
    Object.assign(operands, { xScale: forBatch(operands.xScale, rows), xZero: forBatch(operands.xZero, rows) });
    if (offsets && offsets.size !== (offsets.shape.at(-1) ?? 1))
      return finishSums(call('integerLinear', [x, null, operands.xZero], packed, null), operands, -1);
    return finish(
      (added, name) => call('integerLinear', listed(operands, added), packed, name),
      () => [...x.shape.slice(0, -1), dim(w, flipsB ? 0 : 1)],
      residual,
      activation,
    );
  };
  return [integerWeight(zeros, String(flipsB), pack), run];
};

function filterPacker(groups: number): Packer {
  return (w, zeros) => {
    checkShape(
      groups > 0 && dim(w, 0) % groups === 0,
      () => `a weight of shape ${showShape(w.shape)} does not divide into ${String(groups)} groups`,
    );
    const grouped = [groups, dim(w, 0) / groups, ...w.shape.slice(1)];
    return w.ndim === 3 || w.ndim === 4 ? [call('packIntegers', w.reshape(grouped), zeros)] : undefined;
  };
}

const convolution: Layer = (node, zeros, activation) => {
  const [windowOf, groups] = [readWindow(node), node.int('group', 1)];
  const pack = filterPacker(groups);
  const run = (operands: Operands): Tensor => {
    const { x, xZero, w, wZero, residual } = operands;
    const window = windowOf(x.shape, w.shape);
    const geometry = [window.strides, window.before, window.after, window.dilations] as const;
    const [packed] = w.packed ?? pack(w.plain as Tensor, wZero) ?? [];
    if (!packed) {
      // Three axes are rare, and float64 holds their sums exactly.
      const values = cast(x, 'float64').sub(xZero ?? 0);
      const filters = cast(w.plain as Tensor, 'float64').sub(wZero ? along(wZero, 0, w.shape.length) : 0);
      const sums: Tensor = call(
        convolutionOver(x.ndim - 2),
        values,
        filters,
        null,
        null,
        null,
        ...geometry,
        groups,
        null,
      );
      return finishFloats(finishSums(cast(sums, 'int32'), operands, 1), [residual], activation);
    }
    return finish(
      (added, name) => call('integerConvolution', listed(operands, added), packed, name, ...geometry),
      () => [dim(x, 0), dim(w, 0), ...outputSizes(x.shape, window)],
      residual,
      activation,
    );
  };
  return [integerWeight(zeros, String(groups), pack), run];
};

/** `inputs` names the operands in the operator's order. Those that end in '?' may be absent. With no xZero, x is floats. */
const operator =
  (layer: Layer, inputs: string, isFused = false): Operator =>
  (node) => {
    const words = inputs.split(' ');
    const names = words.map((word) => word.replace('?', ''));
    const [weight, run] = layer(node, node.inputs[names.indexOf('wZero')], isFused ? activationOf(node) : undefined);
    return kernel(
      words.map((word): Parameter<unknown> => (word === 'w' ? weight : word.endsWith('?') ? MAYBE_TENSOR : TENSOR)),
      (...values) => {
        const operands = Object.fromEntries(names.map((name, index) => [name, values[index]])) as Operands;
        if (!names.includes('xZero')) {
          const [x, xScale, xZero] = call('quantizeDynamically', operands.x);
          Object.assign(operands, { x, xScale, xZero });
        }
        const result = run(operands);
        return isFloat(result.dtype) ? cast(result, operands.wScale?.dtype ?? result.dtype) : result;
      },
    );
  };

const SUMS = 'x w xZero? wZero?';
const REQUANTIZED = 'x xScale xZero w wScale wZero yScale yZero';
const EVERYTHING = FUSED_OPERANDS.map((name) => (name.length > 1 ? `${name}?` : name)).join(' ');

export const INTEGER_PRODUCTS: Operators = {
  MatMulInteger: operator(matrixProduct, SUMS),
  ConvInteger: operator(convolution, SUMS),
  QLinearMatMul: operator(matrixProduct, REQUANTIZED),
  QLinearConv: operator(convolution, `${REQUANTIZED} offsets?`),
  'com.microsoft.QGemm': operator(matrixProduct, 'x xScale xZero w wScale wZero offsets? yScale? yZero?'),
  'com.microsoft.MatMulIntegerToFloat': operator(matrixProduct, 'x w xScale wScale xZero? wZero? bias?'),
  'com.microsoft.DynamicQuantizeMatMul': operator(matrixProduct, 'x w wScale wZero? bias?'),
  'com.microsoft.QAttention'(node) {
    const [[weight, project], attendTo] = [matrixProduct(node, node.inputs[7]), projectedAttention(node)];
    return kernel(
      [TENSOR, weight, TENSOR, TENSOR, TENSOR, MAYBE_TENSOR, MAYBE_TENSOR, MAYBE_TENSOR, MAYBE_TENSOR],
      (x, w, bias, xScale, wScale, mask, xZero, wZero, past, frame) =>
        attendTo(project({ x, xScale, xZero, w, wScale, wZero, bias }), mask, past, undefined, frame),
    );
  },
};

export const FUSED_INTEGER_PRODUCTS: Operators = {
  IntegerLinear: operator(matrixProduct, EVERYTHING, true),
  IntegerConvolve: operator(convolution, EVERYTHING, true),
};
