// Weights of a few bits, as MatMulNBits and GatherBlockQuantized take them. Each is drawn as codes, scales and zeros,
// so its values are known without reading the packed form.
const { seededValues } = require('../checks/expect.cjs');
const { sizeOf } = require('../checks/naive.cjs');

const draw = (count, seed, limit) =>
  Array.from(seededValues(count, seed), (unit) => Math.min(Math.floor(((unit + 1) / 2) * limit), limit - 1));

/** Of both signs, and exact in float16. */
const drawScales = (count, seed) => draw(count, seed, 1024).map((step) => (step - 511.5) / 4096);

/** Packs each row of `length` codes into whole bytes, from the low bits up. */
function packCodes(codes, bits, length) {
  const rowBytes = Math.ceil((length * bits) / 8);
  const bytes = new Array((codes.length / length) * rowBytes).fill(0);
  codes.forEach((code, index) => {
    const bit = (index % length) * bits;
    bytes[Math.floor(index / length) * rowBytes + (bit >> 3)] |= (code & (2 ** bits - 1)) << (bit & 7);
  });
  return bytes;
}

/** Makes the operand of that name a constant, or an input if it is `variable`. */
const placer = (g, variable) => (name, shape, dtype, values) =>
  g[name === variable ? 'input' : 'weight'](shape, { dtype, values });

/** `zeros` is 'packed', 'whole' or 'fractional', and `groups` is 'ordered' or 'shuffled'. */
function blockMatrix(options) {
  const { K = 64, N = 13, bits = 4, block = 32, zeros, groups, flat, variable, dtype = 'float32', seed = 1 } = options;
  const blocks = Math.ceil(K / block);
  const codes = draw(N * blocks * block, seed, 2 ** bits);
  const scales = drawScales(N * blocks, seed + 1);
  const points = draw(N * blocks, seed + 2, 2 ** bits).map((zero) =>
    zeros ? zero + (zeros === 'fractional' ? 0.25 : 0) : 2 ** (bits - 1),
  );
  const blockOf = Array.from({ length: K }, (_, k) => (groups === 'shuffled' ? k % blocks : Math.floor(k / block)));
  const shaped = (columns) => (flat ? [N * columns] : [N, columns]);
  function operands(g) {
    const place = placer(g, variable);
    return [
      place('codes', [N, blocks, (block * bits) / 8], 'uint8', packCodes(codes, bits, block)),
      place('scales', shaped(blocks), dtype, scales),
      zeros === 'packed'
        ? place('zeros', shaped(Math.ceil((blocks * bits) / 8)), 'uint8', packCodes(points, bits, blocks))
        : zeros && place('zeros', shaped(blocks), dtype, points),
      groups && place('groups', [K], 'int32', blockOf),
    ];
  }
  const attributes = { K, N, bits, block_size: block, accuracy_level: options.level };
  return {
    K,
    N,
    operands,
    attributes,
    multiply: (g, x, bias) => g.ms.MatMulNBits(x, ...operands(g), bias, attributes),
    at: (n, k) => scales[n * blocks + blockOf[k]] * (codes[n * blocks * block + k] - points[n * blocks + blockOf[k]]),
  };
}

/** `type` is that of the data, and `axis` the quantised one. `at` takes a place among all the values. */
function blockTable(options) {
  const { type = 'uint8', bits = 4, shape = [11, 96], block = 32, axis = 1, gather = 0, zeros, variable } = options;
  const quantized = (axis + shape.length) % shape.length;
  const blockShape = shape.with(quantized, Math.ceil(shape[quantized] / block));
  const drawCodes = (count, seed) => draw(count, seed, 2 ** bits).map((code) => code - (type === 'int4' ? 8 : 0));
  const [codes, scales] = [drawCodes(sizeOf(shape), 1), drawScales(sizeOf(blockShape), 2)];
  const points = drawCodes(scales.length, 3).map((zero) => (zeros ? zero : type === 'uint8' ? 2 ** (bits - 1) : 0));
  function lookUp(g, indices) {
    const place = placer(g, variable);
    const packed = (name, sizes, values) =>
      type === 'uint8'
        ? place(name, sizes.with(-1, Math.ceil((sizes.at(-1) * bits) / 8)), type, packCodes(values, bits, sizes.at(-1)))
        : place(name, sizes, type, packCodes(values, bits, values.length));
    return g.ms.GatherBlockQuantized(
      packed('codes', shape, codes),
      indices,
      place('scales', blockShape, options.dtype ?? 'float32', scales),
      zeros && packed('zeros', blockShape, points),
      { bits, block_size: block, quantize_axis: axis, gather_axis: gather },
    );
  }
  function at(index) {
    const [length, inner] = [shape[quantized], sizeOf(shape.slice(quantized + 1))];
    const [outer, along] = [Math.floor(index / inner / length), Math.floor(index / inner) % length];
    const place = (outer * blockShape[quantized] + Math.floor(along / block)) * inner + (index % inner);
    return scales[place] * (codes[index] - points[place]);
  }
  return { shape, gather: (gather + shape.length) % shape.length, lookUp, at };
}

const BITS = [2, 4, 8];

/** Options of `blockMatrix`, by whether the weight is packed at load. */
const PACKED_MATRICES = [
  ...BITS.flatMap((bits) =>
    [undefined, 'packed', 'whole'].flatMap((zeros) => [
      { bits, zeros, K: 96 },
      { bits, zeros, K: 75, block: 16, flat: true },
      { bits, zeros, K: 300, N: 33, block: 128, dtype: 'float16' },
    ]),
  ),
  ...[64, 256].map((block) => ({ block, K: 576, zeros: 'packed' })),
  { K: 5, N: 1 },
  { K: 40, block: 256 },
  { K: 160, N: 1700, zeros: 'packed' },
  { level: 4, N: 40 },
  ...[undefined, 'packed'].map((zeros) => ({ groups: 'ordered', zeros })),
];
const PLAIN_MATRICES = [
  ...BITS.map((bits) => ({ bits, zeros: 'fractional', K: 75 })),
  ...['codes', 'scales', 'zeros'].map((variable) => ({ variable, zeros: 'packed', K: 96 })),
  { variable: 'groups', groups: 'ordered' },
  ...['packed', 'whole'].map((zeros) => ({ groups: 'shuffled', zeros, K: 96 })),
  { level: 1, K: 160, N: 1700, zeros: 'packed' },
  { level: 1, dtype: 'float16' },
];

/** The same for `blockTable`. */
const PACKED_TABLES = [
  ...[undefined, true].flatMap((zeros) => [
    ...BITS.map((bits) => ({ bits, zeros })),
    ...['int4', 'uint4'].flatMap((type) => [
      { type, zeros },
      { type, zeros, shape: [7, 42], block: 16, axis: -1, dtype: 'float16' },
    ]),
  ]),
  { shape: [5, 40], block: 128 },
  { shape: [1500, 96], type: 'int4', zeros: true },
];
const PLAIN_TABLES = [
  ...['int4', 'uint4'].flatMap((type) => [
    { type, zeros: true, shape: [7, 35] },
    { type, zeros: true, shape: [40, 5], axis: 0 },
    { type, shape: [3, 35], gather: 1, block: 16 },
    { type, zeros: true, shape: [3, 20, 5], axis: 1, gather: -1, block: 16 },
  ]),
  { zeros: true, shape: [4, 3, 96], axis: 2 },
  ...['codes', 'scales', 'zeros'].map((variable) => ({ variable, zeros: variable === 'zeros' || undefined })),
];

module.exports = { blockMatrix, blockTable, PACKED_MATRICES, PACKED_TABLES, PLAIN_MATRICES, PLAIN_TABLES };
