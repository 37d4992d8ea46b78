// Protobuf's wire format, written out so that tests choose every byte. A message is its fields, joined.

/** Buffers, in arrays of any depth. Absent parts are left out. */
const join = (...parts) => Buffer.concat(parts.flat(Infinity).filter((part) => part !== undefined));

function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return Buffer.from([...bytes, Number(rest)]);
}

const tag = (field, wireType) => varint(field * 8 + wireType);
const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

/** Each of these gives nothing for an undefined value. */
const integer = (field, value) => (value === undefined ? undefined : join(tag(field, 0), varint(value)));
const text = (field, value) => (value === undefined ? undefined : message(field, Buffer.from(value)));

const float = (field, value) => join(tag(field, 5), bytesOf(Float32Array.of(value)));
const double = (field, value) => join(tag(field, 1), bytesOf(Float64Array.of(value)));

/** Any field that starts with its length. */
function message(field, ...parts) {
  const body = join(parts);
  return join(tag(field, 2), varint(body.length), body);
}

module.exports = { bytesOf, double, float, integer, join, message, tag, text, varint };
