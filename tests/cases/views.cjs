const { broadcastArrays } = require('flattensor');
const { DTYPES } = require('../support/checks/naive.cjs');

const CUBE = [[[4, 3, 6]]];
const MOVES = { kinds: 'biufcs', shapes: CUBE, differentiable: true };

const view = (name, numpy, call, more) => ({ name, numpy, call, ...MOVES, view: true, ...more });
const copy = (name, numpy, call, more) => ({ name, numpy, call, ...MOVES, ...more });
const write = (name, statement, call, more) => ({
  name,
  numpy: statement,
  call,
  kinds: 'biufcs',
  operands: 'own',
  writes: true,
  ...more,
});

module.exports = [
  view('reshape', 'a.reshape(2, -1, 3)', (a) => a.reshape([2, -1, 3])),
  view('flatten', 'a.flatten()', (a) => a.flatten()),
  view('transpose', 'a.transpose(1, -1, 0)', (a) => a.transpose([1, -1, 0])),
  view('T', 'a.T', (a) => a.T),
  view('matrixTranspose', 'np.matrix_transpose(a)', (a) => a.matrixTranspose()),
  view('swapaxes', 'a.swapaxes(0, -1)', (a) => a.swapaxes(0, -1)),
  view('moveaxis', 'np.moveaxis(a, [0, 1], [-1, 0])', (a) => a.moveaxis([0, 1], [-1, 0])),
  view('slice', 'a[1:, ::-2, None, -2]', (a) => a.slice('1:', '::-2', null, -2)),
  view('slice past the ends', 'a[-9:9:3, ..., 7:-8:-2]', (a) => a.slice([-9, 9, 3], '...', '7:-8:-2')),
  view('squeeze', 'a.squeeze()', (a) => a.squeeze(), { shapes: [[[3, 1, 2, 1]]] }),
  view('squeeze one axis', 'a.squeeze(1)', (a) => a.squeeze(1), { shapes: [[[3, 1, 2, 1]], ...CUBE] }),
  view('expandDims', 'np.expand_dims(a, (0, -1))', (a) => a.expandDims([0, -1])),
  view('flip', 'np.flip(a)', (a) => a.flip()),
  view('flip some axes', 'np.flip(a, (0, -1))', (a) => a.flip([0, -1])),
  view('broadcastTo', 'np.broadcast_to(a, (2, 4, 5, 6))', (a) => a.broadcastTo([2, 4, 5, 6]), {
    shapes: [[[4, 1, 6]], ...CUBE],
  }),
  view('broadcastArrays', 'np.broadcast_arrays(a, b)', (a, b) => broadcastArrays(a, b), {
    shapes: [
      [
        [4, 1, 6],
        [3, 1],
      ],
    ],
  }),
  view('asReadOnly', 'a', (a) => a.asReadOnly()),
  view('asStrided', 'np.broadcast_to(a[1:2], (3, 2))', (a) => a.asStrided([3, 2], [0, 0], a.strides[0]), {
    shapes: [[[5]]],
    asListed: true,
  }),
  view('diagonal', 'a.diagonal(-1, 2, 0)', (a) => a.diagonal(-1, { axis1: 2, axis2: 0 })),
  view('unfold', 'np.lib.stride_tricks.sliding_window_view(a, 3, 2)[:, :, ::2]', (a) => a.unfold(2, 3, 2)),
  view('split', 'np.split(a, 2, -1)', (a) => a.split(2, -1)),
  view('split at indices', 'np.split(a, [1, 3, 9])', (a) => a.split([1, 3, 9])),
  view('unstack', 'np.unstack(a, axis=1)', (a) => a.unstack(1)),
  view('real', 'a.real', (a) => a.real(), { kinds: 'biufc', result: 'part' }),
  view('imag', 'a.imag', (a) => a.imag(), { kinds: 'biufc', result: 'part', differentiable: false }),
  view('detach', 'a', (a) => a.detach(), { differentiable: false }),

  copy('clone', 'a', (a) => a.clone()),
  copy('contiguous', 'a', (a) => a.contiguous()),
  ...DTYPES.map((dtype) =>
    copy(`astype ${dtype}`, 'a', (a) => a.astype(dtype), {
      shapes: [[[9, 13]]],
      result: dtype,
      differentiable: dtype === 'float64',
    }),
  ),

  write('copyFrom', 'assign(a, ..., b)', (a, b) => a.copyFrom(b), {
    shapes: [
      [
        [4, 3, 6],
        [3, 1],
      ],
    ],
    mixes: true,
  }),
  write('fill', 'assign(a, ..., b)', (a, b) => a.fill(b), { shapes: [[[4, 3, 6], []]] }),
  write('set', 'assign(a, (1, -1), b)', (a, b) => a.set([1, -1], b), { shapes: [[[4, 3, 6], [6]]] }),
];
