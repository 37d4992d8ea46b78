// GGUF files laid out from the format's description, so that they can break any rule.
const { seededValues } = require('../checks/expect.cjs');
const { bytes, i64, u16, u32 } = require('./foreign-files.cjs');

/** Each has its type code, the values and bytes of a block, and the places of the block's float16 scales. */
const ENCODINGS = {
  Q8_0: [8, 32, 34, [0]],
  Q4_0: [2, 32, 18, [0]],
  Q4_1: [3, 32, 20, [0, 2]],
  Q5_0: [6, 32, 22, [0]],
  Q5_1: [7, 32, 24, [0, 2]],
  Q2_K: [10, 256, 84, [80, 82]],
  Q3_K: [11, 256, 110, [108]],
  Q4_K: [12, 256, 144, [0, 2]],
  Q5_K: [13, 256, 176, [0, 2]],
  Q6_K: [14, 256, 210, [208]],
  IQ4_NL: [20, 32, 18, [0]],
  IQ4_XS: [23, 256, 136, [0]],
};
const TYPES = { F32: 0, F16: 1, IQ2_XXS: 16, I32: 26, BF16: 30 };

const text = (value) => bytes(i64(Buffer.byteLength(value)), value);

/** Metadata values, each a type code and its bytes. */
const value = {
  of: (type, ...parts) => ({ type, body: bytes(parts) }),
  u16: (number) => value.of(2, u16(number)),
  u32: (number) => value.of(4, u32(number)),
  i32: (number) => value.of(5, u32(number)),
  text: (string) => value.of(8, text(string)),
  list: (type, items, count = items.length) =>
    value.of(9, u32(type), i64(count), Buffer.concat(items.map(({ body }) => body))),
};

/** `tensors` are `{ type, shape, data }` by name, or pairs of those. Their `offset`, and the `counts`, can be overridden. */
function ggufFile(tensors = {}, metadata = {}, { version = 3, alignment = 32, counts, isPadded = true } = {}) {
  const [records, keys] = [tensors, metadata].map((each) => (Array.isArray(each) ? each : Object.entries(each)));
  const padding = (length) => Buffer.alloc(-length & (alignment - 1));
  const head = ['GGUF', u32(version), i64(...(counts ?? [records.length, keys.length]))];
  for (const [key, { type, body }] of keys) head.push(text(key), u32(type), body);
  const body = [];
  let end = 0;
  for (const [name, { type, shape, data = [], offset = end }] of records) {
    head.push(
      text(name),
      u32(shape.length),
      i64(...shape.toReversed()),
      u32(TYPES[type] ?? ENCODINGS[type]?.[0] ?? type),
      i64(offset),
    );
    body.push(bytes(data), padding(bytes(data).length));
    end += body.at(-2).length + body.at(-1).length;
  }
  return bytes(head, padding(bytes(head).length), isPadded ? body : body.slice(0, -1));
}

/** A tensor for `ggufFile` in F32, Q8_0 or Q4_0, with the `values` that it stands for. */
function sampleOf(type, shape, seed = 1) {
  const count = shape.reduce((product, size) => product * size, 1);
  const values = seededValues(count, seed);
  if (type === 'F32') return { type, shape, data: values, values };
  const [blockBytes, half] = type === 'Q8_0' ? [34, 128] : [18, 8];
  const data = Buffer.alloc((count / 32) * blockBytes);
  for (let index = 0; index < count; index++) {
    const [block, place] = [index >> 5, index % 32];
    const [code, exponent] = [Math.min(Math.floor(values[index] * half), half - 1), -(block % 7)];
    const at = block * blockBytes;
    data.writeUInt16LE((15 + exponent) << 10, at);
    if (type === 'Q8_0') data.writeInt8(code, at + 2 + place);
    else data[at + 2 + (place % 16)] |= (code + 8) << (place < 16 ? 0 : 4);
    values[index] = code * 2 ** exponent;
  }
  return { type, shape, data, values };
}

/** A tensor for `ggufFile` in any of the encodings: random bytes, with scales of either sign from 2^-11 to 2^-7. */
function randomBlocks(type, shape, seed = 1) {
  const [, blockSize, blockBytes, scales] = ENCODINGS[type];
  const length = (shape.reduce((product, size) => product * size, 1) / blockSize) * blockBytes;
  const data = Uint8Array.from(seededValues(length, seed), (each) => (each + 1) * 128);
  for (let at = 0; at < length; at += blockBytes) {
    for (const place of scales) data[at + place + 1] = (data[at + place + 1] & 0x8f) | 0x10;
  }
  return { type, shape, data };
}

const GGUF_ENCODINGS = Object.keys(ENCODINGS);

const partName = (number, count, stem = 'model') =>
  `${stem}-${String(number).padStart(5, '0')}-of-${String(count).padStart(5, '0')}.gguf`;

const splitKeys = (index, count, tensors) => ({
  'split.no': value.u16(index),
  'split.count': value.u16(count),
  'split.tensors.count': value.i32(tensors),
});

/** The files of a split model by name, with a group of tensors in each. */
function splitGguf(groups, metadata = {}, stem = undefined) {
  const tensors = groups.flatMap(Object.keys).length;
  return Object.fromEntries(
    groups.map((group, index) => [
      partName(index + 1, groups.length, stem),
      ggufFile(group, { ...(index === 0 && metadata), ...splitKeys(index, groups.length, tensors) }),
    ]),
  );
}

const manyOf = (count, item) =>
  value.of(9, u32(item.type), i64(count), Buffer.alloc(count * item.body.length, item.body));
const nestedLists = (depth) => value.of(9, Buffer.alloc(12 * depth, bytes(u32(9), i64(1))));

/** Files that are each past one limit: a maker, and words of the refusal. */
const GGUF_LIMITS = {
  'GGUF lists 2^63 tensors': [() => ggufFile({}, {}, { counts: [2n ** 63n, 0] }), 'tensors; the limit'],
  'GGUF lists a billion keys': [() => ggufFile({}, {}, { counts: [0, 1e9] }), 'metadata entries'],
  'GGUF claims a string of 4 GiB': [() => ggufFile({}, { a: value.of(8, i64(2 ** 32)) }), 'GGUF header'],
  'GGUF claims a trillion strings': [() => ggufFile({}, { a: value.list(8, [], 1e12) }), 'listed numbers'],
  'GGUF has nine million numbers': [() => ggufFile({}, { a: manyOf(9e6, value.of(0, 1)) }), 'listed numbers'],
  'GGUF nests deep': [() => ggufFile({}, { a: nestedLists(100_000) }), 'nesting'],
  'GGUF has 17 axes': [() => ggufFile({ w: { type: 'F32', shape: Array(17).fill(1) } }), '17 axes'],
  'GGUF shape wraps 64 bits': [() => ggufFile({ w: { type: 'Q4_0', shape: [2 ** 32, 2 ** 32] } }), '2\\^53'],
  'GGUF offset wraps 64 bits': [() => ggufFile({ w: { type: 'F32', shape: [8], offset: -32 } }), '2\\^53'],
  'GGUF is empty and vast': [() => ggufFile({ w: { type: 'Q4_0', shape: [2 ** 40, 0] } }), 'bytes in a tensor'],
  'GGUF has 65,535 parts': [() => ggufFile({}, splitKeys(0, 65_535, 0)), 'shards or parts'],
};

module.exports = {
  GGUF_ENCODINGS,
  GGUF_LIMITS,
  ggufFile,
  partName,
  randomBlocks,
  sampleOf,
  splitGguf,
  splitKeys,
  value,
};
