// Sample tensors for the formats of other programs, and a form in which to compare them bit for bit.
const { complex, dtypeInfo, load, tensor, tidy } = require('flattensor');

const { seededValues } = require('../checks/expect.cjs');
const { COMPLEX_DTYPES } = require('../checks/naive.cjs');

const SIZED = ['int', 'uint'].flatMap((kind) => [8, 16, 32, 64].map((bits) => `${kind}${bits}`));
const FLOATS = ['float16', 'float32', 'float64'];

/** The dtypes that each format holds. */
const DTYPES_OF = {
  spago: ['float32', 'float64'],
  graphpipe: [...SIZED, ...FLOATS, 'string'],
  cntk: [...FLOATS, 'int8', 'int16'],
  npy: ['bool', ...SIZED, ...FLOATS, ...COMPLEX_DTYPES, 'string'],
  npz: ['bool', ...SIZED, ...FLOATS, ...COMPLEX_DTYPES, 'string'],
  safetensors: ['bool', ...SIZED, ...FLOATS, 'bfloat16', 'complex64'],
};

const TEXTS = ['plain', '', 'größe', '日本語', '🙂 ok', 'a\0b', '\ufeffmark'];

/** A tensor that is not contiguous, with values over much of its dtype's range. */
function sampleTensor(dtype, shape = [3, 5]) {
  if (COMPLEX_DTYPES.includes(dtype)) {
    return tidy(() => {
      const parts = sampleTensor('float64', [...shape, 2]).T;
      return complex(...parts.unstack()).astype(dtype).T;
    });
  }
  const count = shape.reduce((product, size) => product * size, 1);
  const scale = dtypeInfo(dtype).kind === 'float' ? 100 : 256 ** dtypeInfo(dtype).bytes / 2;
  const shift = dtype.startsWith('uint') ? 1 : 0;
  const values = Array.from(seededValues(count), (value, index) => {
    if (dtype === 'string') return TEXTS[index % TEXTS.length];
    return dtype === 'bool' ? value > 0 : (value + shift) * scale;
  });
  const exact = dtype === 'string' ? dtype : 'float64';
  return tidy(() => tensor(values, { dtype: exact, shape: shape.toReversed() }).astype(dtype).transpose());
}

const hexOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString('hex');

/** The dtype, the shape, and in hexadecimal the row-major bytes, or those of each string. */
function bitsOf(x) {
  const { dtype, shape } = x;
  const hex = tidy(() =>
    dtype === 'string' ? x.flatten().toArray({ raw: true }).map(hexOf) : hexOf(x.contiguous().data),
  );
  return { dtype, shape: [...shape], hex };
}

const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));

/** What `describe` makes of each tensor of a file, by name. */
async function loadAs(describe, source, options) {
  const file = await load(source, options);
  try {
    return mapValues(file.tensors, describe);
  } finally {
    file.dispose();
  }
}

module.exports = { bitsOf, DTYPES_OF, loadAs, mapValues, sampleTensor };
