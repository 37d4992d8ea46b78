// Small, sound models that between them use every part of the format, for the fuzzer to damage.
const { sizeOf } = require('../checks/naive.cjs');
const { float: floatField, integer, message, varint } = require('./protobuf.cjs');
const writer = require('./writer.cjs');

const { external, float, graph, localFunction, node, onnxModel, reference, sparse, stored, storedAs, type } = writer;

const floats = (...shape) => stored('float32', shape, Array(sizeOf(shape)).fill(0.5));
const sizes = (...values) => stored('int64', [values.length], values);

const EXTERNAL_DATA = { d: new Uint8Array(32).fill(1) };

const encodings = {
  a: storedAs('float32', [2], floatField(4, 1), floatField(4, 2)),
  b: storedAs('int64', [2], message(7, varint(-1), varint(300))),
  c: storedAs('float16', [], integer(5, 0x3c00)),
  d: stored('string', [2], ['a', '']),
  e: sparse([2, 2], floats(1), stored('int64', [1, 2], [1, 0])),
  f: external('float32', [4], { location: 'd', offset: 8, length: 16 }),
  g: external('bool', [12], { location: 'd' }),
};

const layers = {
  inputs: { x: type('float32', ['n', 2, 3, 3]) },
  outputs: { y: type('float32', ['n', 2]) },
  initializers: { w: floats(2, 2, 1, 1), b: floats(2), m: floats(2, 2), s: sizes(-1, 2) },
  nodes: [
    node('Conv', ['x', 'w', 'b'], ['c'], { strides: [1, 1], pads: [0, 0, 0, 0], auto_pad: 'NOTSET' }),
    node('BatchNormalization', ['c', 'b', 'b', 'b', 'b'], ['d'], { epsilon: 0.5 }),
    node('Relu', ['d'], ['e']),
    node('Reshape', ['e', 's'], ['f']),
    node('Transpose', ['m'], ['t'], { perm: [1, 0] }),
    node('MatMul', ['f', 't'], ['g']),
    node('Add', ['g', 'b'], ['h']),
    node('Gemm', ['h', 'm', 'b'], ['y'], { transB: 1 }),
  ],
};

const constant = graph({ outputs: ['k'], nodes: [node('Constant', [], ['k'], { value: floats(2) })] });
const body = graph({ inputs: ['i', 'c', 'v'], outputs: ['c', 'u'], nodes: [node('l.F', ['v'], ['u'], { a: 0.5 })] });
const leaky = node('LeakyRelu', ['p'], ['q'], { alpha: reference('a') });
const control = {
  opsets: { l: 1 },
  inputs: { b: type('bool', []), s: writer.optionalOf(writer.sequenceOf(type('int8', [null]))) },
  outputs: ['y'],
  initializers: { n: stored('int64', [], [2]) },
  nodes: [
    node('If', ['b'], ['x'], { then_branch: constant, else_branch: constant }),
    node('Loop', ['n', '', 'x'], ['y'], { body }),
  ],
  functions: [localFunction('l.F', { inputs: ['p'], outputs: ['q'], attributes: { a: float(1) }, nodes: [leaky] })],
};

const SAMPLE_MODELS = [
  { initializers: encodings, outputs: Object.keys(encodings), metadata: { k: 'v' } },
  layers,
  control,
].map(onnxModel);

module.exports = { EXTERNAL_DATA, SAMPLE_MODELS };
