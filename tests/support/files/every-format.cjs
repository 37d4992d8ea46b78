// The same matrix in a file of each format.
const { tensor } = require('flattensor');

const { onnxModel, stored } = require('../onnx/writer.cjs');
const { saved } = require('./files.cjs');
const { bytes, u32 } = require('./foreign-files.cjs');
const { ggufFile } = require('./gguf-files.cjs');
const { legacyFile, tensorOf, torchFile } = require('./torch-files.cjs');

const IDX_TYPES = { Uint8Array: 8, Int8Array: 9, Int16Array: 11, Int32Array: 12, Float32Array: 13, Float64Array: 14 };

function idxFile(array, shape = [array.length]) {
  const bigEndian = (values) => Buffer.from(bytes(values.toReversed())).reverse();
  return bytes(0, 0, IDX_TYPES[array.constructor.name], shape.length, bigEndian(u32(...shape)), bigEndian(array));
}

const bySaving = (format, name) => (values, shape) =>
  saved(() => (name ? { [name]: tensor(values, { shape }) } : tensor(values, { shape })), { format });

/** Each takes a Float32Array and a shape. The tensor is named "w" where it can be. */
const EVERY_FORMAT = {
  ...Object.fromEntries(['ften', 'safetensors', 'npz', 'cntk'].map((format) => [format, bySaving(format, 'w')])),
  ...Object.fromEntries(['npy', 'spago', 'graphpipe'].map((format) => [format, bySaving(format)])),
  onnx: (values, shape) => onnxModel({ initializers: { w: stored('float32', shape, values) } }),
  gguf: (data, shape) => ggufFile({ w: { type: 'F32', shape, data } }),
  torch: (values, shape) => torchFile({ w: tensorOf(values, { shape }) }),
  'legacy torch': (values, shape) => legacyFile({ w: tensorOf(values, { shape }) }),
  idx: idxFile,
};

module.exports = { EVERY_FORMAT, idxFile };
