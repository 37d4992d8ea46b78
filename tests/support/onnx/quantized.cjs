// Small quantised models. A value is `{ dtype, shape, values }`.
const { tensor, tidy } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { seededValues } = require('../checks/expect.cjs');
const { sizeOf } = require('../checks/naive.cjs');
const { mapValues } = require('../files/foreign-tensors.cjs');
const { node, onnxModel, stored, type } = require('./writer.cjs');

const lowestOf = (dtype) => (dtype === 'int8' ? -128 : 0);

/** `valueAt` takes a repeatable number between -1 and 1, and the index. */
const valueFrom = (dtype, shape, seed, valueAt) => ({
  dtype,
  shape,
  values: Array.from(seededValues(sizeOf(shape), seed), valueAt),
});

/** Bytes spread evenly over their whole range. */
const bytes = (dtype, shape, seed) =>
  valueFrom(dtype, shape, seed, (unit) => Math.min(Math.floor(128 * unit) + 128, 255) + lowestOf(dtype));

/** Between half of `size` and one and a half times it. */
const scales = (shape, seed, size = 0.02) =>
  valueFrom('float32', shape, seed, (unit) => Math.fround(size * (1 + unit / 2)));
const floats = (shape, seed, size = 1) => valueFrom('float32', shape, seed, (unit) => Math.fround(size * unit));
const scalar = (dtype, value) => ({ dtype, shape: [], values: [dtype === 'float32' ? Math.fround(value) : value] });

/** Nodes are the arguments of `node`. */
const modelOf = ({ inputs, constants = {}, nodes, outputs = ['y'], opset = 21 }) =>
  onnxModel({
    opset,
    opsets: { 'com.microsoft': 1 },
    inputs: mapValues(inputs, ({ dtype, shape }) => type(dtype, shape)),
    outputs,
    initializers: mapValues(constants, ({ dtype, shape, values }) => stored(dtype, shape, values)),
    nodes: nodes.map((each) => node(...each)),
  });

/** A graph of one node, whose operands are in its order. Those named in `variables` are inputs, and the rest constant. */
function oneNode(op, operands, attributes = {}, variables = ['x'], outputs = ['y']) {
  const given = Object.entries(operands).filter(([, value]) => value);
  return {
    inputs: Object.fromEntries(given.filter(([name]) => variables.includes(name))),
    constants: Object.fromEntries(given.filter(([name]) => !variables.includes(name))),
    nodes: [[op, Object.entries(operands).map(([name, value]) => (value ? name : '')), outputs, attributes]],
    outputs,
  };
}

/** Gives each output as a value, and in `steps` how many of each kind ran. */
async function runGraph(graph) {
  const model = await loadOnnx(modelOf(graph));
  try {
    return tidy(() => {
      const inputs = mapValues(graph.inputs, ({ dtype, shape, values }) => tensor(values, { dtype, shape }));
      const outputs = mapValues(model.run(inputs), (each) => ({
        dtype: each.dtype,
        shape: [...each.shape],
        values: Array.from(each.toTypedArray()),
      }));
      return { ...outputs, steps: Object.fromEntries(model.profile(inputs).map(({ op, calls }) => [op, calls])) };
    });
  } finally {
    model.dispose();
  }
}

/** To the nearest integer, and to the even one from halfway. */
const roundEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)) + 0;
const saturate = (x, dtype) => Math.min(Math.max(x, lowestOf(dtype)), lowestOf(dtype) + 255);

module.exports = {
  bytes,
  floats,
  lowestOf,
  modelOf,
  oneNode,
  roundEven,
  runGraph,
  saturate,
  scalar,
  scales,
  valueFrom,
};
