const { concat, meshgrid, stack } = require('flattensor');

const MOVES = { kinds: 'biufcs', differentiable: true };
const CUBE = { ...MOVES, shapes: [[[4, 3, 5]]] };
const WRITES = { kinds: 'biufcs', operands: 'own', writes: true };
const ADDS = { kinds: 'biufc', differentiable: true, moderate: true, ulps: 4, floor: 8 };
const BY_INDEX = { roles: ['value', { below: 5 }] };
const BY_MASK = { roles: ['value', 'mask'] };

const row = (name, numpy, call, ...more) => Object.assign({ name, numpy, call }, ...more);
const on = (...shapes) => ({ shapes: [shapes] });

const pad = (mode) =>
  row(
    `pad ${mode}`,
    `np.pad(a, [[1, 0], [7, 2], [0, 3]], "${mode}")`,
    (a) =>
      a.pad(
        [
          [1, 0],
          [7, 2],
          [0, 3],
        ],
        { mode },
      ),
    CUBE,
    {
      // NumPy pads strings with "0".
      except: mode === 'constant' ? ['string'] : [],
    },
  );

module.exports = [
  row('take', 'np.take(a, b, 1)', (a, b) => a.take(b, 1), MOVES, BY_INDEX, on([3, 5, 4], [2, 6]), { needsAxis: true }),
  row('take flat', 'np.take(a, b)', (a, b) => a.take(b), MOVES, BY_INDEX, on([2, 3], [7])),
  row('takeAlongAxis', 'np.take_along_axis(a, b, 1)', (a, b) => a.takeAlongAxis(b, 1), MOVES, BY_INDEX, {
    shapes: [
      [
        [3, 5, 4],
        [3, 7, 4],
      ],
      [
        [3, 5, 1],
        [1, 2, 4],
      ],
    ],
  }),
  row('put', 'assign(a, (slice(None), b), c)', (a, b, c) => a.put(b, c, 1), WRITES, BY_INDEX, on([3, 5], [7], [3, 7])),
  row(
    'putAlongAxis',
    'np.put_along_axis(a, b, c, 1) or a',
    (a, b, c) => a.putAlongAxis(b, c, 1),
    WRITES,
    BY_INDEX,
    on([3, 5], [3, 7], [3, 7]),
  ),
  row(
    'indexAdd',
    'add_at(a, (slice(None), b), c)',
    (a, b, c) => a.indexAdd(b, c, 1),
    ADDS,
    BY_INDEX,
    on([3, 5], [7], [3, 7]),
    { mixes: true },
  ),
  row(
    'scatterAdd',
    'add_at(a, (np.arange(len(a))[:, None], b), c)',
    (a, b, c) => a.scatterAdd(b, c, 1),
    ADDS,
    BY_INDEX,
    on([3, 5], [3, 7], [3, 7]),
  ),
  row('maskedSelect', 'a[b]', (a, b) => a.maskedSelect(b), MOVES, BY_MASK, on([3, 5, 2], [3, 5])),
  row(
    'maskedAssign',
    'assign(a, b, c)',
    (a, b, c) => a.maskedAssign(b, c),
    WRITES,
    BY_MASK,
    on([3, 5, 2], [3, 5], [2]),
  ),
  row('maskedFill', 'np.where(b, c, a)', (a, b, c) => a.maskedFill(b, c), MOVES, BY_MASK, on([3, 5], [5], [])),
  row('oneHot', 'np.eye(5)[a]', (a) => a.oneHot(5), on([3, 4]), { roles: [{ below: 5, from: 0 }], result: 'float32' }),

  row('concat', 'np.concat([a, b], 1)', (a, b) => concat([a, b], 1), MOVES, on([3, 5, 2], [3, 4, 2]), { mixes: true }),
  row('concat flat', 'np.concat([a, b, c], None)', (a, b, c) => concat([a, b, c], null), MOVES, on([3, 2], [4], [])),
  row('stack', 'np.stack([a, b], -1)', (a, b) => stack([a, b], -1), MOVES, on([3, 5], [3, 5]), { mixes: true }),
  row('meshgrid', 'np.meshgrid(a, b, c)', (a, b, c) => meshgrid(a, b, c), MOVES, on([3], [4], [2]), { view: true }),
  row(
    'meshgrid ij',
    'np.meshgrid(a, b, indexing="ij")',
    (a, b) => meshgrid(a, b, { indexing: 'ij' }),
    MOVES,
    on([3], [4]),
    { view: true },
  ),
  row('tile', 'np.tile(a, (2, 1, 1, 3))', (a) => a.tile([2, 1, 1, 3]), CUBE),
  row('repeat', 'np.repeat(a, 3, 1)', (a) => a.repeat(3, 1), CUBE, { needsAxis: true }),
  row('repeat flat', 'np.repeat(a, 2)', (a) => a.repeat(2), CUBE),
  row('repeat by counts', 'np.repeat(a, b, 0)', (a, b) => a.repeat(b, 0), MOVES, on([6, 2], [6]), {
    roles: ['value', { below: 4, from: 0 }],
    needsAxis: true,
  }),
  row('roll', 'np.roll(a, (1, -7), (0, 2))', (a) => a.roll([1, -7], [0, 2]), CUBE),
  row('roll flat', 'np.roll(a, 8)', (a) => a.roll(8), CUBE),
  ...['constant', 'edge', 'reflect', 'symmetric', 'wrap'].map(pad),
  row('pad with a value', 'np.pad(a, (1, 2), constant_values=1)', (a) => a.pad([1, 2], { value: 1 }), CUBE, {
    kinds: 'biufc',
  }),
  row('tril', 'np.tril(a, 1)', (a) => a.tril(1), CUBE),
  row('triu', 'np.triu(a, -1)', (a) => a.triu(-1), CUBE),
  row('diag', 'np.diag(a, 1)', (a) => a.diag(1), MOVES, { shapes: [[[4]], [[3, 5]]] }),
];
