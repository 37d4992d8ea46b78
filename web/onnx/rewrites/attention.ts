// Attention that is written as two products around a softmax.
import { isFloat } from '../../dtype.js';
import { MAX_RANK } from '../../generated/constants.js';
import type { Editor, Rewrites } from '../editor.js';
import type { Edge, Node } from '../node.js';
import { softmaxAxis } from '../operators/activations.js';
import { eitherWay, match, sole, type Pattern } from './pattern.js';

/** Whether it holds one number: a constant, or the root of a size, as PyTorch's exporter writes the scale. */
function isScalar(edge: Edge | undefined, depth = 0): boolean {
  if (edge?.constant) return edge.constant.size === 1 && edge.constant.shape.length <= 1;
  const node = edge?.producer;
  if (!node || depth > 8) return false;
  if (node.op === 'Gather') return node.inputs[0]?.producer?.op === 'Shape' && isScalar(node.inputs[1]);
  if (node.op === 'Slice') return node.inputs[0]?.producer?.op === 'Shape' && node.inputs[1]?.constant?.number === -1;
  if (node.op === 'Shape') return node.attributes.start === -1;
  return (
    ['Sqrt', 'Cast', 'Div', 'Reciprocal'].includes(node.op) && node.inputs.every((each) => isScalar(each, depth + 1))
  );
}

class Scale {
  constant = 1;
  readonly factors: Edge[] = [];

  /** The edge before any scalings by one number, which join this. */
  takeFrom(edge: Edge): Edge {
    const node = sole(edge, 'Mul', 'Div');
    const [x, factor] =
      (node && eitherWay(node).find(([, other], order) => (order === 0 || node.op === 'Mul') && isScalar(other))) ?? [];
    const { number, dtype } = factor?.constant ?? {};
    if (!x || !factor) return edge;
    if (number && Number.isFinite(number) && isFloat(dtype)) this.constant *= node?.op === 'Mul' ? number : 1 / number;
    else if (node?.op === 'Mul') this.factors.push(factor);
    else return edge;
    return this.factors.length > 4 ? x : this.takeFrom(x);
  }
}

/** The two ways in which a graph gives zeros to a query that sees no key: by its NaNs, or by its row of the mask. */
function guardOf(weights: Edge | undefined): { x: Edge } | undefined {
  const is = ({ constant }: Edge, value: number): boolean => constant?.number === value && constant.shape.length <= 1;
  if (weights?.uses !== 1) return undefined;
  return (
    match<'x' | 'zero'>(
      weights,
      [['Where', ['IsNaN', 'x'], 'zero', 'x']],
      (found) => is(found.zero, 0) && found.x.uses === 2,
    ) ??
    match<'x' | 'zero' | 'top' | 'axes' | 'lowest'>(
      weights,
      [
        [
          'Where',
          ['Equal', ['ReduceMax:top', 'mask', 'axes'], 'lowest'],
          'zero',
          ['Softmax:x', ['Add', 'scores', 'mask']],
        ],
      ],
      (found) => {
        const { x, top, axes } = found;
        const isByRow =
          axes.constant?.number === -1 && top.producer?.flag('keepdims', true) && x.producer?.int('axis', -1) === -1;
        return (
          is(found.zero, 0) &&
          is(found.lowest, -Infinity) &&
          x.uses === 1 &&
          isByRow &&
          Number(x.producer?.version) >= 13
        );
      },
    )
  );
}

const hasOrder = (transpose: Node | undefined, order: string): boolean => transpose?.ints('perm', []).join() === order;

/** PyTorch's newer exporter swaps the last two axes of keys by way of three axes. */
const SWAP: Pattern = [
  'Reshape',
  [
    'Transpose:turned',
    ['Reshape', 'x', ['Concat:flat', 'rest', ['Slice:rows', ['Shape:shape', 'x']], ['Slice:columns', 'shape']]],
  ],
  ['Concat:whole', ['Slice:leading', 'shape'], 'columns', 'rows'],
];

function isSwap(
  found: Record<'turned' | 'flat' | 'rest' | 'shape' | 'rows' | 'columns' | 'leading' | 'whole', Edge>,
): boolean {
  const takes = ({ producer }: Edge, start: number, end: number): boolean =>
    producer?.inputs.length === 3 &&
    [start, end].every(
      (bound, index) =>
        Math.max(Math.min(Number(producer.inputs[index + 1]?.constant?.number), MAX_RANK), -MAX_RANK) === bound,
    );
  const { start = 0, end } = found.shape.producer?.attributes ?? {};
  return (
    start === 0 &&
    end === undefined &&
    hasOrder(found.turned.producer, '0,2,1') &&
    found.rest.constant?.number === -1 &&
    [found.flat, found.whole].every(({ producer }) => producer?.inputs.length === 3) &&
    takes(found.leading, -MAX_RANK, -2) &&
    takes(found.rows, -2, -1) &&
    takes(found.columns, -1, MAX_RANK)
  );
}

/** Heads that were repeated for each group of queries, which would copy a whole cache, without the repeats. */
function ungrouped(edge: Edge | undefined, q: Edge | undefined, editor: Editor): Edge | undefined {
  const reshape = sole(edge, 'Reshape');
  if (reshape?.inputs[0]?.producer?.op !== 'Expand') return undefined;
  return editor.add('Ungroup', [...reshape.inputs, q], reshape.attributes);
}

export const ATTENTION_REWRITES: Rewrites = [
  [
    'Reshape',
    (node, editor) => {
      const found = match<'x' | keyof Parameters<typeof isSwap>[0]>(node.outputs[0], [SWAP], isSwap);
      if (found) editor.replace(node, 'SwapLast', [found.x]);
    },
  ],
  [
    'Gather',
    (node, editor) => {
      const found = match<'shape' | 'heads' | 'repeated' | 'sizes'>(node.inputs[0], [
        ['Shape:shape', ['Reshape:heads', ['Expand:repeated'], 'sizes']],
      ]);
      if (!found) return;
      // A size of repeated heads can be had from one broadcast zero, which leaves the heads to `Attend` alone.
      const blank = editor.add('ConstantOfShape', [editor.add('Shape', [found.repeated])]);
      const reshaped = editor.add('Reshape', [blank, found.sizes], found.heads.producer?.attributes);
      const shape = editor.add('Shape', [reshaped], found.shape.producer?.attributes);
      editor.replace(node, 'Gather', [shape, node.inputs[1]], node.attributes);
    },
  ],
  [
    'Attend',
    (node, editor) => {
      const [q, k, v, ...others] = node.inputs;
      const turn = sole(k, 'SwapLast', 'Transpose');
      const isSwapped = turn?.op === 'SwapLast' || hasOrder(turn, '0,1,3,2');
      const [keys, values] = [isSwapped ? ungrouped(turn?.inputs[0], q, editor) : undefined, ungrouped(v, q, editor)];
      if (!keys && !values) return;
      editor.replace(node, 'Attend', [q, keys ? editor.add('SwapLast', [keys]) : k, values ?? v, ...others], {
        ...node.attributes,
        grouped: 1,
      });
    },
  ],
  [
    'MatMul',
    (node, editor) => {
      const [weights, v] = node.inputs;
      const guard = guardOf(weights);
      const softmax = guard?.x.producer ?? sole(weights, 'Softmax');
      if (softmax?.op !== 'Softmax') return;
      const axis = softmaxAxis(softmax);
      const sum = sole(softmax.inputs[0], 'Add');
      for (const [scores, mask] of sum ? eitherWay(sum) : [[softmax.inputs[0] as Edge, undefined] as const]) {
        const scale = new Scale();
        const product = sole(scale.takeFrom(scores), 'MatMul');
        if (!product) continue;
        const [q, k] = product.inputs.map((edge) => scale.takeFrom(edge as Edge));
        const attributes = {
          scale: scale.constant,
          guarded: Number(Boolean(guard)),
          axis,
          flat: Number(softmax.version < 13),
        };
        editor.replace(node, 'Attend', [q, k, v, mask, ...scale.factors], attributes);
        return;
      }
    },
  ],
];
