const { einsum } = require('flattensor');

// The floor is the size of the terms, which may cancel.
const PRODUCT = { kinds: 'biufc', moderate: true, ulps: 8, floor: 32, differentiable: true };

const row = (name, numpy, call, shapes, more) => ({ name, numpy, call, shapes, ...PRODUCT, ...more });

const contraction = (spec, ...shapes) =>
  row(
    `einsum ${spec}`,
    `np.einsum("${spec}", ${[...'abc'].slice(0, shapes.length)})`,
    (...inputs) => einsum(spec, ...inputs),
    [shapes],
    {
      // A result that is only rearranged may be a view.
      view: shapes.length === 1,
    },
  );

// prettier-ignore
module.exports = [
  row('matmul', 'a @ b', (a, b, options) => a.matmul(b, options), [
    [[5, 7], [7, 9]], [[7], [7]], [[7], [2, 7, 3]], [[2, 5, 7], [7]], [[2, 1, 3, 4], [5, 4, 2]], [[3, 4], [5, 2]],
  ], { out: true, mixes: true }),
  row('dot', 'np.dot(a, b)', (a, b) => a.dot(b), [[[2, 3, 4], [5, 4, 6]], [[7], [7]], [[3, 4], [4]], [[3], []]], { mixes: true }),
  row('outer', 'np.outer(a, b)', (a, b) => a.outer(b), [[[2, 3], [5]]]),
  row('vecdot', 'np.vecdot(a, b)', (a, b) => a.vecdot(b), [[[2, 1, 5], [3, 5]]]),
  row('vecdot along 0', 'np.vecdot(a, b, axis=0)', (a, b) => a.vecdot(b, 0), [[[5, 3], [5, 3]]]),
  row('tensordot', 'np.tensordot(a, b)', (a, b) => a.tensordot(b), [[[2, 3, 4], [3, 4, 5]]]),
  row('tensordot of pairs', 'np.tensordot(a, b, ([2, 0], [0, -1]))', (a, b) => a.tensordot(b, [[2, 0], [0, -1]]), [[[2, 3, 4], [4, 5, 2]]]),
  row('trace', 'np.trace(a, 1)', (a) => a.trace(1), [[[4, 5, 2]]], { result: 'sum' }),
  contraction('bij,bjk->bik', [2, 3, 4], [2, 4, 5]),
  contraction('...ij,kj', [2, 3, 4], [5, 4]),
  contraction('i,ij,j->', [3], [3, 4], [4]),
  contraction('iij->ji', [3, 3, 2]),
  contraction('ijk->j', [2, 3, 4]),
];
