// Nested arrays as a slow and obvious model of tensors.
const { stack, tensor, tidy } = require('flattensor');

const INTEGER_DTYPES = ['int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'];
const FLOAT_DTYPES = ['float16', 'bfloat16', 'float32', 'float64'];
const COMPLEX_DTYPES = ['complex64', 'complex128'];
const DTYPES = ['bool', ...INTEGER_DTYPES, ...FLOAT_DTYPES, 'string', ...COMPLEX_DTYPES];

/** Nested arrays that hold `valueAt(...index)`, which is called in row-major order. */
function build(shape, valueAt, index = []) {
  if (index.length === shape.length) return valueAt(...index);
  return Array.from({ length: shape[index.length] }, (_, position) => build(shape, valueAt, [...index, position]));
}

/** The element of a dtype that stands for a whole number from 0 to 127. */
function elementOf(dtype, number) {
  if (dtype === 'string') return `#${number}`;
  if (dtype === 'bool') return number % 3 === 0;
  if (COMPLEX_DTYPES.includes(dtype)) return { re: number, im: 0.5 - number };
  return dtype.endsWith('int64') ? BigInt(number) : number;
}

/** A tensor whose elements count up from `first`, as far as the dtype can tell them apart. */
function counting(shape, dtype = 'float32', first = 1) {
  const length = shape.reduce((product, size) => product * size, 1);
  const period = ['int32', 'float32', 'float64'].includes(dtype) ? Infinity : 127;
  const values = Array.from({ length }, (_, position) => elementOf(dtype, (first + position) % period));
  return tensor(values, { shape, dtype });
}

/** Each copies a tensor into a writable one that lies differently in memory. */
const LAYOUTS = {
  contiguous: (x) => x.clone(),
  transposed: (x) => x.T.clone().T,
  reversed: (x) => x.flip().clone().flip(),
  stepped: (x) => stack([x, x], -1).slice('...', 1),
};

/** Calls `check(arrange, dtype)` inside a tidy, for every layout of every dtype. */
function eachLayout(dtypes, check) {
  for (const dtype of dtypes) for (const arrange of Object.values(LAYOUTS)) tidy(() => void check(arrange, dtype));
}

/** The tensor must be contiguous, have this shape, and hold `valueAt(...index)`. */
function expectElements(actual, shape, valueAt) {
  expect({ shape: actual.shape, isContiguous: actual.isContiguous }).toEqual({ shape, isContiguous: true });
  expect(actual.toArray()).toEqual(build(shape, valueAt));
}

const int32 = (values, shape) => tensor(values, { dtype: 'int32', shape });

const sizeOf = (shape) => shape.reduce((product, size) => product * size, 1);

module.exports = {
  build,
  counting,
  COMPLEX_DTYPES,
  DTYPES,
  eachLayout,
  elementOf,
  expectElements,
  FLOAT_DTYPES,
  int32,
  INTEGER_DTYPES,
  sizeOf,
};
