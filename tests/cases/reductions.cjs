// The second shape is wide enough for whole vectors along and across its lines.
const SHAPES = [[[3, 4, 5]], [[9, 1, 27]]];
const AXES = [
  [null, 'None'],
  [0, '0'],
  [-1, '-1'],
  [[2, 0], '(2, 0)', true],
];

const SMOOTH = { differentiable: true };
const COMPLEX = { kinds: 'biufc' };
// The floor is the size of the terms, which may cancel.
const SUM = { ...SMOOTH, ...COMPLEX, result: 'sum', moderate: true, ulps: 8, floor: 32 };
const REAL = { ...SMOOTH, result: 'float', moderate: true, ulps: 8, floor: 4 };
const CENTRE = { ...REAL, result: 'precise' };
const SIZE = { ...REAL, ...COMPLEX, result: 'magnitude' };
const EXTREME = { ...SMOOTH, anyZero: true };
const PRODUCT = { ...SUM, ulps: 32, floor: 0, anyZero: true };

/** `numpy` is called with the array, `axis`, `keepdims`, and what it has after its name. */
function reduction(name, numpy, more, options) {
  const [method] = name.split(' ');
  const [callee, ...rest] = numpy.split(', ');
  return AXES.map(([axis, python, keepdims = false]) => ({
    name: `${name} over ${JSON.stringify(axis)}`,
    numpy: `${callee}(${['a', `axis=${python}`, `keepdims=${keepdims ? 'True' : 'False'}`, ...rest].join(', ')})`,
    call: (a, extra) => a[method](axis, { keepdims, ...options, ...extra }),
    shapes: SHAPES,
    out: true,
    needsAxis: axis !== null,
    ...more,
  }));
}

function along(name, numpy, axes, more) {
  return axes.map((axis) => ({
    name: `${name} along ${axis}`,
    numpy: numpy.replaceAll('AXIS', axis ?? 'None'),
    call: (a, options) => a[name](axis, options),
    shapes: SHAPES,
    out: true,
    needsAxis: axis !== null,
    ...more,
  }));
}

const norm = (ord, python) => reduction(`norm ${ord}`, `norm, ord=${python}`, { ...SIZE, ulps: 16 }, { ord });

module.exports = [
  reduction('sum', 'np.sum', SUM),
  reduction('nansum', 'np.nansum', SUM),
  reduction('prod', 'np.prod', PRODUCT),
  reduction('mean', 'np.mean', { ...CENTRE, ...COMPLEX }),
  reduction('nanmean', 'np.nanmean', { ...CENTRE, ...COMPLEX }),
  reduction('var', 'np.var', SIZE),
  reduction('std', 'np.std', SIZE),
  reduction('var of a sample', 'np.var, ddof=1', SIZE, { correction: 1 }),
  reduction('std of a sample', 'np.std, ddof=1.5', SIZE, { correction: 1.5 }),
  reduction('logsumexp', 'logsumexp', REAL),
  reduction('median', 'median', { ...CENTRE, ulps: 1 }),
  ...['min', 'max', 'nanmin', 'nanmax'].map((name) => reduction(name, `np.${name}`, EXTREME)),
  reduction('argmin', 'over_axes, of=np.argmin', { result: 'int32' }),
  reduction('argmax', 'over_axes, of=np.argmax', { result: 'int32' }),
  reduction('countNonzero', 'np.count_nonzero', { ...COMPLEX, result: 'int32' }),
  reduction('any', 'np.any', { ...COMPLEX, result: 'bool' }),
  reduction('all', 'np.all', { ...COMPLEX, result: 'bool' }),
  reduction('norm', 'norm', SIZE),
  norm(1, '1'),
  norm(3, '3'),
  norm(Infinity, 'np.inf'),
  norm(-Infinity, '-np.inf'),
  reduction('norm 0', 'norm, ord=0', { ...COMPLEX, result: 'magnitude' }, { ord: 0 }),
  { name: 'sum over no axes', numpy: 'np.sum(a, axis=())', call: (a) => a.sum([]), shapes: SHAPES, ...SUM },

  along('cumsum', 'np.cumsum(a, AXIS)', [null, 0, 1, -1], SUM),
  along('cumprod', 'np.cumprod(a, AXIS)', [null, 0, 1, -1], PRODUCT),
  along('softmax', 'np.exp(log_softmax(a, AXIS))', [0, 1, -1], { ...REAL, ulps: 16, floor: 0 }),
  along('logSoftmax', 'log_softmax(a, AXIS)', [0, 1, -1], REAL),
  [[], [2, 1], [0, 0], [7, 0]].map((args) => ({
    name: `diff (${args})`,
    numpy: `np.diff(${['a', ...args]})`,
    call: (a) => a.diff(...args),
    shapes: SHAPES,
    needsAxis: true,
    // NumPy has no bfloat16 to round the steps to.
    except: args[0] > 1 ? ['bfloat16'] : [],
    ...SMOOTH,
    ...COMPLEX,
  })),
].flat();
