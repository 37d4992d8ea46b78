// Writes ONNX models, with the field numbers of onnx.proto. For example:
//
//   onnxModel({
//     opset: 21,
//     inputs: { x: type('float32', ['batch', 2]) },
//     outputs: ['y'],
//     initializers: { w: stored('float32', [2], [1, 2]) },
//     nodes: [node('Add', ['x', 'w'], ['sum']), node('LeakyRelu', ['sum'], ['y'], { alpha: 0.5 })],
//   })
//
// In an attribute, a whole number is an int and any other a float, so write `float(1)` for a whole float.
const wire = require('./protobuf.cjs');

const { bytesOf, integer, join, message, text } = wire;

/** Each element type's code, and the array of its elements. The 16-bit floats are given by their bits. */
const ELEMENTS = {
  float32: [1, Float32Array],
  uint8: [2, Uint8Array],
  int8: [3, Int8Array],
  uint16: [4, Uint16Array],
  int16: [5, Int16Array],
  int32: [6, Int32Array],
  int64: [7, BigInt64Array],
  string: [8],
  bool: [9, Uint8Array],
  float16: [10, Uint16Array],
  float64: [11, Float64Array],
  uint32: [12, Uint32Array],
  uint64: [13, BigUint64Array],
  complex64: [14, Float32Array],
  bfloat16: [16, Uint16Array],
  float8e4m3fn: [17, Uint8Array],
  float8e4m3fnuz: [18, Uint8Array],
  float8e5m2: [19, Uint8Array],
  float8e5m2fnuz: [20, Uint8Array],
  uint4: [21, Uint8Array],
  int4: [22, Uint8Array],
  float8e8m0: [24, Uint8Array],
};

/** The code of a dtype, as `Cast` takes it. */
const elementType = (dtype) => ELEMENTS[dtype][0];

function rawData(dtype, values) {
  if (ArrayBuffer.isView(values)) return bytesOf(values);
  return bytesOf(ELEMENTS[dtype][1].from(values, /int64/.test(dtype) ? BigInt : Number));
}

/** An attribute's value, with the code of its type. `fields` takes the name that an initialiser has. */
class Value {
  constructor(code, fields, field) {
    Object.assign(this, { code, fields, field });
  }
}

/** A tensor whose elements are in these fields of a TensorProto. */
const storedAs = (dtype, shape, ...data) =>
  new Value(
    4,
    (name) => [shape.map((size) => integer(1, size)), integer(2, elementType(dtype)), text(8, name), data],
    5,
  );

/** A tensor, for an initialiser or an attribute. `values` is a flat array or a typed array. */
const stored = (dtype, shape, values) =>
  storedAs(dtype, shape, dtype === 'string' ? values.map((each) => text(6, each)) : message(9, rawData(dtype, values)));

const pairs = (field, object) =>
  Object.entries(object).map(([key, value]) => message(field, text(1, key), text(2, String(value))));

/** A tensor in another file. `place` is `{ location, offset, length }`. */
const external = (dtype, shape, place) => storedAs(dtype, shape, pairs(13, place), integer(14, 1));

/** `values` and `indices` are tensors. */
function sparse(shape, values, indices) {
  const sizes = shape.map((size) => integer(3, size));
  return new Value(11, (name) => [message(1, values.fields(name)), indices && message(2, indices.fields()), sizes], 22);
}

/** The type of an input or an output. A size is a number, a name or null. */
function type(dtype, shape) {
  const size = (each) => message(1, typeof each === 'string' ? text(2, each) : integer(1, each ?? undefined));
  return new Value(13, () => message(1, integer(1, elementType(dtype)), shape && message(2, shape.map(size))), 14);
}
const sequenceOf = (item) => new Value(13, () => message(4, message(1, item.fields())), 14);
const optionalOf = (item) => new Value(13, () => message(9, message(1, item.fields())), 14);

const float = (value) => new Value(1, () => wire.float(2, value));
const floats = (values) => new Value(6, () => Array.from(values, (value) => wire.float(7, value)));
/** In a function's body, the caller's attribute of this name. */
const reference = (name) => new Value(undefined, () => text(21, name));

function valueOf(given) {
  if (given instanceof Value) return given;
  const isWhole = (value) => typeof value !== 'number' || Number.isInteger(value);
  if (typeof given === 'string') return new Value(3, () => text(4, given));
  if (!Array.isArray(given)) return isWhole(given) ? new Value(2, () => integer(3, given)) : float(given);
  if (typeof given[0] === 'string') return new Value(8, () => given.map((each) => text(9, each)));
  return given.every(isWhole) ? new Value(7, () => given.map((each) => integer(8, each))) : floats(given);
}

/** Those that are undefined are left out. */
const attributeFields = (field, attributes) =>
  Object.entries(attributes).map(([name, given]) => {
    if (given === undefined) return undefined;
    const { code, fields, field: holder } = valueOf(given);
    return message(field, text(1, name), holder ? message(holder, fields()) : fields(), integer(20, code));
  });

const texts = (field, values) => values.map((value) => text(field, value));

/** `op` may start with a domain, as in 'com.microsoft.Gelu'. The name '' is an absent input or output. */
function node(op, inputs, outputs, attributes = {}, { name, overload, domain = /(.*)\./.exec(op)?.[1] } = {}) {
  const names = [texts(1, inputs), texts(2, outputs), text(3, name), text(4, op.split('.').at(-1))];
  return join(names, attributeFields(5, attributes), text(7, domain), text(8, overload));
}

/** Takes names alone, or types by name. */
const declarations = (field, given) =>
  (Array.isArray(given) ? given.map((name) => [name]) : Object.entries(given)).map(([name, declared]) =>
    message(field, text(1, name), declared && message(2, declared.fields())),
  );

/** A subgraph, for an attribute. */
function graph({ inputs = [], outputs = [], initializers = {}, nodes = [] }) {
  const tensors = Object.entries(initializers).map(([name, { field, fields }]) =>
    message(field === 5 ? 5 : 15, fields(name)),
  );
  const body = [nodes.map((each) => message(1, each)), text(2, 'graph'), tensors];
  return new Value(5, () => [body, declarations(11, inputs), declarations(12, outputs)], 6);
}

const opsetFields = (field, opsets) =>
  Object.entries(opsets).map(([domain, version]) => message(field, text(1, domain), integer(2, version)));

/** `name` starts with a domain, as in 'local.Twice'. `attributes` has each one's default, or undefined. */
function localFunction(name, { inputs = [], outputs = [], attributes = {}, nodes = [], opset = 21, opsets, overload }) {
  const [, domain, op] = /^(?:(.*)\.)?(.*)/.exec(name);
  const bare = Object.keys(attributes).filter((key) => attributes[key] === undefined);
  return join(
    [text(1, op), texts(4, inputs), texts(5, outputs), texts(6, bare), nodes.map((each) => message(7, each))],
    [opsetFields(9, { '': opset, ...opsets }), text(10, domain), attributeFields(11, attributes), text(13, overload)],
  );
}

/** The bytes of a model. It takes what `graph` does, and `opsets` has the versions of other domains. */
function onnxModel({ opset = 21, opsets, functions = [], metadata = {}, irVersion = 10, ...main }) {
  const imports = opsetFields(8, { '': opset, ...opsets });
  const rest = [imports, pairs(14, metadata), functions.map((each) => message(25, each))];
  return new Uint8Array(join(integer(1, irVersion), message(7, graph(main).fields()), rest));
}

module.exports = {
  elementType,
  external,
  float,
  floats,
  graph,
  localFunction,
  node,
  onnxModel,
  optionalOf,
  rawData,
  reference,
  sequenceOf,
  sparse,
  stored,
  storedAs,
  type,
};
