// Files laid out byte by byte from the specifications, so that they can break any rule.

const [P1, P2, P3, P4, P5] = [
  0x9e3779b185ebca87n,
  0xc2b2ae3d27d4eb4fn,
  0x165667b19e3779f9n,
  0x85ebca77c2b2ae63n,
  0x27d4eb2f165667c5n,
];
const wrap = (value) => BigInt.asUintN(64, value);
const rotate = (value, bits) => wrap((wrap(value) << bits) | (wrap(value) >> (64n - bits)));
const round = (lane, input) => wrap(rotate(lane + input * P2, 31n) * P1);

function xxh64(bytes) {
  let [position, hash] = [0, P5];
  if (bytes.length >= 32) {
    let lanes = [P1 + P2, P2, 0n, -P1];
    for (; position + 32 <= bytes.length; position += 32) {
      lanes = lanes.map((lane, index) => round(lane, bytes.readBigUInt64LE(position + 8 * index)));
    }
    hash = [1n, 7n, 12n, 18n].reduce((sum, bits, index) => sum + rotate(lanes[index], bits), 0n);
    for (const lane of lanes) hash = (hash ^ round(0n, lane)) * P1 + P4;
  }
  hash += BigInt(bytes.length);
  for (; position + 8 <= bytes.length; position += 8)
    hash = rotate(hash ^ round(0n, bytes.readBigUInt64LE(position)), 27n) * P1 + P4;
  for (; position + 4 <= bytes.length; position += 4)
    hash = rotate(hash ^ (BigInt(bytes.readUInt32LE(position)) * P1), 23n) * P2 + P3;
  for (; position < bytes.length; position++) hash = rotate(hash ^ (BigInt(bytes[position]) * P5), 11n) * P1;
  hash = wrap(hash);
  hash = wrap((hash ^ (hash >> 33n)) * P2);
  hash = wrap((hash ^ (hash >> 29n)) * P3);
  return hash ^ (hash >> 32n);
}

/** Makes the index's checksum right again after a change, if the index lies within the file. */
function sealFten(file) {
  const end = file.length >= 4 ? 4 + file.readUInt32LE(0) : Infinity;
  if (end + 8 <= file.length) file.writeBigUInt64LE(xxh64(file.subarray(0, end)), end);
  return file;
}

/**
 * A .ften file of one tensor record, which the index lists `copies` times. Every field can be overridden.
 * With an `encoding`, it has blocks. Its layout differs from the package's own: vtables first, no metadata, and a shape at 4 mod 8.
 */
function ftenFile({
  version = 1,
  copies = 1,
  name = 'w',
  dtype = 2,
  data = [],
  shape = [data.length],
  encoding,
  blockSize = 32,
  ...fields
} = {}) {
  const [text, bytes] = [Buffer.from(name), Buffer.from(data)];
  const up = (value, multiple) => Math.ceil(value / multiple) * multiple;
  const [rootAt, listAt] = [48, 60];
  const recordAt = up(listAt + 4 + 4 * copies, 8);
  const shapeAt = recordAt + 48;
  const nameAt = shapeAt + 4 + 8 * shape.length;
  const blocksAt = up(nameAt + 5 + text.length, 8);
  const indexEnd = encoding === undefined ? blocksAt : up(blocksAt + 17 + encoding.length, 8);
  const dataAt = up(indexEnd + 8, 64);
  const file = Buffer.alloc(dataAt + bytes.length);
  const link = (from, to) => file.writeUInt32LE(to - from, from);
  const words = (at, values) => values.forEach((value, index) => file.writeBigUInt64LE(BigInt(value), at + 8 * index));

  file.writeUInt32LE(indexEnd - 4, 0);
  link(4, rootAt);
  file.write('FTEN', 8);
  // The root's vtable serves the blocks too.
  [8, 12, 4, 8, 20, 48, 4, 12, 8, 13, 16, 24, 32, encoding === undefined ? 0 : 40].forEach((value, index) =>
    file.writeUInt16LE(value, 12 + 2 * index),
  );
  file.writeInt32LE(rootAt - 12, rootAt);
  file.writeUInt32LE(version, rootAt + 4);
  link(rootAt + 8, listAt);
  file.writeUInt32LE(copies, listAt);
  for (let copy = 0; copy < copies; copy++) link(listAt + 4 + 4 * copy, recordAt);
  file.writeInt32LE(recordAt - 20, recordAt);
  link(recordAt + 4, nameAt);
  link(recordAt + 8, shapeAt);
  file.set([dtype, fields.requiresGrad ?? 0], recordAt + 12);
  words(recordAt + 16, [fields.offset ?? dataAt, fields.length ?? bytes.length, xxh64(bytes)]);
  file.writeUInt32LE(shape.length, shapeAt);
  words(shapeAt + 4, shape);
  file.writeUInt32LE(text.length, nameAt);
  text.copy(file, nameAt + 4);
  if (encoding !== undefined) {
    link(recordAt + 40, blocksAt);
    [blocksAt - 12, 8, blockSize, encoding.length].forEach((word, index) =>
      file.writeUInt32LE(word, blocksAt + 4 * index),
    );
    file.write(encoding, blocksAt + 16);
  }
  bytes.copy(file, dataAt);
  return sealFten(file);
}

/** A safetensors file from a header, as an object or as text, and its data. */
function safetensorsFile(header, data = []) {
  const json = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  const prefix = Buffer.alloc(8);
  prefix.writeBigUInt64LE(BigInt(json.length));
  return Buffer.concat([prefix, json, Buffer.from(data)]);
}

const claiming = (shape, length) => safetensorsFile({ w: { dtype: 'U8', shape, data_offsets: [0, length] } });
const members = (count, value) => Array.from({ length: count }, (_, index) => `"${index}":${value}`).join();
const withPrefix = (file, length) => Buffer.concat([Buffer.from(Uint32Array.of(length).buffer), file.subarray(4)]);

/** Makers of files that are each past one limit. */
const PAST_LIMITS = {
  '.ften claims terabytes': () => ftenFile({ shape: [2 ** 42], length: 2 ** 42 }),
  '.ften shape wraps 64 bits': () => ftenFile({ shape: [2 ** 32, 2 ** 32] }),
  '.ften shape is empty and vast': () => ftenFile({ shape: [0, 2 ** 40] }),
  '.ften has 17 axes': () => ftenFile({ shape: Array(17).fill(1), data: [1] }),
  '.ften index claims 2 GB': () => withPrefix(ftenFile(), 2e9),
  '.ften lists 200,000 tensors': () => ftenFile({ copies: 200_000 }),
  '.ften offsets share a big table': () => ftenFile({ copies: 100_000, name: 'w'.repeat(2 ** 18) }),
  'safetensors claims terabytes': () => claiming([2 ** 42], 2 ** 42),
  'safetensors shape wraps 64 bits': () => claiming([2 ** 32, 2 ** 32], 0),
  'safetensors has a million axes': () => claiming(Array(1e6).fill(1), 1),
  'safetensors header claims 2 GB': () => withPrefix(claiming([0], 0), 2e9),
  'safetensors lists 200,000 tensors': () =>
    safetensorsFile(`{${members(200_000, '{"dtype":"U8","shape":[0],"data_offsets":[0,0]}')}}`),
  'safetensors has 200,000 metadata keys': () => safetensorsFile(`{"__metadata__":{${members(200_000, '""')}}}`),
  'safetensors nests a million deep': () => safetensorsFile(`{"w":${'['.repeat(1e6)}${']'.repeat(1e6)}}`),
};

module.exports = { ftenFile, PAST_LIMITS, safetensorsFile, sealFten, xxh64 };
