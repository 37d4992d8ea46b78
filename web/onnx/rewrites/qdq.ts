// Float operators between DequantizeLinear and QuantizeLinear, onto the integer kernels.
import type { DType } from '../../dtype.js';
import { zeros } from '../../functions/create.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Editor, Rewrites } from '../editor.js';
import type { Edge, Node } from '../node.js';
import { softmaxAxis } from '../operators/activations.js';
import { extend, floatLayer, inOrder } from './integer-layers.js';
import { sole } from './pattern.js';

type Quantized = readonly [integers: Edge, scale: Edge, zero?: Edge | undefined];

export const dequantizer = (edge: Edge | undefined): Node | undefined =>
  edge?.producer?.op === 'DequantizeLinear' ? edge.producer : undefined;

/** Whether a node that quantises or dequantises has one constant, positive float32 scale and one constant zero. */
export function isUniform({ op, inputs: [, scale, zero], attributes }: Node): boolean {
  const isPlain =
    !attributes.block_size && !attributes.precision && (op === 'QuantizeLinear' || !attributes.output_dtype);
  const { dtype, number = 0 } = scale?.constant ?? {};
  return isPlain && dtype === 'float32' && number > 0 && number < Infinity && (!zero || zero.constant?.size === 1);
}

/** The dtype of the integers that a node takes or gives, if the graph tells it. */
const integersOf = ({ op, inputs: [x, , zero], outputs: [y] }: Node): DType | undefined =>
  zero?.dtype ?? (op === 'QuantizeLinear' ? y : x)?.dtype;

export const hasBytes = (node: Node): boolean => integersOf(node)?.endsWith('int8') ?? false;

/** What a float edge is made from, if that is bytes with one scale, or constant bytes with one along `axis`. */
function bytesBehind(edge: Edge | undefined, axis?: number): Quantized | undefined {
  const node = dequantizer(edge);
  if (!node || !hasBytes(node)) return undefined;
  const [x, scale, zero] = node.inputs;
  const shape = x?.constant?.shape ?? [];
  const fits = (values?: Edge): boolean => values?.constant?.shape.join() === String(shape[axis ?? -1]);
  const isAlong =
    (node.int('axis', 1) + shape.length) % shape.length === axis &&
    !node.attributes.block_size &&
    !node.attributes.output_dtype &&
    scale?.constant?.dtype === 'float32' &&
    fits(scale) &&
    (!zero || fits(zero));
  return isUniform(node) || isAlong ? (node.inputs as Quantized) : undefined;
}

const tensorOf = (edge: Edge | undefined): Tensor | undefined => edge?.constant?.tensor;
const sumScales = (xScale: Edge | undefined, wScale: Edge | undefined): Tensor | undefined =>
  tensorOf(xScale)
    ?.mul(tensorOf(wScale) ?? NaN)
    .flatten();

/** The integers of a bias that is quantised to the scale of the sums. */
function offsetsBehind(bias: Edge | undefined, scales: Tensor | undefined): Edge | undefined {
  const [offsets, scale, zero] = dequantizer(bias)?.inputs ?? [];
  const [own, shape] = [tensorOf(scale), offsets?.constant?.shape];
  if (offsets?.dtype !== 'int32' || !own || !scales || (zero && tensorOf(zero)?.any().item() !== false))
    return undefined;
  if (shape?.length !== 1 || [own, scales].some(({ size }) => size !== 1 && size !== shape[0])) return undefined;
  return own.flatten().div(scales).sub(1).abs().max().item() < 1e-6 ? offsets : undefined;
}

function fuseProduct(node: Node, editor: Editor): void {
  const [left, right, bias] = node.inputs;
  const { beta = 1, ...attributes } = node.attributes;
  const rank = dequantizer(right)?.inputs[0]?.constant?.shape.length;
  const isConvolution = node.op === 'Conv';
  const axis = isConvolution || attributes.transB ? 0 : rank === 2 ? 1 : undefined;
  const [[x, xScale, xZero] = [], [w, wScale, wZero] = []] = [bytesBehind(left), bytesBehind(right, axis)];
  if (!x || !w || beta !== 1 || (isConvolution && (rank ?? 0) > 4)) return;
  const offsets = (attributes.alpha ?? 1) === 1 ? offsetsBehind(bias, sumScales(xScale, wScale)) : undefined;
  const added = offsets ? { offsets } : isConvolution ? { bias } : { residual: bias };
  const inputs = inOrder({ x, xScale, xZero, w, wScale, wZero, ...added });
  editor.replace(node, isConvolution ? 'IntegerConvolve' : 'IntegerLinear', inputs, attributes);
}

const CLIPS: Readonly<Record<string, readonly [number, number]>> = { relu: [0, Infinity], relu6: [0, 6] };

/** Whether quantising saturates at these limits or within them. */
function saturatesWithin(node: Node, [low = NaN, high = NaN]: readonly (number | undefined)[] = []): boolean {
  const [scale = NaN, zero = 0] = node.inputs.slice(1).map((edge) => edge?.constant?.number);
  const unsigned = zero + (integersOf(node) === 'int8' ? 128 : 0);
  return low / scale + unsigned < 0.499 && high / scale + unsigned > 254.501;
}

function fuseQuantize(node: Node, editor: Editor): void {
  if (!isUniform(node)) return;
  const [floats, yScale, yZero] = node.inputs;
  const source = floats?.producer;
  if (source?.op === 'DequantizeLinear') {
    const numbers = (each: Node): string =>
      [integersOf(each) ?? each.op, each.inputs[1]?.constant?.number, each.inputs[2]?.constant?.number ?? 0].join();
    if (isUniform(source) && numbers(source) === numbers(node)) editor.forward(node, source.inputs[0]);
    return;
  }
  if (!source || !hasBytes(node)) return;
  const limit = (edge: Edge | undefined, fallback: number): number | undefined =>
    edge ? edge.constant?.number : fallback;
  const limits =
    source.op === 'Clip'
      ? [limit(source.inputs[1], -Infinity), limit(source.inputs[2], Infinity)]
      : CLIPS[source.op.toLowerCase()];
  if (saturatesWithin(node, limits)) {
    editor.replace(node, node.op, [source.inputs[0], yScale, yZero], node.attributes);
    return;
  }
  const zero = (): Edge => yZero ?? editor.constant(zeros([], { dtype: integersOf(node) as DType }));
  const [layer, edges] = floatLayer(floats);
  if (layer) {
    const activation = layer.string('activation', '');
    if (edges.residual || !edges.xScale?.constant || (activation && !saturatesWithin(node, CLIPS[activation]))) return;
    let { offsets } = edges;
    if (edges.bias) {
      // onnxruntime rounds a convolution's float bias to the scale of the sums.
      const steps = tensorOf(edges.bias)?.div(sumScales(edges.xScale, edges.wScale) ?? NaN);
      if (offsets || layer.op === 'IntegerLinear' || !steps || !(steps.abs().max().item() < 2 ** 30)) return;
      offsets = editor.constant(steps.round().astype('int32'));
    }
    extend(
      node,
      editor,
      layer,
      { ...edges, offsets, bias: undefined, yScale, yZero: zero() },
      { activation: undefined },
    );
  } else if (sole(floats, 'Add', 'Mul', 'GlobalAveragePool', 'Softmax')) {
    if (!source.inputs.every((each) => bytesBehind(each) && integersOf(each?.producer as Node) === integersOf(node)))
      return;
    const operands = source.inputs.flatMap((each) => [0, 1, 2].map((index) => each?.producer?.inputs[index]));
    // QLinearSoftmax rounds the scale's reciprocal down, which only a small scale can bear.
    if (source.op === 'Softmax' && Number(yScale?.constant?.number) > 0.01) return;
    const attributes = source.op === 'Softmax' ? { opset: source.version, axis: softmaxAxis(source) } : {};
    editor.replace(node, `com.microsoft.QLinear${source.op}`, [...operands, yScale, zero()], attributes);
  }
}

export const QDQ_REWRITES: Rewrites = [
  [
    'com.microsoft.QuantizeLinear com.microsoft.DequantizeLinear',
    (node, editor) => {
      editor.replace(node, node.op.replace('com.microsoft.', ''), node.inputs, node.attributes);
    },
  ],
  ['Conv MatMul Gemm', fuseProduct],
  ['QuantizeLinear', fuseQuantize],
];
