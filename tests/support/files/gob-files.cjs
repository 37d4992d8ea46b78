// Go's gob encoding, as far as the tests of spaGO models need it.
const { bytes } = require('./foreign-files.cjs');

const [BOOL, INT, UINT, FLOAT, BYTES, STRING, INTERFACE] = [1, 2, 3, 4, 5, 6, 8];

function unsigned(value) {
  const digits = Buffer.from(
    value
      .toString(16)
      .padStart(16, '0')
      .replace(/^(00)+/, ''),
    'hex',
  );
  return value < 128 ? bytes(Number(value)) : bytes(256 - digits.length, digits);
}

const signed = (value) => unsigned(value < 0 ? -2n * BigInt(value) - 1n : 2n * BigInt(value));
const float = (value) => unsigned(bytes(Float64Array.of(value)).readBigUInt64BE());
/** A string, a marshaled value and a message are all bytes after their length. */
const counted = (...parts) => bytes(unsigned(bytes(parts).length), parts);
const pair = (name, id) => bytes(1, counted(name), 1, signed(id), 0);

const define = (id, kind, name, ...rest) => bytes(signed(-id), kind, 1, pair(name, id), rest, 0, 0);
const sliceType = (id, element) => define(id, 2, '', 1, signed(element));
const arrayType = (id, element, length) => define(id, 1, '', 1, signed(element), 1, signed(length));
const mapType = (id, key, element) => define(id, 4, '', 1, signed(key), 1, signed(element));
const marshalerType = (id, name = '') => define(id, 6, name);
function structType(id, fields) {
  const pairs = Object.entries(fields).map(([name, type]) => pair(name, type));
  return define(id, 3, 'Model', 1, unsigned(pairs.length), pairs);
}

const stream = (...messages) => bytes(messages.map((message) => counted(message)));

/** A model with a number, a parameter and a map of lists of matrices. The matrix type is defined inside the value. */
function modelOf(weight, listed, { key = 'first', typeName = '*mat.Dense[float32]' } = {}) {
  const matrix = (data) => [signed(70), counted(0, counted(data))];
  return stream(
    structType(65, { Size: INT, W: 66, Heads: 67 }),
    structType(66, { Matrix: INTERFACE, State: INTERFACE }),
    mapType(67, STRING, 68),
    sliceType(68, INTERFACE),
    [signed(65), 1, signed(-300), 1, 1, counted(typeName), marshalerType(70)],
    [
      matrix(weight),
      0,
      1,
      1,
      counted(key),
      unsigned(listed.length),
      listed.map((data) => (data ? [counted(typeName), matrix(data)] : 0)),
      0,
    ],
  );
}

module.exports = {
  arrayType,
  BOOL,
  BYTES,
  counted,
  float,
  FLOAT,
  INT,
  INTERFACE,
  mapType,
  marshalerType,
  modelOf,
  signed,
  STRING,
  UINT,
  sliceType,
  stream,
  structType,
  unsigned,
};
