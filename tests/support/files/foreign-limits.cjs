// Other programs' files that are each past one limit: a maker, and words of the refusal.
const { zipSync } = require('fflate');

const { array, dictionary, vector } = require('./cntk-files.cjs');
const { bytes, flatBuffer, flatText, graphPipeTensor, i64, npyFile, u16, u32 } = require('./foreign-files.cjs');
const gob = require('./gob-files.cjs');
const { legacyFile, named, raw, tensorOf, torchFile } = require('./torch-files.cjs');

const [UINT8, FLOAT64, STRING] = [1, 11, 12];

/** An archive of one member, by default 4 MB of zeros, whose directory gives it another size. */
function zipClaiming(size, member = npyFile('|u1', '(4000000,)', new Uint8Array(4e6))) {
  const zip = bytes(zipSync({ 'a.npy': member }));
  zip.writeUInt32LE(size, zip.indexOf('PK\x01\x02', 0, 'latin1') + 24);
  return zip;
}

/** The directory and the array's header agree on a megabyte, and 20 follow. */
function zipWithExcess() {
  const header = npyFile('|u1', '(1000000,)');
  return zipClaiming(header.length + 1e6, bytes(header, new Uint8Array(2e7)));
}

function zipOfOverlaps() {
  const member = npyFile('|u1', '()', 1);
  const zip = bytes(zipSync({ 'a.npy': member, 'b.npy': member }));
  zip.writeUInt32LE(zip.indexOf('PK\x03\x04', 1, 'latin1'), zip.indexOf('PK\x01\x02', 0, 'latin1') + 42);
  return zip;
}

function zipListing(count) {
  const end = bytes('PK\x06\x06', i64(44), u32(0), i64(0, count, count, 0, 0));
  const locator = bytes('PK\x06\x07', u32(0), i64(4), u32(1));
  return bytes('PK\x03\x04', end, locator, 'PK\x05\x06', u32(0, -1, -1, -1), u16(0));
}

const one = array([], Float32Array.of(1));
const nested = (depth) => Array.from({ length: depth }).reduce((value) => vector([value]), one);
const matrix = flatBuffer([undefined, undefined, { vector: u32(1, 1) }, { vector: Float32Array.of(1) }]);
const fields = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [index, gob.INT]));
const matrices = (count) => [gob.signed(65), 0, gob.unsigned(count), Buffer.alloc(count)];
const graphPipe = (...parts) => flatBuffer(graphPipeTensor(...parts));

const weight = tensorOf(Float32Array.of(1));
const checkpointWith = (value) => torchFile({ weight, value });
const doubled = (times, leaf) => Array.from({ length: times }).reduce((inner) => [inner, inner], leaf);
const MILLION = 1e6;

const FOREIGN_LIMITS = {
  '.npy claims terabytes': [() => npyFile('<f8', '(1000000, 1000000)'), 'bytes in a tensor'],
  '.npy is empty and vast': [() => npyFile('<f8', '(0, 1000000, 1000000)'), 'bytes in a tensor'],
  '.npy has 17 axes': [() => npyFile('|u1', `(${'1,'.repeat(17)})`, 1), '17 axes'],
  '.npy nests deep': [() => npyFile('<f4', '('.repeat(30_000)), 'nesting'],
  '.npy header claims 2 GiB': [() => bytes(0x93, 'NUMPY', 2, 0, u32(2 ** 31)), 'header'],
  '.npy has a billion strings in no bytes': [() => npyFile('|S0', '(1000000000,)'), 'no width'],
  '.npz claims to inflate to 2 GiB': [() => zipClaiming(2 ** 31), 'inflated beyond'],
  '.npz claims more than deflate can hold': [() => zipClaiming(2 ** 28), 'cannot hold'],
  '.npz inflates past its claim': [() => zipClaiming(1000), 'inflates past'],
  '.npz inflates past its array': [zipWithExcess, 'inflates past'],
  '.npz members overlap': [zipOfOverlaps, 'share their data'],
  '.npz lists a billion members': [() => zipListing(1e9), '1000000000 tensors'],
  'CNTK nests deep': [() => dictionary({ a: nested(500) }), 'nesting'],
  'CNTK claims terabytes': [() => dictionary({ a: array([1e6, 1e6]) }), 'bytes in a tensor'],
  'CNTK has 1,000 axes': [() => dictionary({ a: array(Array(1000).fill(1), Float32Array.of(1)) }), '17 axes'],
  'CNTK has arrays under a huge key': [() => dictionary({ ['k'.repeat(1e5)]: vector([one, one]) }), 'nested name'],
  'CNTK has 140,000 arrays': [
    () => bytes(8, 2, Buffer.alloc(6 * 140_000, bytes(0x12, 4, 0x12, 2, 0x6a, 0))),
    'tensors',
  ],
  'CNTK split message claims 2 GiB': [() => bytes('ktnc', u32(2 ** 31), 8, 2), 'header bytes'],
  'gob nests deep': [() => gob.stream(gob.sliceType(65, 65), [gob.signed(65), 0, Buffer.alloc(1e6, 1)]), 'nesting'],
  'gob has a huge key': [() => gob.modelOf(matrix, [matrix], { key: 'k'.repeat(1e5) }), 'nested name'],
  'gob has 66,000 fields': [() => gob.stream(gob.structType(65, fields(66_000))), 'types and fields'],
  'gob has 20,000 types': [
    () => gob.stream(...Array.from({ length: 20_000 }, (_, index) => gob.sliceType(65 + index, gob.INT))),
    'types and fields',
  ],
  'gob has 140,000 matrices': [
    () => gob.stream(gob.sliceType(65, 66), gob.marshalerType(66, 'Dense[float32]'), matrices(140_000)),
    'tensors',
  ],
  'a pickle nests 100 lists': [() => checkpointWith(raw(']'.repeat(100), 'a'.repeat(99))), 'levels of nesting'],
  'a pickle nests a million lists': [
    () => checkpointWith(raw(']'.repeat(MILLION), 'a'.repeat(MILLION - 1))),
    'open objects',
  ],
  'a pickle nests a million tuples': [() => checkpointWith(raw(')', '\x85'.repeat(MILLION))), 'within one another'],
  'a pickle nests a million marks': [() => legacyFile(raw('('.repeat(MILLION), 't'.repeat(MILLION))), 'open objects'],
  'a pickle nests 300,000 calls': [
    () => checkpointWith(raw({ value: named('a.b') }, '2'.repeat(3e5), 'N', '\x85R'.repeat(3e5 + 1))),
    'open objects',
  ],
  'a pickle unfolds to 2^60 numbers': [() => checkpointWith(doubled(60, 1)), 'repeats'],
  'a pickle unfolds to 2^40 tensors': [() => legacyFile(doubled(40, weight)), 'repeats'],
  'a pickle has a list in itself': [() => checkpointWith(raw(']2a')), 'holds itself'],
  'a pickle has a vast memo': [() => checkpointWith(raw('Nr', u32(-1))), 'objects in a pickle'],
  'a pickle claims a string of 2 GiB': [() => checkpointWith(raw('X', u32(2 ** 31))), 'header bytes'],
  'a pickle has a huge key': [() => torchFile({ ['k'.repeat(1e5)]: [weight, weight] }), 'nested name'],
  'a PyTorch view expands to terabytes': [
    () => torchFile(tensorOf(Float32Array.of(1), { shape: [MILLION, MILLION], strides: [0, 0] })),
    'strided views',
  ],
  'GraphPipe claims exabytes': [() => graphPipe(FLOAT64, [2 ** 32, 2 ** 32], []), 'too large'],
  'GraphPipe has 17 axes': [() => graphPipe(UINT8, Array(17).fill(1), [1]), '16 axes'],
  'GraphPipe offsets share a long string': [
    () => graphPipe(STRING, [5000], undefined, Array(5000).fill(flatText('x'.repeat(1e5)))),
    'share',
  ],
};

module.exports = { FOREIGN_LIMITS };
