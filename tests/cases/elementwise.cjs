const { complex, where } = require('flattensor');

const ONE = [[[9, 13]], [[2, 3, 5]]];
// prettier-ignore
const TWO = [[[9, 13], [9, 13]], [[4, 1, 5], [3, 1]]];
// prettier-ignore
const THREE = [[[5, 7], [5, 7], [5, 7]], [[4, 1, 5], [3, 1], []]];

const SMOOTH = { differentiable: true };
const REAL = { ...SMOOTH, operands: 'float', ulps: 4 };
const POSITIVE = { ...REAL, domain: [0.3, 3] };
const WITHIN_ONE = { ...REAL, domain: [-0.9, 0.9] };
const NO_BOOL = { ...SMOOTH, kinds: 'iuf' };
const NUMERIC = { ...SMOOTH, kinds: 'iufc' };
const COMPLEX = { kinds: 'biufc' };
const ROUNDS = { complexUlps: 4 };
const TEST = { result: 'bool' };
const ORDER = { ...TEST, operands: 'compare' };
const TRUTH = { ...TEST, ...COMPLEX, operands: 'own' };
const BITS = { kinds: 'biu' };

function unary(name, numpy, more) {
  return { name, numpy, shapes: ONE, out: true, call: (a, options) => a[name](options), ...more };
}

/** NumPy's complex `log1p` and `expm1` cancel, so the answers are found in extended precision. */
const analytic = (name, more) => unary(name, `np.${name}(extended(a))`, { ...more, ...COMPLEX, complexUlps: 8 });

function binary(name, numpy, more) {
  const row = {
    name,
    numpy,
    shapes: TWO,
    out: true,
    mixes: true,
    call: (a, b, options) => a[name](b, options),
    ...more,
  };
  const withScalar = (scalar) => ({
    ...row,
    name: `${name} with the ${typeof scalar} ${scalar}`,
    scalar,
    shapes: [ONE[1]],
    mixes: false,
    // A power magnifies the rounding of its base by its exponent.
    ...(name === 'pow' && scalar === 300 && { complexUlps: 4 * scalar }),
    asListed: true,
    call: (a, options) => a[name](scalar, options),
  });
  const takesFloats = row.kinds?.includes('f') ?? true;
  return [row, ...[2, 300, -3n, true, ...(takesFloats ? [-0.75] : [])].map(withScalar)];
}

const close = (name, options, numpy) => ({
  name,
  numpy: `np.${numpy}`,
  shapes: TWO,
  ...TEST,
  ...COMPLEX,
  operands: 'compare',
  call: (a, b, more) => a[name.split(' ')[0]](b, { ...options, ...more }),
});

module.exports = [
  unary('neg', '-a', NUMERIC),
  unary('positive', '+a', NUMERIC),
  unary('abs', 'abs(a)', { ...SMOOTH, ...COMPLEX, ...ROUNDS, result: 'part' }),
  unary('conj', 'np.conj(a)', { ...SMOOTH, ...COMPLEX }),
  unary('angle', 'np.angle(a)', { ...REAL, ...COMPLEX, result: 'part' }),
  unary('sign', 'np.sign(a)', { ...NUMERIC, ...ROUNDS }),
  unary('square', 'np.square(a)', { ...NUMERIC, ...ROUNDS }),
  unary('relu', 'np.maximum(a, 0)', { ...NO_BOOL, anyZero: true }),
  ...['floor', 'ceil', 'trunc'].map((name) => unary(name, `np.${name}(a)`, SMOOTH)),
  unary('round', 'np.round(a)', { ...SMOOTH, ...COMPLEX }),
  unary('reciprocal', '1 / a', { ...POSITIVE, ...COMPLEX, ...ROUNDS, ulps: undefined }),
  unary('sqrt', 'np.sqrt(a)', { ...POSITIVE, ...COMPLEX, ...ROUNDS, ulps: undefined }),
  unary('rsqrt', '1 / np.sqrt(a)', { ...POSITIVE, ...COMPLEX }),
  ...['exp', 'expm1', 'sin', 'cos', 'sinh', 'cosh', 'tanh', 'atan', 'asinh'].map((name) => analytic(name, REAL)),
  ...['log', 'log1p', 'log2', 'log10'].map((name) => analytic(name, POSITIVE)),
  ...['tan', 'asin', 'acos', 'atanh'].map((name) => analytic(name, WITHIN_ONE)),
  analytic('acosh', { ...REAL, domain: [1.2, 3] }),
  unary('erf', 'np.vectorize(math.erf, otypes=[float])(a)', REAL),
  unary('sigmoid', 'np.exp(np.minimum(a, 0)) / (1 + np.exp(-abs(a)))', REAL),
  ...['isnan', 'isinf', 'isfinite'].map((name) => unary(name, `np.${name}(a)`, { ...TEST, ...COMPLEX })),
  unary('signbit', 'np.signbit(a)', TEST),
  unary('logicalNot', 'np.logical_not(a)', { ...TEST, ...COMPLEX }),
  unary('bitwiseNot', '~a', BITS),
  unary('nanToNum', 'np.nan_to_num(a)', { ...SMOOTH, ...COMPLEX, except: ['bfloat16'] }),
  unary('nanToNum with replacements', 'np.nan_to_num(a, nan=1.5, posinf=7, neginf=-9)', {
    ...COMPLEX,
    call: (a, options) => a.nanToNum({ nan: 1.5, posinf: 7, neginf: -9, ...options }),
  }),

  binary('add', 'a + b', { ...SMOOTH, ...COMPLEX }),
  binary('sub', 'a - b', NUMERIC),
  binary('mul', 'a * b', { ...SMOOTH, ...COMPLEX, ...ROUNDS, widensFactors: true }),
  binary('div', 'a / b', { ...POSITIVE, ...COMPLEX, ...ROUNDS, ulps: undefined, widensFactors: true }),
  binary('floorDiv', 'a // b', { ...NO_BOOL, domain: [0.3, 3] }),
  binary('mod', 'a % b', { ...NO_BOOL, domain: [0.3, 3] }),
  binary('pow', 'a ** b', { ...NUMERIC, ulps: 2, complexUlps: 32, domain: [0.3, 3] }),
  binary('maximum', 'np.maximum(a, b)', { ...SMOOTH, anyZero: true }),
  binary('minimum', 'np.minimum(a, b)', { ...SMOOTH, anyZero: true }),
  binary('atan2', 'np.atan2(a, b)', REAL),
  binary('hypot', 'np.hypot(a, b)', REAL),
  binary('logaddexp', 'np.logaddexp(a, b)', { ...REAL, floor: 1 }),
  binary('copysign', 'np.copysign(a, b)', { ...REAL, ulps: undefined }),
  binary('nextafter', 'np.nextafter(a, b)', { operands: 'float', anyZero: true, except: ['bfloat16'] }),
  ...Object.entries({ eq: '==', ne: '!=', lt: '<', le: '<=', gt: '>', ge: '>=' }).map(([name, sign]) =>
    binary(name, `a ${sign} b`, { ...ORDER, kinds: name === 'eq' || name === 'ne' ? 'biufcs' : 'biufs' }),
  ),
  binary('logicalAnd', 'np.logical_and(a, b)', TRUTH),
  binary('logicalOr', 'np.logical_or(a, b)', TRUTH),
  binary('logicalXor', 'np.logical_xor(a, b)', TRUTH),
  binary('bitwiseAnd', 'a & b', BITS),
  binary('bitwiseOr', 'a | b', BITS),
  binary('bitwiseXor', 'a ^ b', BITS),
  binary('bitwiseLeftShift', 'a << b', { kinds: 'iu' }),
  binary('bitwiseRightShift', 'a >> b', { kinds: 'iu' }),

  { ...close('isclose', {}, 'isclose(wide(a), wide(b))'), out: true, mixes: true },
  close(
    'isclose with options',
    { rtol: 0.25, atol: 0.5, equalNan: true },
    'isclose(wide(a), wide(b), 0.25, 0.5, True)',
  ),
  close('allclose', {}, 'allclose(wide(a), wide(b))'),
  {
    ...close(
      'allclose with options',
      { atol: 9, equalNan: true },
      'allclose(wide(a), wide(b), atol=9, equal_nan=True)',
    ),
    moderate: true,
  },
  ...[
    { name: 'clip', shapes: THREE, numpy: 'np.clip(a, b, c)', call: (a, b, c, options) => a.clip(b, c, options) },
    {
      name: 'clip from below',
      shapes: TWO,
      numpy: 'np.clip(a, b, None)',
      call: (a, b, options) => a.clip(b, null, options),
    },
    {
      name: 'clip from above',
      shapes: TWO,
      numpy: 'np.clip(a, None, b)',
      call: (a, b, options) => a.clip(null, b, options),
    },
    {
      name: 'clip to scalars',
      shapes: ONE,
      scalar: 2.5,
      numpy: 'np.clip(a, -1, b)',
      call: (a, options) => a.clip(-1, 2.5, options),
    },
  ].map((row) => ({ ...row, ...SMOOTH, out: true, anyZero: true })),
  {
    name: 'complex',
    numpy: 'joined(a, b)',
    call: complex,
    shapes: TWO,
    operands: 'float',
    result: 'complex',
    ...SMOOTH,
  },
  {
    name: 'where',
    numpy: 'np.where(a, b, c)',
    call: where,
    shapes: THREE,
    roles: ['mask'],
    kinds: 'biufcs',
    out: true,
    mixes: true,
    ...SMOOTH,
  },
].flat();
