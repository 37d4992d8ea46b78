// Each op, with the JavaScript that does the same job. loops.ts puts these fragments inside loops.

export type ResultType = 'Float32' | 'Float64' | 'Int32' | 'Uint8';

interface Common {
  /** A method of `Tensor`, or else a function of `flattensor/nn`, unless page.ts has its own call for it. */
  name: string;
  /** What follows the operands, or the axis, in the call. */
  args?: unknown[];
  /** Where the inputs lie. By default, -1 to 1. */
  range?: [number, number];
  result?: ResultType;
}

export interface MapCase extends Common {
  operands: 1 | 2;
  /** Sees the elements `a` and `b`, `row`, `column`, `rows`, `columns`, and `at`, their row-major place in `out`. */
  statement: string;
  /** The number of results, if that is not `rows * columns`. */
  size?: string;
}

/** Works along lanes: the rows, the columns, or the whole tensor. Names that start with `$` are a lane's state. */
export interface LaneCase extends Common {
  state: Record<string, number>;
  /** Each runs over the lane in turn, and also sees `k`, the element's place in a lane of `n`. */
  passes: string[];
  /** The lane's result. Without it, the passes write `out[at]`, and the op needs an axis. */
  finish?: string;
  /** Has `scratch`, as large as the input, and is left out of the check on scaling. */
  sorts?: boolean;
}

export type Case = MapCase | LaneCase;

function maps(operands: 1 | 2, formulas: Record<string, string>, more: Partial<MapCase> = {}): MapCase[] {
  return Object.entries(formulas).map(([name, formula]) => ({
    name,
    operands,
    statement: `out[at] = ${formula}`,
    ...more,
  }));
}

const fromMath = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, `Math.${name}(a)`]));

const POSITIVE: Partial<Common> = { range: [1, 3] };
const NEAR_ONE: Partial<Common> = { range: [0.999, 1.001] };
const BOOL: Partial<Common> = { result: 'Uint8' };

const UNARY = [
  ...maps(
    1,
    fromMath('abs sign floor ceil trunc round exp expm1 sin cos tan asin acos atan sinh cosh tanh asinh atanh'),
  ),
  ...maps(1, {
    neg: '-a',
    positive: 'a',
    square: 'a * a',
    reciprocal: '1 / a',
    erf: 'erf(a)',
    relu: 'a < 0 ? 0 : a',
    sigmoid: '1 / (1 + Math.exp(-a))',
    nanToNum: 'a !== a ? 0 : Math.abs(a) === Infinity ? Math.sign(a) * 3.4028234e38 : a',
  }),
  ...maps(1, { clip: 'a < -0.5 ? -0.5 : a > 0.5 ? 0.5 : a' }, { args: [-0.5, 0.5] }),
  ...maps(1, { ...fromMath('sqrt log log1p log2 log10 acosh'), rsqrt: '1 / Math.sqrt(a)' }, POSITIVE),
  ...maps(1, { isnan: '+(a !== a)', isinf: '+(Math.abs(a) === Infinity)', isfinite: '+Number.isFinite(a)' }, BOOL),
  ...maps(1, { signbit: '+(1 / a < 0)', logicalNot: '+(a === 0)' }, BOOL),
];

const ACTIVATIONS = maps(1, {
  silu: 'a / (1 + Math.exp(-a))',
  gelu: '0.5 * a * (1 + erf(a * Math.SQRT1_2))',
  hardswish: 'a * Math.min(Math.max(a + 3, 0), 6) / 6',
  leakyRelu: 'a > 0 ? a : 0.01 * a',
  elu: 'a > 0 ? a : Math.expm1(a)',
  softplus: 'a > 20 ? a : Math.log1p(Math.exp(a))',
});

const DIFF: MapCase = {
  name: 'diff',
  operands: 1,
  size: 'rows * (columns - 1)',
  statement: 'var previous; if (column > 0) out[at - row - 1] = a - previous; previous = a',
};

const BINARY = [
  ...maps(2, {
    add: 'a + b',
    sub: 'a - b',
    mul: 'a * b',
    div: 'a / b',
    floorDiv: 'Math.floor(a / b)',
    mod: 'a - Math.floor(a / b) * b',
    maximum: 'Math.max(a, b)',
    minimum: 'Math.min(a, b)',
    atan2: 'Math.atan2(a, b)',
    hypot: 'Math.sqrt(a * a + b * b)',
    logaddexp: 'Math.max(a, b) + Math.log1p(Math.exp(-Math.abs(a - b)))',
    copysign: '1 / b < 0 ? -Math.abs(a) : Math.abs(a)',
    nextafter: 'nextafter(a, b)',
    where: 'a < b ? a : b',
  }),
  ...maps(2, { pow: 'a ** b' }, POSITIVE),
  ...maps(
    2,
    { eq: '+(a === b)', ne: '+(a !== b)', lt: '+(a < b)', le: '+(a <= b)', gt: '+(a > b)', ge: '+(a >= b)' },
    BOOL,
  ),
  ...maps(2, { logicalAnd: '+(a !== 0 && b !== 0)', logicalOr: '+(a !== 0 || b !== 0)' }, BOOL),
  ...maps(
    2,
    { logicalXor: '+((a !== 0) !== (b !== 0))', isclose: '+(Math.abs(a - b) <= 1e-8 + 1e-5 * Math.abs(b))' },
    BOOL,
  ),
];

const TWICE = '2 * rows * columns';

const COPIES: MapCase[] = [
  ...maps(1, { clone: 'a', contiguous: 'a', flatten: 'a', toTypedArray: 'a', copyFrom: 'a' }),
  ...maps(1, { tril: 'column <= row ? a : 0', triu: 'column >= row ? a : 0' }),
  ...maps(1, { 'astype float64': 'a' }, { args: ['float64'], result: 'Float64' }),
  ...maps(1, { 'astype int32': 'a' }, { args: ['int32'], result: 'Int32', ...POSITIVE }),
  ...maps(1, { 'astype uint8': 'a' }, { args: ['uint8'], result: 'Uint8', ...POSITIVE }),
  { name: 'roll', operands: 1, args: [1, 1], statement: 'out[column === columns - 1 ? at - column : at + 1] = a' },
  { name: 'take', operands: 1, statement: 'out[at + columns - 1 - 2 * column] = a' },
  {
    name: 'pad',
    operands: 1,
    args: [1],
    size: '(rows + 2) * (columns + 2)',
    statement: 'out[at + columns + 2 * row + 3] = a',
  },
  { name: 'tile', operands: 1, args: [[2, 1]], size: TWICE, statement: 'out[at] = out[at + rows * columns] = a' },
  { name: 'repeat', operands: 1, args: [2, 1], size: TWICE, statement: 'out[2 * at] = out[2 * at + 1] = a' },
  { name: 'concat', operands: 2, size: TWICE, statement: 'out[at] = a; out[at + rows * columns] = b' },
  { name: 'stack', operands: 2, size: TWICE, statement: 'out[2 * at] = a; out[2 * at + 1] = b' },
];

function fold(name: string, start: number, pass: string, finish = '$s', more: Partial<LaneCase> = {}): LaneCase {
  return { name, state: { s: start }, passes: [pass], finish, ...more };
}

function extremes(suffix: 'min' | 'max', start: number, beats: string): LaneCase[] {
  const passes = [`if (a ${beats} $s || a !== a) { $s = a; $place = k }`];
  return [
    fold(suffix, start, `if (a ${beats} $s || a !== a) $s = a`),
    fold(`nan${suffix}`, start, `if (a ${beats} $s) $s = a`),
    { name: `arg${suffix}`, state: { s: start, place: 0 }, passes, finish: '$place', result: 'Int32' },
  ];
}

const SPREAD = { state: { s: 0, squares: 0 }, passes: ['$s += a', '$squares += (a - $s * (1 / n)) ** 2'] };
const PEAK = { state: { peak: -Infinity, s: 0 } };
const FIND_PEAK = 'if (a > $peak) $peak = a';
const SUM_POWERS = '$s += Math.exp(a - $peak)';
const SORTED = { state: {}, passes: ['scratch[lane * n + k] = a'], sorts: true };
const quantile = (share: number) => `quantile(scratch.subarray(lane * n, lane * n + n), ${String(share)})`;

const ALONG_LANES: LaneCase[] = [
  fold('sum', 0, '$s += a'),
  fold('mean', 0, '$s += a', '$s / n'),
  fold('prod', 1, '$s *= a', '$s', NEAR_ONE),
  fold('norm', 0, '$s += a * a', 'Math.sqrt($s)'),
  fold('nansum', 0, 'if (a === a) $s += a'),
  { name: 'nanmean', state: { s: 0, count: 0 }, passes: ['if (a === a) { $s += a; $count++ }'], finish: '$s / $count' },
  fold('countNonzero', 0, 'if (a !== 0) $s++'),
  // On these inputs, neither can stop early.
  fold('any', 0, 'if (a !== 0) $s = 1', '$s', { ...BOOL, range: [0, 0] }),
  fold('all', 1, 'if (a === 0) $s = 0', '$s', { ...BOOL, ...POSITIVE }),
  ...extremes('min', Infinity, '<'),
  ...extremes('max', -Infinity, '>'),
  { name: 'var', ...SPREAD, finish: '$squares / n' },
  { name: 'std', ...SPREAD, finish: 'Math.sqrt($squares / n)' },
  { name: 'logsumexp', ...PEAK, passes: [FIND_PEAK, SUM_POWERS], finish: '$peak + Math.log($s)' },
  { name: 'median', ...SORTED, finish: quantile(0.5) },
  { name: 'quantile', ...SORTED, finish: quantile(0.25) },
  { name: 'cumsum', state: { s: 0 }, passes: ['out[at] = $s += a'] },
  { name: 'cumprod', state: { s: 1 }, passes: ['out[at] = $s *= a'], ...NEAR_ONE },
  { name: 'softmax', ...PEAK, passes: [FIND_PEAK, '$s += out[at] = Math.exp(a - $peak)', 'out[at] /= $s'] },
  {
    name: 'logSoftmax',
    ...PEAK,
    passes: [FIND_PEAK, SUM_POWERS, 'if (k === 0) $peak += Math.log($s); out[at] = a - $peak'],
  },
];

export const CASES: Case[] = [...UNARY, ...ACTIVATIONS, DIFF, ...BINARY, ...COPIES, ...ALONG_LANES];

/** The axes to try an op along. Null stands for all of them, and for ops that take none. */
export function axesOf(op: Case): (number | null)[] {
  if ('statement' in op) return [null];
  return op.finish === undefined ? [0, 1] : [null, 0, 1];
}
