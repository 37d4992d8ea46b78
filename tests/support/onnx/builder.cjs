// Builds a model from a formula. For example:
//
//   build((g) => g.Relu(g.Add(g.MatMul(g.input([2, 8]), g.weight([8, 4])), 1)))
//
// A number is a float32 constant, an array is an int64 vector, and null is an absent input. A last plain object has
// the attributes, and in `outputs` how many results to give as an array. `g.ms.Gelu` is of the domain com.microsoft.
const { tensor } = require('flattensor');

const { seededValues } = require('../checks/expect.cjs');
const { sizeOf } = require('../checks/naive.cjs');
const { mapValues } = require('../files/foreign-tensors.cjs');
const { graph, node, onnxModel, stored, type } = require('./writer.cjs');

class Name {
  constructor(text) {
    this.text = text;
  }
}

/** `dtype` is that of floats that name none. `feeds()` makes the input tensors. */
function build(formula, { opset = 21, dtype: floats = 'float32', seed = 0 } = {}) {
  const inputs = {};
  const initializers = {};
  let nodes = [];
  let count = 0;
  const fresh = () => new Name(`v${count++}`);

  const describe = (shape, { dtype = floats, values, range: [low, high] = [-1, 1] } = {}) => {
    const drawn = Array.from(
      seededValues(sizeOf(shape), 1000 * seed + count + 1),
      (x) => low + ((x + 1) / 2) * (high - low),
    );
    return { dtype, shape, values: values ?? (dtype.includes('float') ? drawn : drawn.map(Math.floor)) };
  };
  const add = (table) => (shape, options) => {
    const name = fresh();
    table[name.text] = describe(shape, options);
    return name;
  };
  const [input, weight] = [add(inputs), add(initializers)];
  const nameOf = (given) => {
    if (given === null || given === undefined) return '';
    if (given instanceof Name) return given.text;
    if (Array.isArray(given)) return weight([given.length], { dtype: 'int64', values: given }).text;
    return weight([], { dtype: typeof given === 'bigint' ? 'int64' : floats, values: [given] }).text;
  };

  /** For an attribute. `body` is given names of these types. */
  function subgraph(types, body) {
    const outer = nodes;
    nodes = [];
    const names = types.map(fresh);
    const outputs = [body(...names)].flat().map((each) => operators('').Identity(each).text);
    const declared = Object.fromEntries(names.map(({ text }, index) => [text, types[index]]));
    const made = graph({ inputs: declared, outputs, nodes: nodes.map((each) => node(...each)) });
    nodes = outer;
    return made;
  }

  const operators = (domain, extras = {}) =>
    new Proxy(extras, {
      get: (known, op) =>
        known[op] ??
        ((...args) => {
          const { outputs, ...attributes } = args.at(-1)?.constructor === Object ? args.pop() : {};
          const operands = args.map(nameOf);
          const results = Array.from({ length: outputs ?? 1 }, fresh);
          nodes.push([domain + op, operands, results.map(({ text }) => text), attributes]);
          return outputs ? results : results[0];
        }),
    });

  const g = operators('', { input, weight, subgraph, ms: operators('com.microsoft.') });
  const outputs = [formula(g)].flat().map(({ text }) => text);
  const toTensor = ({ dtype, shape, values }) => {
    const flat = tensor(values, { dtype });
    const shaped = flat.reshape(shape);
    flat.dispose();
    return shaped;
  };
  const toStored = (each) => {
    if (!each.dtype.endsWith('float16')) return stored(each.dtype, each.shape, each.values);
    const halves = toTensor(each);
    const bits = halves.data.slice();
    halves.dispose();
    return stored(each.dtype, each.shape, bits);
  };
  const opsets = { 'com.microsoft': 1 };
  return {
    nodes,
    outputs,
    /** A model of just one node, to which every operand is an input. */
    alone: ([op, operands, results, attributes]) =>
      onnxModel({
        opset,
        opsets,
        inputs: [...new Set(operands.filter(Boolean))],
        outputs: results,
        nodes: [node(op, operands, results, attributes)],
      }),
    bytes: onnxModel({
      opset,
      opsets,
      inputs: mapValues(inputs, ({ dtype, shape }) =>
        type(
          dtype,
          shape.map(() => null),
        ),
      ),
      outputs,
      initializers: mapValues(initializers, toStored),
      nodes: nodes.map((each) => node(...each)),
    }),
    feeds: () => mapValues(inputs, toTensor),
    constants: () => mapValues(initializers, toTensor),
  };
}

module.exports = { build };
