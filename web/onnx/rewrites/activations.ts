// Activation functions that exporters write out as formulas.
import { isFloat } from '../../dtype.js';
import type { Rewrite, Rewrites } from '../editor.js';
import type { Attributes } from '../node.js';
import { match, type Pattern } from './pattern.js';

const mul = (a: Pattern, b: Pattern): Pattern => ['Mul', a, b];

/** x * (1 + curve) / 2, in each order that it is written. */
function gated(curves: readonly Pattern[]): Pattern[] {
  return curves.flatMap((curve) => {
    const sum: Pattern = ['Add', curve, 1];
    return [
      mul(mul('x', sum), 0.5),
      mul(mul('x', 0.5), sum),
      mul('x', mul(sum, 0.5)),
      ['Div', mul('x', sum), 2] as const,
    ];
  });
}

const GELU = gated([
  ['Erf', ['Div', 'x', Math.SQRT2]],
  ['Erf', mul('x', Math.SQRT1_2)],
]);

const CUBIC = 0.044715;
const SLOPE = Math.sqrt(2 / Math.PI);
const GELU_TANH = gated([
  ...[['Pow', 'x', 3] as const, mul(['Square', 'x'], 'x')].map((cube): Pattern => [
    'Tanh',
    mul(['Add', 'x', mul(cube, CUBIC)], SLOPE),
  ]),
  ['Tanh', mul(mul('x', SLOPE), ['Add', mul(mul('x', CUBIC), 'x'), 1])],
]);

const SHIFTED: Pattern = ['Relu6', ['Add', 'x', 3]];
const SIXTHS = (of: Pattern): Pattern[] => [['Div', of, 6], mul(of, 1 / 6)];

const becomes =
  (patterns: readonly Pattern[], op: string, attributes?: Attributes): Rewrite =>
  (node, editor) => {
    const found = match<'x'>(node.outputs[0], patterns);
    if (found) editor.replace(node, op, [found.x], attributes);
  };

/** Whether it has PyTorch's slope, and not ONNX's default. */
export const isUsualHardSigmoid = ({ attributes: { alpha, beta = 0.5 } }: { attributes: Attributes }): boolean =>
  Math.abs(6 * Number(alpha) - 1) < 1e-6 && beta === 0.5;

export const ACTIVATION_REWRITES: Rewrites = [
  ['Mul Div', becomes(GELU, 'Gelu')],
  ['Mul Div', becomes(GELU_TANH, 'Gelu', { approximate: 'tanh' })],
  ['Mul', becomes([mul('x', ['Sigmoid', 'x'])], 'Swish')],
  ['Mul Div', becomes(SIXTHS(mul('x', SHIFTED)), 'HardSwish')],
  ['Mul Div', becomes(SIXTHS(SHIFTED), 'HardSigmoid', { alpha: 1 / 6 })],
  [
    'Mul',
    (node, editor) => {
      const found = match<'x' | 'gate'>(node.outputs[0], [mul('x', ['HardSigmoid:gate', 'x'])]);
      if (found?.gate.producer && isUsualHardSigmoid(found.gate.producer)) editor.replace(node, 'HardSwish', [found.x]);
    },
  ],
  [
    'Clip',
    (node, editor) => {
      const [x, low, high] = node.inputs;
      if (low?.constant?.number !== 0 || !isFloat(low.constant.dtype)) return;
      const top = high ? high.constant?.number : Infinity;
      if (top === 6 || top === Infinity) editor.replace(node, top === 6 ? 'Relu6' : 'Relu', [x]);
    },
  ],
  [
    'com.microsoft.Gelu com.microsoft.BiasGelu com.microsoft.FastGelu',
    (node, editor) => {
      const [x, bias] = node.inputs;
      const approximate = node.op.includes('Fast') ? 'tanh' : 'none';
      editor.replace(node, 'Gelu', [bias ? editor.add('Add', [x, bias]) : x], { approximate });
    },
  ],
];
