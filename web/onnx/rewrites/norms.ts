// Softmaxes, and layer and RMS norms, that exporters write out as formulas.
import { isFloat } from '../../dtype.js';
import { sameShape } from '../../shapes.js';
import type { Rewrites } from '../editor.js';
import type { Edge } from '../node.js';
import { eitherWay, match, sole, type Pattern } from './pattern.js';

/** `of`, divided by the root of the mean of its squares. */
function overRoot(of: Pattern): Pattern[] {
  const root: Pattern = ['Sqrt', ['Add', ['ReduceMean:spread', ['Square', of]], 'eps']];
  return [
    ['Div', of, root],
    ['Mul', of, ['Reciprocal', root]],
    ['Mul', of, ['Div', 1, root]],
  ];
}

const LAYER = overRoot(['Sub', 'x', ['ReduceMean:mean', 'x']]);
const RMS = overRoot('x');

/** Those of a reduction that keeps them. */
function axesOf({ producer: node }: Edge): readonly number[] {
  return (node?.flag('keepdims', true) && node.inputs[1]?.constant?.sizes?.values) || [];
}

const CENTERED: Pattern = ['Sub:gaps', 'x', ['ReduceMax:top', 'x']];
const TOTAL: Pattern = ['ReduceSum:total', ['Exp', CENTERED]];
const SOFTMAXES: Pattern[] = [
  ['Div', ['Exp', CENTERED], TOTAL],
  ['Sub', CENTERED, ['Log', TOTAL]],
];

export const NORM_REWRITES: Rewrites = [
  [
    'Div Sub',
    (node, editor) => {
      const found = match<'x' | 'top' | 'total'>(node.outputs[0], SOFTMAXES);
      const axes = found ? axesOf(found.top) : [];
      if (found && axes.length === 1 && sameShape(axes, axesOf(found.total)))
        editor.replace(node, node.op === 'Div' ? 'Softmax' : 'LogSoftmax', [found.x], { axis: axes[0] });
    },
  ],
  [
    'Div Mul',
    (node, editor) => {
      type Name = 'x' | 'mean' | 'spread' | 'eps';
      const isSound = ({ spread, eps: { constant } }: Record<Name, Edge>): boolean =>
        axesOf(spread).length > 0 &&
        Number(constant?.number) >= 0 &&
        Number(constant?.shape.length) <= 1 &&
        isFloat(constant?.dtype);
      const layer = match<Name>(
        node.outputs[0],
        LAYER,
        (found) => isSound(found) && sameShape(axesOf(found.mean), axesOf(found.spread)),
      );
      const found = layer ?? match<Name>(node.outputs[0], RMS, isSound);
      if (!found) return;
      editor.replace(node, 'Normalize', [found.x], {
        axes: axesOf(found.spread),
        epsilon: found.eps.constant?.number,
        rms: Number(!layer),
      });
    },
  ],
  [
    'Mul Add',
    (node, editor) => {
      for (const [normal, factor] of eitherWay(node)) {
        const norm = sole(normal, 'Normalize');
        const [x, scale, bias] = norm?.inputs ?? [];
        if (!norm || !factor.constant || bias || (scale && node.op === 'Mul')) continue;
        editor.replace(node, 'Normalize', node.op === 'Mul' ? [x, factor] : [x, scale, factor], norm.attributes);
        return;
      }
    },
  ],
  [
    'com.microsoft.SkipLayerNormalization com.microsoft.SkipSimplifiedLayerNormalization',
    (node, editor) => {
      if (node.wants(1) || node.wants(2)) return;
      const rms = Number(node.op.includes('Simplified'));
      const [x, skip, scale, fourth, fifth] = node.inputs;
      const [shift, bias] = rms ? [undefined, fourth] : [fourth, fifth];
      // The sum can then go into the product before it.
      const sum = editor.add('Add', [bias ? editor.add('Add', [x, bias]) : x, skip]);
      const normal = editor.add('Normalize', [sum, scale, shift], {
        axes: [-1],
        epsilon: node.float('epsilon', 1e-12),
        rms,
      });
      editor.forward(node, normal, undefined, undefined, sum);
    },
  ],
];
