// Element-wise arithmetic, logic and conversions.
import { dtypeCode, isFloat } from '../../dtype.js';
import { where } from '../../functions/broadcast.js';
import { DTYPES } from '../../generated/constants.js';
import { call, callInto } from '../../runtime/call.js';
import { cast } from '../../tensor/composed.js';
import { elementBytes } from '../../tensor/elements.js';
import type { Tensor } from '../../tensor/tensor.js';
import { malformed, reject, unsupported } from '../errors.js';
import type { Node, Operator, Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, rest, SHAPED, TENSOR } from '../parameters.js';
import { widened } from '../values.js';
import { binary, combine, spare, unary, type BinaryName, type UnaryName } from './in-place.js';

const SAME_NAMES =
  'Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Exp Expm1 Floor Log Log1p Neg Reciprocal Round Sign Sin Sinh Sqrt Tan Tanh Erf';

const test =
  (name: BinaryName): Operator =>
  () =>
    kernel([TENSOR, TENSOR], (a, b) => callInto(name, undefined, a, b));

const folded =
  (name: BinaryName): Operator =>
  () =>
    kernel([TENSOR, rest(TENSOR)], (first, others) => others.reduce((a, b) => callInto(name, undefined, a, b), first));

/** With the sign of `a`, as in C. */
function truncatedRemainder(a: Tensor, b: Tensor): Tensor {
  if (isFloat(a.dtype)) return a.abs().mod(b.abs()).copysign(a);
  const floored = a.mod(b);
  return where(floored.ne(0).logicalAnd(a.lt(0).ne(b.lt(0))), floored.sub(b), floored);
}

/** Without a look at the signs. A negative power leaves at most 1, for which float32 will do. */
const integerPower = (base: Tensor, power: Tensor): Tensor =>
  where(
    power.lt(0),
    cast(base.astype('float32').pow(power.astype('float32')), base.dtype),
    base.pow(cast(power.relu(), base.dtype)),
  );

/** These matter only for 8-bit floats. */
const allowFloat8Attributes = (node: Node): void => {
  node.allow('saturate', 'round_mode');
};

export const ARITHMETIC: Operators = {
  ...Object.fromEntries(SAME_NAMES.split(' ').map((op) => [op, unary(op.toLowerCase() as UnaryName)])),
  Add: binary('add'),
  Sub: binary('sub'),
  Mul: binary('mul'),
  Div: () =>
    kernel([TENSOR, TENSOR], (a, b, frame) =>
      isFloat(a.dtype) ? combine('div', a, b, frame) : a.sub(truncatedRemainder(a, b)).floorDiv(b),
    ),
  Mod: (node) => (node.flag('fmod') ? kernel([TENSOR, TENSOR], truncatedRemainder) : binary('mod')(node)),
  Pow: () =>
    kernel([TENSOR, TENSOR], (base, power) => {
      if (!isFloat(base.dtype) && !isFloat(power.dtype) && base.device === 'gpu') return integerPower(base, power);
      const isExact = !isFloat(base.dtype) && !isFloat(power.dtype) && !power.lt(0).any().item();
      if (isExact || (base.dtype === power.dtype && isFloat(base.dtype))) return base.pow(cast(power, base.dtype));
      return cast((isFloat(base.dtype) ? widened(base) : base.astype('float64')).pow(power), base.dtype);
    }),
  Max: folded('maximum'),
  Min: folded('minimum'),
  Sum: folded('add'),
  Mean: () =>
    kernel([TENSOR, rest(TENSOR)], (first, others) => others.reduce((a, b) => a.add(b), first).div(1 + others.length)),
  Clip: () =>
    kernel([TENSOR, MAYBE_TENSOR, MAYBE_TENSOR], (x, low, high, frame) => {
      // Before opset 11 the bounds are float32, whatever the input is.
      const [min, max] = [low, high].map((bound) => bound && cast(bound.reshape([]), x.dtype));
      return callInto('clip', spare(frame, x), x, min, max);
    }),

  Equal: test('eq'),
  Greater: test('gt'),
  GreaterOrEqual: test('ge'),
  Less: test('lt'),
  LessOrEqual: test('le'),
  And: test('logicalAnd'),
  Or: test('logicalOr'),
  Xor: test('logicalXor'),
  Not: () => kernel([TENSOR], (x) => x.logicalNot()),
  IsNaN: () => kernel([TENSOR], (x) => x.isnan()),
  IsInf(node) {
    const [negative, positive] = [node.flag('detect_negative', true), node.flag('detect_positive', true)];
    return kernel([TENSOR], (x) =>
      negative && positive ? x.isinf() : x.eq(negative ? -Infinity : positive ? Infinity : NaN),
    );
  },
  Where: () => kernel([TENSOR, TENSOR, TENSOR], (condition, a, b) => where(condition, a, b)),
  BitwiseAnd: test('bitwiseAnd'),
  BitwiseOr: test('bitwiseOr'),
  BitwiseXor: test('bitwiseXor'),
  BitwiseNot: unary('bitwiseNot'),
  BitShift(node) {
    if (!node.has('direction')) malformed('it has no direction');
    return test(node.choice('direction', ['LEFT', 'RIGHT']) === 'LEFT' ? 'bitwiseLeftShift' : 'bitwiseRightShift')(
      node,
    );
  },

  Cast(node) {
    allowFloat8Attributes(node);
    const dtype = node.dtype('to');
    if (dtype === 'string') unsupported('to = string');
    return kernel([TENSOR], (x) => (x.dtype === 'string' ? unsupported('strings are not parsed') : cast(x, dtype)));
  },
  CastLike(node) {
    allowFloat8Attributes(node);
    return kernel([TENSOR, SHAPED], (x, { dtype }) =>
      (x.dtype === 'string') === (dtype === 'string') ? cast(x, dtype) : unsupported('strings are not converted'),
    );
  },
  BitCast(node) {
    const dtype = node.dtype('to');
    return kernel([TENSOR], (x) => {
      if (DTYPES[x.dtype].bytes !== DTYPES[dtype].bytes || dtype === 'string')
        reject('DTYPE', `the bits of ${x.dtype} cannot be read as ${dtype}`);
      if (x.device === 'gpu') reject('DEVICE', 'the GPU cannot read bits as another dtype');
      const result: Tensor = call('empty', x.shape, dtypeCode('run', dtype));
      elementBytes(result).set(elementBytes(x.contiguous()));
      if (dtype === 'bool') call('normalizeBools', result);
      return result;
    });
  },
};
