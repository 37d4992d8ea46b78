const ort = require('flattensor/ort');

const { Tensor } = ort;

test('the default export has the same names', () => {
  expect(ort.default).toEqual({ env: ort.env, InferenceSession: ort.InferenceSession, Tensor });
});

test.each([
  [['float32', [1, 2.5]], 'float32', Float32Array.of(1, 2.5)],
  [['int64', [1, -2n]], 'int64', BigInt64Array.of(1n, -2n)],
  [['uint64', [1, 2]], 'uint64', BigUint64Array.of(1n, 2n)],
  [['bool', [true, false]], 'bool', Uint8Array.of(1, 0)],
  [['uint8', Uint8ClampedArray.of(1, 255)], 'uint8', Uint8Array.of(1, 255)],
  [[Uint8ClampedArray.of(1, 255)], 'uint8', Uint8Array.of(1, 255)],
  [[Int16Array.of(1, -2)], 'int16', Int16Array.of(1, -2)],
  [[[false, true]], 'bool', Uint8Array.of(0, 1)],
  [[['a', 'b']], 'string', ['a', 'b']],
])('new Tensor(...%p) is of type %s', (args, type, data) => {
  const made = new Tensor(...args);
  expect(made).toMatchObject({ type, dims: [2], size: 2, location: 'cpu' });
  expect([made.data.constructor.name, ...made.data]).toEqual([data.constructor.name, ...data]);
  expect(new Tensor(...args, [2, 1]).dims).toEqual([2, 1]);
});

test('float16 takes bits, and shows numbers where the engine can', () => {
  const { data } = new Tensor('float16', Uint16Array.of(0, 0x3c00, 0xc000).subarray(1));
  expect([...data]).toEqual(globalThis.Float16Array ? [1, -2] : [0x3c00, 0xc000]);
});

test.each([
  [['float32', Float64Array.of(1)], 'DTYPE', 'float32 needs its data in a Float32Array, got a Float64Array'],
  [['bfloat16', [1]], 'DTYPE', 'needs its data in a Uint16Array'],
  [['int8', Uint8ClampedArray.of(1)], 'DTYPE', 'Uint8ClampedArray'],
  [['int4', Uint8Array.of(1)], 'UNSUPPORTED', '"int4"'],
  [['string', 'ab'], 'ARGUMENT', 'array'],
  [[[1, 2]], 'DTYPE', 'needs a type'],
  [[[]], 'DTYPE', 'needs a type'],
  [['int32', [1, 2], [3]], 'SHAPE', 'dims [3] need 3 elements, got 2'],
  [['int32', [1, 2], [-1, -2]], 'ARGUMENT', '-1,-2'],
  [['int32', [1, 2], [0.5, 4]], 'ARGUMENT', '0.5,4'],
  [['int32', [1, 2], 2], 'ARGUMENT', 'dims'],
  [['int32', [1], Array(1)], 'ARGUMENT', 'dims'],
  [['int64', [0.5]], 'DTYPE', 'int64 cannot take'],
  [['float32', [1n]], 'DTYPE', 'float32 cannot take'],
])('new Tensor(...%p) is refused', (args, code, message) => {
  expect(() => new Tensor(...args)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(message) }),
  );
});

test('a tensor and its reshaping share the array that they were given, until each is disposed', async () => {
  const data = new Float32Array(6);
  const flat = new Tensor(data);
  const shaped = flat.reshape([2, 3]);
  flat.dispose();
  expect(flat.location).toBe('none');
  await expect(flat.getData()).rejects.toMatchObject({ code: 'DISPOSED' });
  expect(shaped.dims).toEqual([2, 3]);
  expect(await shaped.getData()).toBe(data);
});
