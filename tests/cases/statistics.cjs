// The floor is the size of the terms, which may cancel.
const SUMS = { kinds: 'biufc', moderate: true, ulps: 16, floor: 32, differentiable: true };
// One value that is not finite would spread to a whole row and column.
const SPREAD = { ...SUMS, result: 'float', finite: true, floor: 4 };
const CENTRE = { ...SUMS, result: 'precise', floor: 4 };

const row = (name, numpy, call, shapes, more) => ({ name, numpy, call, shapes, ...SUMS, ...more });

const COUNTS = [1, 0, 3, 2, 1, 1, 4];
const SHARES = [0.5, 2, 0.25, 1, 0, 3, 1.5];
const KNOTS = [-1.5, -0.5, 0, 0, 1.25, 3];

const distance = (p, python = p) =>
  row(
    `cdist of order ${p}`,
    `np.linalg.norm(wide(a)[..., None, :] - wide(b)[..., None, :, :], ${python}, -1)`,
    (a, b) => a.cdist(b, { p }),
    // The last shapes are large enough for the matrix product.
    [
      [
        [2, 1, 4, 3],
        [3, 5, 3],
      ],
      ...(p === 2
        ? [
            [
              [2, 9, 10],
              [11, 10],
            ],
          ]
        : []),
    ],
    { kinds: 'biuf', result: 'float', floor: 1, ulps: 32, asListed: true },
  );

const convolution = (mode) =>
  row(
    `convolve ${mode}`,
    `np.convolve(a, b, "${mode}")`,
    (a, b) => a.convolve(b, { mode }),
    [
      [[19], [4]],
      [[3], [8]],
      [[5], [5]],
    ],
    { mixes: mode === 'full' },
  );

// prettier-ignore
module.exports = [
  row('average', 'np.average(wide(a), 1, keepdims=True)', (a) => a.average(1, { keepdims: true }), [[[3, 4, 5]]], { ...CENTRE, asListed: true }),
  row('average by weights along axes', 'np.average(wide(a), (2, 0), [[1, 2], [3, 0.5], [-1, 4]])',
    (a) => a.average([2, 0], { weights: [[1, 2], [3, 0.5], [-1, 4]] }), [[[2, 4, 3]]], CENTRE),
  row('average by a tensor', 'weighted_mean(a, b)', (a, b) => a.average(-1, { weights: b }), [[[3, 9], [3, 9]], [[3, 9], [9]]],
    { ...CENTRE, finite: true, floor: 256, domain: [0.5, 2], asListed: true }),
  row('cov', 'np.cov(wide(a))', (a) => a.cov(), [[[3, 7]], [[7]], [[1, 5]]], SPREAD),
  row('cov of weighted columns', `np.cov(wide(a), rowvar=False, ddof=2, fweights=[${COUNTS}], aweights=[${SHARES}])`,
    (a) => a.cov({ rowvar: false, correction: 2, fweights: COUNTS, aweights: SHARES }), [[[7, 3]]], { ...SPREAD, asListed: true }),
  row('corrcoef', 'np.corrcoef(wide(a))', (a) => a.corrcoef(), [[[3, 9]], [[7]]], { ...SPREAD, floor: 1 }),
  row('interp', `np.interp(a, [${KNOTS}], b)`, (a, b) => a.interp(KNOTS, b), [[[5, 9], [6]]], { ...CENTRE, kinds: 'biuf' }),
  row('interp with ends', `np.interp(a, [${KNOTS}], b, -7, 8)`, (a, b) => a.interp(KNOTS, b, { left: -7, right: 8 }), [[[27], [6]]],
    { ...CENTRE, kinds: 'biuf' }),
  row('interp with a period', 'np.interp(a, [3, -0.5, 1.25, 6.5], b, period=2.25)',
    (a, b) => a.interp([3, -0.5, 1.25, 6.5], b, { period: 2.25 }), [[[27], [4]]], { ...CENTRE, kinds: 'biuf' }),
  ...[0, 0.5, 1, 2, 3].map((p) => distance(p)),
  distance(Infinity, 'np.inf'),
  ...['full', 'same', 'valid'].map(convolution),
  row('kron', 'np.kron(a, b)', (a, b) => a.kron(b), [[[2, 3], [4, 2]], [[3], [2, 2, 2]], [[2, 1, 3], []]], { mixes: true }),
];
