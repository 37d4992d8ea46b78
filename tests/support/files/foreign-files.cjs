// Builds other programs' files from their descriptions, in shapes that our own writers never make.
const { memory } = require('flattensor');

const { expectRejection } = require('./files.cjs');

/** Joins bytes, typed arrays, UTF-8 text and lists of these. */
function bytes(...parts) {
  const piece = (part) => {
    if (Array.isArray(part)) return Buffer.concat(part.map(piece));
    if (ArrayBuffer.isView(part)) return Buffer.from(part.buffer, part.byteOffset, part.byteLength);
    return Buffer.from(typeof part === 'number' ? [part] : part);
  };
  return piece(parts);
}

const u16 = (...values) => Uint16Array.from(values);
const u32 = (...values) => Uint32Array.from(values);
const i64 = (...values) => BigInt64Array.from(values, BigInt);

function npyFile(descr, shape, data = [], { isFortran = false, version = 1, header } = {}) {
  const text =
    header ?? `{'descr': '${descr}', 'fortran_order': ${isFortran ? 'True' : 'False'}, 'shape': ${shape}, }\n`;
  return bytes(0x93, 'NUMPY', version, 0, (version === 1 ? u16 : u32)(Buffer.byteLength(text)), text, data);
}

/**
 * Lays out a FlatBuffer as Go's builders may: strings with no NUL, and nothing aligned past 4 bytes. A table is a
 * list of fields, each undefined, `{ inline }` bytes, a `{ table }`, a `{ vector, count }` or a `{ list }` of such
 * objects. An object that appears twice is stored once.
 */
function flatBuffer(fields) {
  const chunks = [];
  const fromEnd = new Map();
  let size = 0;
  const prepend = (...parts) => {
    const chunk = bytes(parts);
    chunks.push(Buffer.alloc(-chunk.length & 3), chunk);
    return (size += (chunk.length + 3) & ~3);
  };
  const addSlots = (head, slots) => {
    const targets = slots.map((slot) => ('inline' in slot ? undefined : add(slot)));
    const padded = slots.map(({ inline = u32(0) }) => bytes(inline, Buffer.alloc(-bytes(inline).length & 3)));
    let position = size + padded.reduce((sum, slot) => sum + slot.length, 0);
    for (const [index, slot] of padded.entries()) {
      if (targets[index]) slot.writeUInt32LE(position - targets[index]);
      position -= slot.length;
    }
    return [prepend(u32(head), padded), padded];
  };
  const addTable = (table) => {
    const [start, slots] = addSlots(4 + 2 * table.length + ((2 * table.length) & 2), table.filter(Boolean));
    let [next, end] = [0, 4];
    const places = table.map((field) => (field ? (end += slots[next].length) - slots[next++].length : 0));
    prepend(u16(4 + 2 * table.length, end, ...places));
    return start;
  };
  const build = ({ table, list, vector, count }) => {
    if (table) return addTable(table);
    return list ? addSlots(list.length, list)[0] : prepend(u32(count ?? vector.length), vector);
  };
  const add = (object) => fromEnd.get(object) ?? fromEnd.set(object, build(object)).get(object);
  const root = addTable(fields);
  prepend(u32(size + 4 - root));
  return Buffer.concat(chunks.reverse());
}

const flatText = (text) => ({ vector: bytes(text) });

/** The fields of a GraphPipe tensor, with bytes or else strings. */
const graphPipeTensor = (type, shape, data, strings) => [
  { inline: type },
  { vector: i64(...shape) },
  data && { vector: bytes(data) },
  strings && { list: strings },
];

/** The refusal must be a LIMIT, and must come before the memory that the file asks for is taken. */
async function expectLimit(start, message) {
  const before = memory().heapBytes;
  await expectRejection(start, 'LIMIT', message);
  expect(memory().heapBytes - before).toBeLessThan(2 ** 24);
}

module.exports = { bytes, expectLimit, flatBuffer, flatText, graphPipeTensor, i64, npyFile, u16, u32 };
