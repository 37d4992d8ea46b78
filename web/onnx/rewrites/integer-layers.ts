// The steps after an integer product that it can do while its sums are in cache.
import type { Editor, Rewrites } from '../editor.js';
import type { Attributes, Edge, Node } from '../node.js';
import { FUSED_OPERANDS, type OperandName } from '../operators/integer-products.js';
import { ACTIVATION_OPS, activationName } from './layers.js';
import { eitherWay, sole } from './pattern.js';

export type LayerEdges = Partial<Record<OperandName, Edge | undefined>>;

export const inOrder = (edges: LayerEdges): Node['inputs'] => FUSED_OPERANDS.map((name) => edges[name]);

/** A fused layer with a float result that nothing else reads, and its operands. */
export function floatLayer(edge: Edge | undefined): [Node | undefined, LayerEdges] {
  const layer = sole(edge, 'IntegerLinear', 'IntegerConvolve');
  const edges: LayerEdges = Object.fromEntries(FUSED_OPERANDS.map((name, index) => [name, layer?.inputs[index]]));
  return [edges.yScale ? undefined : layer, edges];
}

/** Replaces `node` by the layer with these operands. */
export function extend(node: Node, editor: Editor, layer: Node, edges: LayerEdges, attributes?: Attributes): void {
  editor.replace(node, layer.op, inOrder(edges), { ...layer.attributes, ...attributes });
}

/** Whether values of this shape give one to each output of a layer with a constant weight, and keep its result's rank. */
function isPerOutput(layer: Node, w: Edge | undefined, shape: readonly number[] | undefined): boolean {
  const sizes = w?.constant?.shape ?? [];
  const isConvolution = layer.op.includes('Conv');
  const outputs = sizes[isConvolution || layer.attributes.transB ? 0 : 1];
  const [axis, rank] = isConvolution ? [1 - sizes.length, sizes.length] : [-1, sizes.length === 2 ? 1 : 0];
  if (!shape || !outputs || shape.length > rank || ![outputs, -1].includes(shape.at(axis) ?? 0)) return false;
  return shape.every((size, index) => size === 1 || index === shape.length + axis);
}

const isDynamicScale = (edge: Edge): boolean =>
  edge.producer?.op === 'DynamicQuantizeLinear' && edge.producer.outputs[1] === edge;

/** Mul(Cast(sums), scale), where the sums of a convolution may have had a reshaped bias added. */
function fuseScale(node: Node, editor: Editor, floats: Edge, scale: Edge): boolean {
  const cast = sole(floats, 'Cast');
  if (cast?.dtype('to') !== 'float32') return false;
  const add = sole(cast.inputs[0], 'Add');
  for (const [sums, shift] of add ? eitherWay(add) : [cast.inputs]) {
    const layer = sole(sums, 'MatMulInteger', 'ConvInteger');
    if (!layer) continue;
    const [x, w, xZero, wZero] = layer.inputs;
    const suits = ({ constant }: Edge): boolean =>
      constant?.shape.length === 0 || isPerOutput(layer, w, constant?.shape);
    const reshape = shift?.producer?.op === 'Reshape' ? shift.producer.inputs[1]?.constant?.sizes?.values : undefined;
    if (shift && !isPerOutput(layer, w, shift.constant?.shape ?? reshape)) continue;
    const factors = scale.producer?.op === 'Mul' ? eitherWay(scale.producer) : [];
    const [xScale, wScale] = factors.find(([a, b]) => isDynamicScale(a) && suits(b)) ?? [undefined, scale];
    if (!suits(wScale) && !isDynamicScale(wScale)) continue;
    const op = layer.op === 'ConvInteger' ? 'IntegerConvolve' : 'IntegerLinear';
    editor.replace(node, op, inOrder({ x, xScale, xZero, w, wScale, wZero, offsets: shift }), layer.attributes);
    return true;
  }
  return false;
}

export const INTEGER_LAYER_REWRITES: Rewrites = [
  [
    'Mul',
    (node, editor) => {
      eitherWay(node).some(([floats, scale]) => fuseScale(node, editor, floats, scale));
    },
  ],
  [
    'Add',
    (node, editor) => {
      for (const [sums, other] of eitherWay(node)) {
        const [layer, edges] = floatLayer(sums);
        if (!layer || layer.has('activation') || edges.residual) continue;
        const { constant } = other;
        const isBias = constant && !edges.bias && isPerOutput(layer, edges.w, constant.shape);
        const added = isBias ? { bias: editor.constant(constant.tensor.flatten()) } : { residual: other };
        extend(node, editor, layer, { ...edges, ...added });
        return;
      }
    },
  ],
  [
    ACTIVATION_OPS,
    (node, editor) => {
      const [[layer, edges], activation] = [floatLayer(node.inputs[0]), activationName(node)];
      if (layer && activation && !layer.has('activation')) extend(node, editor, layer, edges, { activation });
    },
  ],
];
