// The operators for weights of a few bits.
const cases = require('../../support/onnx/block-cases.cjs');
const { elementType } = require('../../support/onnx/writer.cjs');
const { testAgainstNative } = require('./native.cjs');

function productCase(options, tolerance) {
  const { K, N, multiply } = cases.blockMatrix(options);
  // A built model declares no dtypes for its outputs.
  const formula = (g) =>
    [multiply(g, g.input([2, 9, K])), multiply(g, g.input([1, 1, K]), g.weight([N]))].map((y) =>
      g.Cast(y, { to: elementType('float32') }),
    );
  const { dtype } = options;
  return [`MatMulNBits ${JSON.stringify(options)}`, formula, { dtype, tolerance: tolerance ?? (dtype && 2e-3) }];
}

function tableCase(options) {
  const { shape, gather, lookUp } = cases.blockTable(options);
  const size = shape[gather];
  const formula = (g) => lookUp(g, g.input([2, 3], { dtype: 'int64', values: [0, size - 1, -1, -size, size, 1] }));
  return [`GatherBlockQuantized ${JSON.stringify(options)}`, formula, { tolerance: options.dtype ? 1e-3 : 1e-7 }];
}

// onnxruntime refuses 8 bits with float zeros, and misreads packed zeros beside any g_idx, even one that is in order.
const runsNatively = ({ bits, zeros, groups }) => (zeros === 'packed' ? !groups : !(zeros && bits === 8));

testAgainstNative([
  // A packed weight's input is rounded to int8.
  ...cases.PACKED_MATRICES.filter(runsNatively).map((options) => productCase(options, 0.015)),
  ...cases.PLAIN_MATRICES.filter(runsNatively).map((options) => productCase(options)),
  // It cannot infer the shape of zeros that are an input.
  ...[...cases.PACKED_TABLES, ...cases.PLAIN_TABLES.filter(({ variable }) => variable !== 'zeros')].map(tableCase),
]);
