// Lines of 70 are past insertion sort, and long enough for a heap.
const SHAPES = [[[4, 3, 5]], [[3, 70]]];
const ANY = { kinds: 'biufs', shapes: SHAPES };
const UNORDERED = { kinds: 'biufcs' };
const VALUES = { ...ANY, differentiable: true };
const BINNED = { shapes: SHAPES, moderate: true, operands: 'own', ulps: 4, floor: 4 };

const sorts = [null, 0, -1].flatMap((axis) =>
  [false, true].flatMap((descending) => {
    const variant = `${descending ? 'down' : 'up'} along ${axis}`;
    const python = axis ?? 'None';
    const order = descending ? `descending_order(a, ${python})` : `np.argsort(a, ${python}, kind="stable")`;
    const common = { needsAxis: axis !== null };
    return [
      {
        name: `argsort ${variant}`,
        numpy: order,
        call: (a) => a.argsort(axis, { descending }),
        result: 'int32',
        ...ANY,
        ...common,
      },
      {
        name: `sort ${variant}`,
        numpy: descending ? `np.flip(np.sort(a, ${python}), ${python})` : `np.sort(a, ${python})`,
        call: (a) => a.sort(axis, { descending }),
        anyZero: true,
        ...VALUES,
        ...common,
      },
    ];
  }),
);

const topk = (k, axis, largest) => ({
  name: `topk ${k} ${largest ? 'largest' : 'least'} along ${axis}`,
  numpy: `(np.take_along_axis(a, i := np.take(${largest ? `descending_order(a, ${axis})` : `np.argsort(a, ${axis}, kind="stable")`}, first(${k}, a.shape[${axis}]), ${axis}), ${axis}), i)`,
  call: (a) => a.topk(k, axis, { largest }),
  result: ['same', 'int32'],
  ...VALUES,
});

const unique = (name, parts) => ({
  name,
  numpy: `np.unique(one_nan(a), ${parts.map((part) => `return_${part}=True`)})`,
  call: (a) => a[name](),
  result: ['same', ...parts.map(() => 'int32')],
  anyZero: true,
  ...ANY,
  ...UNORDERED,
});

const quantile = (q, axis, method, keepdims = false) => ({
  name: `quantile ${q} over ${axis}, ${method}`,
  numpy: `quantile(a, ${JSON.stringify(q)}, axis=${axis ?? 'None'}, method="${method}", keepdims=${keepdims ? 'True' : 'False'})`,
  call: (a, options) => a.quantile(q, axis, { method, keepdims, ...options }),
  shapes: SHAPES,
  result: 'precise',
  moderate: true,
  ulps: 2,
  floor: 4,
  out: true,
  needsAxis: axis !== null,
  differentiable: true,
});

// prettier-ignore
const PAIRS = [[[23], [4, 6]], [[1], [3]]];
const WEIGHED = [[[40], [40]]];

module.exports = [
  ...sorts,
  topk(3, -1, true),
  topk(4, -1, false),
  topk(2, 0, true),
  topk(0, -1, true),
  ...['left', 'right'].map((side) => ({
    name: `searchsorted ${side}`,
    numpy: `np.searchsorted(a, b, "${side}")`,
    call: (a, b) => a.searchsorted(b, { side }),
    ...ANY,
    shapes: PAIRS,
    roles: ['sorted'],
    operands: 'compare',
    result: 'int32',
    mixes: side === 'left',
  })),
  {
    name: 'isin',
    numpy: 'np.isin(a, b)',
    call: (a, b) => a.isin(b),
    ...ANY,
    ...UNORDERED,
    shapes: PAIRS,
    operands: 'compare',
    result: 'bool',
    mixes: true,
  },
  {
    name: 'nonzero',
    numpy: 'np.nonzero(a)',
    call: (a) => a.nonzero(),
    kinds: 'biufc',
    shapes: SHAPES,
    result: 'int32',
  },
  unique('unique', []),
  unique('uniqueCounts', ['counts']),
  unique('uniqueInverse', ['inverse']),
  unique('uniqueAll', ['index', 'inverse', 'counts']),
  quantile(0.3, null, 'linear'),
  quantile([0, 0.25, 0.9, 1], -1, 'linear'),
  quantile([0.5, 0.75], 0, 'linear', true),
  ...['lower', 'higher', 'nearest', 'midpoint'].map((method) => quantile([0, 0.125, 0.5, 0.7], -1, method)),
  {
    name: 'bincount',
    numpy: 'np.bincount(a, minlength=3)',
    call: (a) => a.bincount({ minlength: 3 }),
    shapes: [[[40]], [[2, 2]]],
    roles: [{ below: 9, from: 0 }],
    result: 'int32',
  },
  {
    name: 'bincount with weights',
    numpy: 'np.bincount(a, b, 12)',
    call: (a, weights) => a.bincount({ weights, minlength: 12 }),
    ...BINNED,
    shapes: WEIGHED,
    roles: [{ below: 9, from: 0 }],
    result: 'summary',
    differentiable: true,
  },
  ...[
    { name: 'histogram', numpy: 'np.histogram(wide(a), 8)', call: (a) => a.histogram(8), result: ['int32', 'summary'] },
    {
      name: 'histogram as a density in a range',
      numpy: 'np.histogram(wide(a), 4, (-1, 3), density=True)',
      call: (a) => a.histogram(4, { range: [-1, 3], density: true }),
      result: ['working', 'summary'],
    },
    {
      name: 'histogram with weights',
      numpy: 'np.histogram(wide(a), 4, (-1, 3), weights=wide(b))',
      call: (a, weights) => a.histogram(4, { range: [-1, 3], weights }),
      shapes: WEIGHED,
    },
    {
      name: 'histogram between edges',
      numpy: 'np.histogram(wide(a), edges(b))',
      call: (a, b) => a.histogram(b),
      shapes: [[[5, 9], [4]]],
      roles: ['value', 'sorted'],
      result: ['int32', 'summary'],
    },
  ].map((row) => ({ ...BINNED, result: 'summary', ...row })),
];
