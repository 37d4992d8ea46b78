// Products with constant weights, and the steps after them that they can do while their sums are in cache.
import { isFloat } from '../../dtype.js';
import { full } from '../../functions/create.js';
import { cast } from '../../tensor/composed.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Editor, Rewrites } from '../editor.js';
import type { Edge, Node } from '../node.js';
import { geluOf } from '../operators/activations.js';
import type { Activation } from '../operators/layer.js';
import { along, dim, widened } from '../values.js';
import { isUsualHardSigmoid } from './activations.js';
import { eitherWay, sole } from './pattern.js';

const isMatrix = (edge: Edge | undefined): boolean =>
  edge?.constant?.shape.length === 2 && isFloat(edge.constant.dtype);

/** A layer with no activation, whose inputs are x, the weight, the bias and the residual. */
function openLayer(edge: Edge | undefined): Node | undefined {
  const layer = sole(edge, 'Linear', 'Convolve');
  return layer?.has('activation') ? undefined : layer;
}

/** The same, with a constant weight and bias and no residual. */
function plainLayer(edge: Edge | undefined): Node | undefined {
  const layer = openLayer(edge);
  const [, weight, bias, residual] = layer?.inputs ?? [];
  return weight?.constant && (!bias || bias.constant) && !residual ? layer : undefined;
}

/** A vector of the constant, if it has a value for each of the layer's outputs and cannot raise the result's rank. */
function perOutput(layer: Node, { constant }: Edge): Tensor | undefined {
  const weight = layer.inputs[1]?.constant?.shape ?? [];
  const outputs = weight[layer.attributes.transposed ? 1 : 0];
  const [axis, rank] = layer.op === 'Linear' ? [-1, 1] : [1 - weight.length, weight.length];
  const fits =
    constant && constant.shape.length <= rank && constant.shape.at(axis) === outputs && constant.size === outputs;
  return fits ? widened(constant.tensor).flatten() : undefined;
}

/** Replaces `node` by the layer, with its sums times `scale` and plus `shift`. */
function absorb(node: Node, layer: Node, editor: Editor, scale: Tensor | undefined, shift: Tensor | undefined): void {
  const [x, given, old] = layer.inputs;
  let [weight, bias] = [given, old?.constant?.tensor];
  if (scale && given?.constant) {
    const values = given.constant.tensor;
    weight = editor.constant(
      cast(values.mul(along(scale, layer.attributes.transposed ? 1 : 0, values.ndim)), values.dtype),
    );
    bias = bias?.mul(scale);
  }
  if (shift) bias = bias?.add(shift) ?? shift.clone();
  editor.replace(node, layer.op, [x, weight, bias && editor.constant(bias)], layer.attributes);
}

/** The name under which a layer can apply this node. */
export function activationName(node: Node): Activation | undefined {
  if (node.op === 'Gelu') return geluOf(node);
  if (node.op === 'HardSigmoid') return isUsualHardSigmoid(node) ? 'hardsigmoid' : undefined;
  if (node.op === 'Swish') return node.float('alpha', 1) === 1 ? 'silu' : undefined;
  if (node.op === 'LeakyRelu')
    return Math.fround(node.float('alpha', 0.01)) === Math.fround(0.01) ? 'leakyRelu' : undefined;
  return node.op.toLowerCase() as Activation;
}

export const ACTIVATION_OPS = 'Relu Relu6 Sigmoid Tanh HardSwish HardSigmoid Gelu Swish LeakyRelu';

export const LAYER_REWRITES: Rewrites = [
  [
    'MatMul',
    (node, editor) => {
      if (isMatrix(node.inputs[1])) editor.replace(node, 'Linear', node.inputs, { transposed: 1 });
    },
  ],
  [
    'com.microsoft.FusedMatMul',
    (node, editor) => {
      if (!isMatrix(node.inputs[1]) || ['transA', 'transBatchA', 'transBatchB'].some((name) => node.flag(name))) return;
      const sums = editor.add('Linear', node.inputs, { transposed: Number(!node.flag('transB')) });
      const alpha = full([], node.float('alpha', 1), { dtype: node.inputs[1]?.dtype });
      editor.replace(node, 'Mul', [sums, editor.constant(alpha)]);
    },
  ],
  [
    'Gemm',
    (node, editor) => {
      const [x, weight, added] = node.inputs;
      if (!isMatrix(weight) || node.flag('transA') || node.float('alpha', 1) !== 1 || node.float('beta', 1) !== 1)
        return;
      const sums = editor.add('Linear', [x, weight], { transposed: Number(!node.flag('transB')) });
      editor.forward(node, added ? editor.add('Add', [sums, added]) : sums);
    },
  ],
  [
    'Conv',
    (node, editor) => {
      editor.replace(node, 'Convolve', node.inputs, node.attributes);
    },
  ],
  [
    'Convolve',
    (node, editor) => {
      const pad = sole(node.inputs[0], 'Pad');
      const [x, given, value, axes] = pad?.inputs ?? [];
      const widths = given?.constant?.sizes?.values ?? [];
      const rank = widths.length / 2;
      const spatial = widths.filter((_, index) => index % rank >= 2);
      const own = node.ints(
        'pads',
        spatial.map(() => 0),
      );
      const isZeros =
        pad?.string('mode', 'constant') === 'constant' && (!value || value.constant?.number === 0) && !axes;
      const isSpatial = rank > 2 && widths.every((width, index) => (index % rank >= 2 ? width >= 0 : width === 0));
      if (!isZeros || !isSpatial || node.string('auto_pad', 'NOTSET') !== 'NOTSET' || own.length !== spatial.length)
        return;
      const pads = spatial.map((width, index) => width + (own[index] as number));
      editor.replace(node, 'Convolve', [x, ...node.inputs.slice(1)], { ...node.attributes, pads });
    },
  ],
  [
    'BatchNormalization',
    (node, editor) => {
      const [x, ...others] = node.inputs;
      const layer = plainLayer(x);
      const weight = layer?.inputs[1]?.constant;
      if (layer?.op !== 'Convolve' || !weight || node.flag('training_mode') || !node.flag('spatial', true)) return;
      if (!others.every((each) => each?.constant?.shape.length === 1 && each.constant.size === dim(weight, 0))) return;
      const [gain, bias, mean, variance] = others.map((each) => widened(each?.constant?.tensor as Tensor)) as [
        Tensor,
        Tensor,
        Tensor,
        Tensor,
      ];
      const scale = gain.div(variance.add(node.float('epsilon', 1e-5)).sqrt());
      absorb(node, layer, editor, scale, bias.sub(mean.mul(scale)));
    },
  ],
  [
    'Mul Add',
    (node, editor) => {
      for (const [sums, other] of eitherWay(node)) {
        const layer = plainLayer(sums);
        const vector = layer && perOutput(layer, other);
        // A weight that is packed already cannot be scaled.
        if (!layer || !vector || (node.op === 'Mul' && !layer.inputs[1]?.dtype)) continue;
        absorb(node, layer, editor, node.op === 'Mul' ? vector : undefined, node.op === 'Add' ? vector : undefined);
        return;
      }
    },
  ],
  [
    'Add',
    (node, editor) => {
      for (const [sums, other] of eitherWay(node)) {
        const layer = openLayer(sums);
        const [x, weight, bias, residual] = layer?.inputs ?? [];
        if (!layer || residual) continue;
        editor.replace(node, layer.op, [x, weight, bias, other], layer.attributes);
        return;
      }
    },
  ],
  [
    ACTIVATION_OPS,
    (node, editor) => {
      const [layer, activation] = [openLayer(node.inputs[0]), activationName(node)];
      if (layer && activation) editor.replace(node, layer.op, layer.inputs, { ...layer.attributes, activation });
    },
  ],
];
