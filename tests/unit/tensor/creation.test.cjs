const { runInNewContext } = require('node:vm');
const flattensor = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');
const { build, DTYPES, elementOf, expectElements } = require('../../support/checks/naive.cjs');

const { arange, eye, fromBytes, full, fullLike, linspace, ones, onesLike, Tensor, tensor, zeros, zerosLike } =
  flattensor;

const typeName = (array) => array[Symbol.toStringTag];
const summary = (x) => [x.dtype, x.toArray()];

describe.each([
  ['bool', 'Uint8Array', [false, true]],
  ['int8', 'Int8Array', [-128, 127]],
  ['uint8', 'Uint8Array', [0, 255]],
  ['int16', 'Int16Array', [-32768, 32767]],
  ['uint16', 'Uint16Array', [0, 65535]],
  ['int32', 'Int32Array', [-(2 ** 31), 2 ** 31 - 1]],
  ['uint32', 'Uint32Array', [0, 2 ** 32 - 1]],
  ['int64', 'BigInt64Array', [-(2n ** 63n), 2n ** 63n - 1n]],
  ['uint64', 'BigUint64Array', [0n, 2n ** 64n - 1n]],
  ['float16', 'Uint16Array', [-65504, 2 ** -24, -0, NaN, Infinity]],
  ['bfloat16', 'Uint16Array', [-(2 ** 127), 2 ** -133, -0, NaN, Infinity]],
  ['float32', 'Float32Array', [-(2 ** 127), 2 ** -149, -0, NaN, Infinity]],
  ['float64', 'Float64Array', [-Number.MAX_VALUE, Number.MIN_VALUE, -0, NaN, Infinity]],
])('%s', (dtype, arrayType, extremes) => {
  test('stores its extreme values, by every way in and out', () => {
    const x = tensor(extremes, { dtype });
    expect(summary(x)).toEqual([dtype, extremes]);
    expect([typeName(x.data), x.data.byteLength]).toEqual([arrayType, x.byteLength]);
    expect([...x.toTypedArray()]).toEqual(dtype === 'bool' ? [0, 1] : extremes);
    expect(fromBytes(x.data, { shape: x.shape, dtype }).toArray()).toEqual(extremes);
    extremes.forEach((value, index) => {
      const ways = [x.get(index), full([1, 1], value, { dtype }).item(), zerosLike(x).set(-1, value).get(-1)];
      expect([...ways, zerosLike(x).fill(value).get(0)]).toEqual(Array(4).fill(value));
    });
  });

  if (!dtype.includes('int')) return;
  test('refuses an integer just out of range', () => {
    const [lowest, highest] = extremes.map(BigInt);
    for (const value of [lowest - 1n, highest + 1n, Number(highest + 1n)]) {
      expectError(() => tensor([value], { dtype }), 'DTYPE', /does not fit/);
    }
  });
});

describe('tensor', () => {
  test('infers the dtype and the shape', () => {
    const inferred = [1, 1n, true, 'a', [], [[Int16Array.of(1)]], Uint8ClampedArray.of(1), Buffer.from('a')];
    expect(inferred.map((values) => `${tensor(values).dtype} ${tensor(values).shape}`)).toEqual([
      ...['float32 ', 'int64 ', 'bool ', 'string '],
      ...['float32 0', 'int16 1,1,1', 'uint8 1', 'uint8 1'],
    ]);
    expect(tensor([[], []]).shape).toEqual([2, 0]);
    expect(tensor([1, 2, 3, 4], { shape: [-1, 1, 2] }).shape).toEqual([2, 1, 2]);
  });

  test('takes arrays from another realm, and parts of larger buffers', () => {
    const foreign = runInNewContext('({ rows: [[1], [2]], bytes: Int32Array.of(5, 6, 7), options: { shape: [2] } })');
    expect(summary(tensor(foreign.rows, foreign.options))).toEqual(['float32', [1, 2]]);
    expect(summary(tensor(foreign.bytes.subarray(1)))).toEqual(['int32', [6, 7]]);
    expect(fromBytes(foreign.bytes.buffer, { shape: 3, dtype: 'int32' }).toArray()).toEqual([5, 6, 7]);
    const misaligned = Buffer.from([9, 0, 0, 128, 63]).subarray(1);
    expect(fromBytes(misaligned, { shape: [], dtype: 'float32' }).item()).toBe(1);
  });

  test('copies its values, and converts them as astype does', () => {
    const values = Float64Array.of(-1.9, 300, NaN);
    const [same, converted] = [tensor(values), tensor(values, { dtype: 'int8' })];
    values.fill(0);
    expect([same.get(1), converted.toArray()]).toEqual([300, [-1, 127, 0]]);
    expect(tensor([1, true, 2n, 3], { dtype: 'float64' }).toArray()).toEqual([1, 1, 2, 3]);
    expect([...tensor([2049, 2051, 65520], { dtype: 'float16' }).data]).toEqual([0x6800, 0x6802, 0x7c00]);
    expect([...fromBytes(Uint8Array.of(0, 2), { shape: 2, dtype: 'bool' }).data]).toEqual([0, 1]);
  });

  test.each(DTYPES)('keeps the order of thousands of %s values', (dtype) => {
    const valueAt = (i, j) => elementOf(dtype, (i * 701 + j) % 127);
    expectElements(tensor(build([3, 701], valueAt), { dtype }), [3, 701], valueAt);
  });

  test('refuses ragged, mixed, cyclic and foreign values', () => {
    expectError(() => tensor([[1, 2], [3]]), 'SHAPE', /at \[1\] there is an array of 1, not an array of 2/);
    for (const ragged of [
      [1, [2]],
      [[1], 2],
      [[], [1]],
    ])
      expectError(() => tensor(ragged), 'SHAPE', /ragged/);
    expectError(() => tensor([1, 'a']), 'DTYPE');
    for (const value of [undefined, null, {}, [1, undefined], Array(2), new DataView(new ArrayBuffer(1)), ones(1)]) {
      expectError(() => tensor(value), 'ARGUMENT');
    }
    const cyclic = [];
    cyclic.push(cyclic);
    expectError(() => tensor(cyclic), 'LIMIT');
    expectError(() => tensor([1, 2], { shape: [3] }), 'SHAPE');
    expectError(() => tensor([1], { dtype: 'float' }), 'DTYPE', /float32/);
    expectError(() => tensor([1], { dtpye: 'int8' }), 'ARGUMENT', /dtpye/);
    expectError(() => tensor([1n], { requiresGrad: true }), 'GRAD');
    expectError(() => fromBytes(new Uint8Array(7), { shape: 2, dtype: 'int32' }), 'SHAPE', /8 bytes, got 7/);
    expectError(() => new Tensor(), 'ARGUMENT');
  });
});

describe('strings', () => {
  test('keep any text', () => {
    const texts = ['', 'naïve', '😀', 'a\0b', '\ufeffmark', 'long'.repeat(50_000)];
    const x = tensor(texts);
    expect(x.toArray()).toEqual(texts);
    expect(texts.map((_, index) => x.get(index))).toEqual(texts);
    expect(x.byteLength).toBe(Buffer.byteLength(texts.join('')));
  });

  test('keep any bytes', () => {
    const x = tensor([Uint8Array.of(0xff, 0), 'é', ''], { dtype: 'string' }).set(2, Buffer.of(7));
    expect(x.toArray({ raw: true }).map((bytes) => [...bytes])).toEqual([[0xff, 0], [0xc3, 0xa9], [7]]);
    expect(x.get(0)).toBe('\ufffd\0');
  });

  test('are not numbers', () => {
    const x = tensor(['1']);
    const misuses = [() => x.data, () => x.toTypedArray(), () => x.astype('int8'), () => x.fill(1)];
    for (const misuse of [...misuses, () => ones(1).fill('1')]) expectError(misuse, 'DTYPE');
  });
});

test('zeros, ones, full and their likes', () => {
  expect(summary(zeros([1, 2]))).toEqual(['float32', [[0, 0]]]);
  expect(zeros(2, { dtype: 'string' }).toArray()).toEqual(['', '']);
  expect(summary(full(1, 7n))).toEqual(['int64', [7n]]);
  const model = ones([2, 1], { dtype: 'bool' }).T;
  expect(summary(onesLike(model))).toEqual(['bool', [[true, true]]]);
  expect(summary(fullLike(model, 3, { dtype: 'int8' }))).toEqual(['int8', [[3, 3]]]);
  for (const shape of [[-1], [65536, 65536], [2 ** 53], [0, 2 ** 40]]) expectError(() => zeros(shape), 'SHAPE');
  for (const shape of [[1.5], [NaN], '2', undefined]) expectError(() => zeros(shape), 'ARGUMENT');
  expectError(() => zeros(2, 3), 'ARGUMENT');
  expectError(() => zeros(Array(17).fill(1)), 'LIMIT');
});

test('arange, linspace and eye', () => {
  expect(summary(arange(3))).toEqual(['float32', [0, 1, 2]]);
  expect(summary(arange(5, 0, -2, { dtype: 'int8' }))).toEqual(['int8', [5, 3, 1]]);
  expect(summary(arange(2n ** 60n + 1n, 2n ** 60n + 3n))).toEqual(['int64', [2n ** 60n + 1n, 2n ** 60n + 2n]]);
  expect([arange(3, 1).size, arange(0, 1, 0.1).size]).toEqual([0, 10]);
  expectError(() => arange(0, 1, 0), 'ARGUMENT');
  expect(linspace(0, 1, 5).toArray()).toEqual([0, 0.25, 0.5, 0.75, 1]);
  expect(linspace(0, 1, 2, { endpoint: false }).toArray()).toEqual([0, 0.5]);
  expect(linspace(0.1, 0.7, 7, { dtype: 'float64' }).get(-1)).toBe(0.7);
  expect(linspace(3, 9, 1).toArray()).toEqual([3]);
  expectElements(eye(2), [2, 2], (i, j) => Number(i === j));
  expectElements(eye(3, 4, { k: -1, dtype: 'bool' }), [3, 4], (i, j) => j - i === -1);
});
