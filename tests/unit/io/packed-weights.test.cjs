// Packed weights in .ften files, and on the command line.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, load, loadWeights, save, saveFile, tensor, tidy } = require('flattensor');
const { linear, pack } = require('flattensor/nn');

const { seededValues, usage } = require('../../support/checks/expect.cjs');
const { HOSTILE, run, UNSAFE } = require('../../support/files/command-line.cjs');
const { ftenFile } = require('../../support/files/crafted-files.cjs');
const {
  contentsOf,
  expectLoaded,
  expectRejection,
  saved,
  streamOf,
  useFolders,
} = require('../../support/files/files.cjs');
const { fillFolder } = require('../../support/files/folders.cjs');
const { bytes, u16 } = require('../../support/files/foreign-files.cjs');
const { bitsOf, mapValues } = require('../../support/files/foreign-tensors.cjs');
const { ggufFile, sampleOf, value } = require('../../support/files/gguf-files.cjs');

const newFolder = useFolders();

// Released files must load for ever, so this one is never made again.
const SAMPLE = readFileSync(join(__dirname, '../../data/version-2.ften'));
const FLOAT32 = 11;

const sample = (shape, dtype = 'float32') =>
  tensor(seededValues(shape.reduce((product, size) => product * size)))
    .reshape(shape)
    .astype(dtype);
const quantizedFile = (fields) => ftenFile({ version: 2, dtype: FLOAT32, encoding: 'int4', ...fields });

test('the sample of version 2 loads, and is saved again as it is', async () => {
  const ramp = (count, scale, first, period) =>
    Float32Array.from({ length: count }, (_, index) => scale * ((index % period) + first));
  const values = {
    plain: Float32Array.of(1.5, -2),
    int8: ramp(40, 0.25, -10, 20),
    int4: ramp(96, -0.5, -8, 16),
    uint2: ramp(32, 2, -1, 4),
    uint4: ramp(32, 0.125, -3, 16),
    uint8: ramp(32, 3, -100, 16),
    Q4_0: sampleOf('Q4_0', [2, 64]).values,
  };
  for (const source of [SAMPLE, streamOf(SAMPLE, 1)]) await expectLoaded(source, values);
  const file = await loadWeights(SAMPLE);
  expect(Object.values(file.tensors).map(({ encoding = 'plain' }) => encoding)).toEqual(Object.keys(values));
  expect(SAMPLE.equals(await save(file.tensors))).toBe(true);
  file.dispose();
});

test.each([
  ['int8', undefined, [5, 77]],
  ['int8', 16, [3000, 100]],
  ['int4', undefined, [3001, 100]],
  ['int4', 48, [4, 3, 3, 3, 5]],
  ['int8', undefined, [6, 4, 3, 3]],
  ['int4', undefined, [0, 32]],
  ['int8', undefined, [3, 0]],
])('%s with blocks of %s and shape %j comes back as it was', async (dtype, blockSize, shape) => {
  const before = usage();
  const weight = tidy(() => pack(sample(shape), { dtype, blockSize }));
  const path = join(newFolder(), 'w.ften');
  await saveFile(path, { w: weight });
  expect(bytes(await save({ w: weight })).equals(readFileSync(path))).toBe(true);
  expect((await inspect(path)).tensors).toEqual([{ name: 'w', dtype: 'float32', shape, encoding: dtype }]);
  await expectLoaded(path, { w: tidy(() => weight.unpack().toTypedArray()) });
  const file = await loadWeights(streamOf(readFileSync(path), 10_001));
  const factsOf = (w) => [
    w.encoding,
    w.shape,
    w.blockSize,
    w.byteLength,
    shape.length === 2 && tidy(() => bitsOf(linear(sample([2, shape[1]]), w))),
  ];
  expect(factsOf(file.tensors.w)).toEqual(factsOf(weight));
  for (const each of [file, weight]) each.dispose();
  expect(usage()).toEqual(before);
});

test('a weight may be disposed as soon as its save has started', async () => {
  const before = usage();
  const file = await saved(() => pack(tensor([[127, -3]]), { dtype: 'int8' }));
  expect(usage()).toEqual(before);
  await expectLoaded(file, { '': Float32Array.of(127, -3) });
  const gone = tidy(() => pack(tensor([[1]])));
  gone.dispose();
  await expectRejection(() => save({ gone }), 'DISPOSED');
});

test.each(['float32', 'bfloat16', 'float64'])(
  'a packed %s weight is saved as its tensor, in version 1',
  async (dtype) => {
    for (const [format, shape] of [
      ['ften', [5, 7]],
      ['safetensors', [32, 32, 3, 3]],
    ]) {
      const [packed, plain] = await Promise.all(
        [pack, (x) => x].map((make) => saved(() => ({ w: make(sample(shape, dtype)) }), { format })),
      );
      expect(bytes(packed).equals(plain)).toBe(true);
    }
  },
);

test.each(['safetensors', 'npy', 'npz', 'cntk', 'spago', 'graphpipe'])('%s refuses a quantised weight', (format) =>
  expectRejection(
    () => saved(() => ({ w: pack(sample([2, 2]), { dtype: 'int4' }) }), { format }),
    'DTYPE',
    `"w" is quantised as int4, which ${format} cannot hold; save its unpack`,
  ),
);

test('a change to any one byte is noticed', async () => {
  for (let position = 0; position < SAMPLE.length; position++) {
    const damaged = Buffer.from(SAMPLE);
    damaged[position] ^= 1 << (position % 8);
    const before = usage();
    const { code } = await (position % 2 ? load : loadWeights)(damaged, { format: 'ften' }).catch((error) => error);
    expect([position, code, usage()]).toEqual([position, expect.stringMatching(/FORMAT|LIMIT/), before]);
  }
});

test('damage to an early piece of a large weight is noticed', async () => {
  const file = await saved(() => ({ w: pack(sample([1000, 512]), { dtype: 'int8' }) }));
  file[1000] ^= 1;
  await expectRejection(() => loadWeights(file), 'FORMAT', '"w" is damaged: its checksum');
});

const BLOCK = bytes(u16(0x3f80), Buffer.alloc(16, 0x79));

test('what lies past the end of a row is ignored', async () => {
  const file = await loadWeights(quantizedFile({ shape: [1, 3], data: BLOCK }));
  expect(tidy(() => file.tensors.w.unpack().toArray())).toEqual([[1, -1, 1]]);
  expect(tidy(() => linear(tensor([[2, 0, 0]]), file.tensors.w).item())).toBeCloseTo(2, 4);
  file.dispose();
});

test.each([
  [{ version: 1 }, 'FORMAT', 'needs version 2'],
  [{ dtype: 9 }, 'FORMAT', 'must be float32'],
  [{ requiresGrad: 1 }, 'FORMAT', 'no gradient flag'],
  [{ shape: [1, 1, 0, 1, 1], data: [] }, 'FORMAT', 'cannot be int4'],
  [{ shape: [32] }, 'FORMAT', 'cannot be int4'],
  [{ shape: [2, 32] }, 'FORMAT', 'has 18 bytes, but int4 of shape \\[2, 32\\] takes 36'],
  [{ blockSize: 0 }, 'FORMAT', 'multiple of 16'],
  [{ encoding: 'Q4_0', blockSize: 64 }, 'FORMAT', 'blocks of 32'],
  [{ encoding: 'int3' }, 'UNSUPPORTED', 'the encoding "int3"'],
  [{ encoding: 'float32' }, 'UNSUPPORTED', 'the encoding "float32"'],
  [{ shape: [2 ** 33, 0], data: [] }, 'LIMIT', ''],
])('a record with %j is refused', (fields, code, message) =>
  expectRejection(() => loadWeights(quantizedFile({ shape: [1, 32], data: BLOCK, ...fields })), code, message),
);

describe('the command line', () => {
  const TENSORS = {
    table: sampleOf('Q4_0', [600, 512]),
    vector: sampleOf('Q8_0', [32]),
    head: sampleOf('F32', [4, 64]),
  };
  const GGUF = ggufFile(TENSORS, { words: value.list(8, Array(5000).fill(value.text(HOSTILE))) });
  const typesIn = async (path) => (await inspect(path)).tensors.map(({ dtype, encoding = dtype }) => encoding);

  async function convert(input, output, ...flags) {
    const folder = fillFolder(newFolder(), { input });
    return { ...(await run(folder, ['convert', 'input', output, ...flags])), path: join(folder, output) };
  }

  test('inspect shows encodings, sizes in the file, and the start of long metadata', async () => {
    const { out } = await run(fillFolder(newFolder(), { input: GGUF }), ['inspect', 'input']);
    expect(out).toMatch(
      /^gguf: 3 tensors, 173\.9 kB\n[^]*\ntable +packed Q4_0 +\[600, 512\] +172\.8 kB\n[^]*… \(\d+ characters\)\n$/,
    );
    expect([out.length < 600, UNSAFE.test(out)]).toEqual([true, false]);
  });

  test.each([
    ['out.ften', [], ['Q4_0', 'float32', 'float32'], '1 unpacked; 1 kept packed'],
    ['out.ften', ['--dtype', 'float32'], ['float32', 'float32', 'float32'], '2 unpacked'],
    ['out.safetensors', [], ['float32', 'float32', 'float32'], '2 unpacked'],
  ])('convert to %s with %j keeps the values', async (output, flags, types, summary) => {
    const { error, path } = await convert(GGUF, output, ...flags);
    expect([error, await typesIn(path)]).toEqual([expect.stringContaining(summary), types]);
    await expectLoaded(
      path,
      mapValues(TENSORS, ({ values }) => values),
    );
  });

  test('--quantize leaves quantised matrices, and --dtype casts the rest', async () => {
    const { path } = await convert(GGUF, 'out.ften', '--quantize=int8', '--dtype=float16');
    expect(await typesIn(path)).toEqual(['Q4_0', 'float16', 'int8']);
  });

  test.each([
    ['safetensors', 'int4', undefined],
    ['ften', 'int8', undefined],
    ['npz', 'int4', 128],
  ])('from %s, --quantize %s with blocks of %s gives what pack gives', async (format, dtype, blockSize) => {
    const make = () => ({
      big: sample([700, 200]),
      half: sample([3, 2, 3, 3], 'float16'),
      bias: sample([9]),
      ids: tensor([[1n]]),
    });
    const flags = ['--quantize', dtype, ...(blockSize ? [`--block-size=${blockSize}`] : [])];
    const { error, path } = await convert(await saved(make, { format }), 'out.ften', ...flags);
    const packed = await saved(() =>
      mapValues(make(), (x) => (x.ndim > 1 && x.dtype !== 'int64' ? pack(x, { dtype, blockSize }) : x)),
    );
    expect(error).toContain(`2 quantised to ${dtype}`);
    const [ours, theirs] = await Promise.all([loadWeights(path), loadWeights(packed)]);
    for (const name of Object.keys(theirs.tensors))
      expect(bytes(await save(ours.tensors[name])).equals(await save(theirs.tensors[name]))).toBe(true);
    for (const each of [ours, theirs]) each.dispose();
  });

  test('--quantize names a weight that is not finite', async () => {
    const file = await saved(() => ({ odd: tensor(new Float32Array(2 ** 17).fill(NaN, -1)).reshape([1024, 128]) }));
    expect(await convert(file, 'out.ften', '--quantize=int4')).toMatchObject({
      code: 1,
      error: expect.stringMatching(/tensor "odd": .* output 1023 has NaN/),
    });
  });

  test('--dtype int8 stays a cast, and points to --quantize', async () => {
    const { error, path } = await convert(await saved(() => ({ w: tensor([[2.5]]) })), 'out.ften', '--dtype=int8');
    expect([error, (await contentsOf(path)).tensors.w]).toMatchObject([
      expect.stringContaining('--quantize int8'),
      { dtype: 'int8', values: [2] },
    ]);
  });

  test.each([
    [['out.npz', '--quantize=int4'], 'needs the ften format'],
    [['out.ften', '--quantize=int2'], 'one of int8, int4'],
    [['out.ften', '--quantize=int4', '--block-size=24'], 'multiple of 16'],
    [['out.ften', '--block-size=32'], 'needs --quantize'],
    [['out.ften', '--dtype=int4'], 'pass --quantize int4'],
    [['out.gguf'], 'read but not written'],
  ])('%j is a wrong command line', async (words, message) => {
    expect(await convert(GGUF, ...words)).toMatchObject({ code: 2, error: expect.stringContaining(message) });
  });
});
