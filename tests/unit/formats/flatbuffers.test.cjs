const { load, save, tensor, zeros } = require('flattensor');

const { expectRejection, saved } = require('../../support/files/files.cjs');
const {
  bytes,
  expectLimit,
  flatBuffer,
  flatText,
  graphPipeTensor,
  i64,
  u32,
} = require('../../support/files/foreign-files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');
const gob = require('../../support/files/gob-files.cjs');

const [UINT8, FLOAT32, FLOAT64, STRING] = [1, 10, 11, 12];
const contentsOf = (source, options) => loadAs((x) => [x.dtype, x.requiresGrad, x.toArray()], source, options);
const matrixOf = (shape, values, flag) =>
  flatBuffer([undefined, flag && { inline: 1 }, { vector: u32(...shape) }, { vector: Float32Array.from(values) }]);
const oldMatrix = bytes(0, i64(1, 2), Float32Array.of(1, 2));

describe('spaGO matrices', () => {
  test('keep the gradient flag, and take a vector for a column', async () => {
    const file = await saved(() => tensor([1, 2], { dtype: 'float64', requiresGrad: true }), { format: 'spago' });
    expect(await contentsOf(file)).toEqual({ '': ['float64', true, [[1], [2]]] });
    expect(await contentsOf(matrixOf([1, 2], [3, 4], true))).toEqual({ '': ['float32', true, [[3, 4]]] });
  });

  test('cannot have three axes, or 2 GiB', async () => {
    await expectRejection(() => saved(() => zeros([2, 2, 2]), { format: 'spago' }), 'SHAPE', 'reshape');
    const empty = zeros([2 ** 31, 0]);
    await expectRejection(() => save(empty, { format: 'spago' }), 'LIMIT', 'int32');
    empty.dispose();
  });

  test.each([
    ['too few elements', matrixOf([2, 2], [1, 2, 3]), 'needs 4 elements, got 3'],
    ['a negative size', matrixOf([-1, -1], [1]), 'negative'],
    ['three axes', matrixOf([1, 1, 1], [1]), 'this has 3'],
    ['no shape', matrixOf([], []), 'uninitialised'],
    ['the v1.0 layout', oldMatrix, 'spaGO v1.0'],
  ])('are refused with %s', async (_, file, message) => {
    for (const options of [{}, { format: 'spago' }])
      await expectRejection(() => load(file, options), 'FORMAT', message);
  });

  test('whose sizes wrap in 32 bits are refused', () =>
    expectLimit(() => load(matrixOf([65536, 65536], [])), 'too large'));
});

describe('spaGO models', () => {
  const [weight, other] = [matrixOf([1, 2], [1, 2], true), matrixOf([1, 1], [3])];

  test('name each matrix by its field path', async () => {
    const file = gob.modelOf(weight, [other, undefined, weight]);
    expect(await contentsOf(file)).toEqual({
      W: ['float32', true, [[1, 2]]],
      'Heads.first.0': ['float32', false, [[3]]],
      'Heads.first.2': ['float32', true, [[1, 2]]],
    });
    expect(Object.keys(await contentsOf(file, { format: 'spago', names: ['W'] }))).toEqual(['W']);
  });

  test.each([
    ['a cut', gob.modelOf(weight, []).subarray(0, -9), 'cut off: expected at least \\d+ bytes'],
    ['v1.0 matrices', gob.modelOf(oldMatrix, []), 'spaGO v1.0'],
    ['v1.0 parameters', gob.modelOf(bytes(1), [], { typeName: '*nn.BaseParam' }), 'spaGO v1.0'],
    ['no matrix', gob.modelOf(bytes(1), [], { typeName: 'time.Time' }), 'no spaGO matrix'],
    ['a second value', bytes(gob.modelOf(weight, []), gob.modelOf(weight, [])), 'goes on'],
    ['a false count', gob.stream(gob.sliceType(65, gob.INT), [gob.signed(65), 0, gob.unsigned(2 ** 31)]), 'cut off'],
  ])('are refused with %s', (_, file, message) => expectRejection(() => load(file), 'FORMAT', message));
});

describe('GraphPipe tensors', () => {
  test('load with strings that have no closing NUL', async () => {
    const file = flatBuffer(graphPipeTensor(STRING, [3], undefined, ['four', 'größe!', 'last'].map(flatText)));
    expect(await contentsOf(file)).toEqual({ '': ['string', false, ['four', 'größe!', 'last']] });
  });

  test('load with data and shapes at any multiple of 4', async () => {
    const alignments = new Set();
    for (const padding of [undefined, { inline: 0 }]) {
      const data = bytes(Float64Array.of(0.1, 0.2));
      const file = flatBuffer([...graphPipeTensor(FLOAT64, [1, 2], data), padding]);
      alignments.add(file.indexOf(data) % 8);
      expect(await contentsOf(file)).toEqual({ '': ['float64', false, [[0.1, 0.2]]] });
    }
    expect(alignments.size).toBe(2);
  });

  test.each([
    ['too little data', graphPipeTensor(FLOAT32, [2], u32(0)), 'needs 8 bytes of data, got 4'],
    ['too much data', graphPipeTensor(UINT8, [2], [1, 2, 3]), 'needs 2 bytes of data, got 3'],
    ['too few strings', graphPipeTensor(STRING, [2], undefined, [flatText('a')]), 'needs 2 strings, got 1'],
    ['a negative size', graphPipeTensor(UINT8, [-1], []), 'negative'],
    ['no type', graphPipeTensor(0, [], []), 'type code 0'],
    ['an unknown type', graphPipeTensor(13, [], []), 'type code 13'],
    ['a length past the end', [{ inline: UINT8 }, { vector: i64(1), count: 2 ** 29 }], 'cut off'],
  ])('are refused with %s', (_, fields, message) => expectRejection(() => load(flatBuffer(fields)), 'FORMAT', message));

  test('may share short strings', async () => {
    const file = flatBuffer(graphPipeTensor(STRING, [1000], undefined, Array(1000).fill(flatText('label'))));
    expect((await contentsOf(file))[''][2]).toEqual(Array(1000).fill('label'));
  });
});

test('content that fits both formats needs `format`', async () => {
  // As spaGO: float64, no flag, 1x1, one element. As GraphPipe: uint8, a shape that lies 256 bytes on, two bytes.
  const file = Buffer.alloc(300);
  const table = bytes(u32(12, 1, 256, 8, 16), u32(2, 1, 1), u32(1), Float64Array.of(0.5));
  file.set(bytes(u32(16), Uint16Array.of(12, 20, 4, 8, 12, 16), table));
  file.set(bytes(u32(1), i64(2)), 16 + 8 + 256);
  await expectRejection(() => load(file), 'FORMAT', 'both.*pass format');
  expect(await contentsOf(file, { format: 'spago' })).toEqual({ '': ['float64', false, [[0.5]]] });
  expect(await contentsOf(file, { format: 'graphpipe' })).toEqual({ '': ['uint8', false, [1, 0]] });
});
