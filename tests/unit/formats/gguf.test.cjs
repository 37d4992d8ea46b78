const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, load, loadTensor, loadWeights, save, tensor, Tensor, tidy } = require('flattensor');
const nn = require('flattensor/nn');

const { usage } = require('../../support/checks/expect.cjs');
const { contentsOf, expectLoaded, expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { bytes, expectLimit, i64, u16, u32 } = require('../../support/files/foreign-files.cjs');
const { mapValues } = require('../../support/files/foreign-tensors.cjs');
const { GGUF_LIMITS, ggufFile, sampleOf, value } = require('../../support/files/gguf-files.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const serve = useFileServers();
const newFolder = useFolders();

const TENSORS = {
  norm: sampleOf('F32', [5]),
  // Of several pieces, the last one short.
  table: sampleOf('Q4_0', [1001, 576], 2),
  small: sampleOf('Q8_0', [3, 64], 3),
  vector: sampleOf('Q8_0', [96], 4),
  experts: sampleOf('Q4_0', [2, 3, 32], 5),
  kernel: sampleOf('Q8_0', [2, 1, 3, 32], 6),
  none: sampleOf('Q4_0', [0, 32]),
  scalar: sampleOf('F32', []),
};
const VALUES = mapValues(TENSORS, ({ values }) => values);
const FILE = ggufFile(TENSORS, { 'general.name': value.text('sample') });

test('load gives float32 of any rank, from any source and layout', async () => {
  const wide = ggufFile(TENSORS, { 'general.alignment': value.u32(4096) }, { alignment: 4096 });
  const old = ggufFile(TENSORS, {}, { version: 2, isPadded: false });
  const { url } = await serve({ body: FILE, isChunked: true });
  for (const source of [FILE, wide, old, streamOf(FILE, 1013), new Blob([FILE]), url])
    await expectLoaded(source, VALUES);
  const kernel = await loadTensor(FILE, { name: 'kernel' });
  expect([kernel.dtype, kernel.shape]).toEqual(['float32', [2, 1, 3, 32]]);
  kernel.dispose();
});

test('inspect gives row-major shapes, and the encodings', async () => {
  const { format, metadata, tensors } = await inspect(FILE);
  expect([format, metadata]).toEqual(['gguf', { 'general.name': 'sample' }]);
  expect(tensors.slice(0, 2)).toStrictEqual([
    { name: 'norm', dtype: 'float32', shape: [5] },
    { name: 'table', dtype: 'float32', shape: [1001, 576], encoding: 'Q4_0' },
  ]);
});

test('plain tensors keep their dtypes, in any order of the data', async () => {
  const file = ggufFile({
    half: { type: 'F16', shape: [1], data: u32(-5), offset: 64 },
    brain: { type: 'BF16', shape: [1], data: u16(0x4000) },
    count: { type: 'I32', shape: [1], data: u16(0x3c00), offset: 0 },
  });
  const { tensors } = await contentsOf(streamOf(file, 7));
  expect(mapValues(tensors, ({ dtype, values }) => [dtype, ...values])).toEqual({
    count: ['int32', -5],
    brain: ['bfloat16', 2],
    half: ['float16', 1],
  });
});

test('loadWeights packs the quantised matrices and kernels, which belong to the result', async () => {
  expect(nn.loadWeights).toBe(loadWeights);
  const before = usage();
  const file = await loadWeights(streamOf(FILE, 50_001));
  const { tensors } = file;
  expect(Object.keys(tensors).filter((name) => tensors[name] instanceof Tensor)).toEqual([
    'norm',
    'vector',
    'none',
    'scalar',
  ]);
  for (const name of ['table', 'small', 'experts', 'kernel']) {
    expect([tensors[name].encoding, tensors[name].shape]).toEqual([TENSORS[name].type, TENSORS[name].shape]);
    expect(bytes(tidy(() => tensors[name].unpack().toTypedArray())).equals(bytes(VALUES[name]))).toBe(true);
  }
  const row = tidy(() => nn.embedding(tensor([1000], { dtype: 'int32' }), tensors.table).toTypedArray());
  expect(row).toEqual(VALUES.table.slice(-576));
  file.dispose();
  expect(usage()).toEqual(before);
});

test('loadWeights needs less than 1.25 times the file in WASM memory', () => {
  const matrix = (rows) => ({ type: 'Q4_0', shape: [rows, 1024], data: Buffer.alloc(rows * 576, 0x11) });
  const layers = Array.from({ length: 16 }, (_, index) => [`layer${index}`, matrix(1024)]);
  const [path, file] = [join(newFolder(), 'model.gguf'), ggufFile([...layers, ['table', matrix(40_000)]])];
  writeFileSync(path, file);
  const heapBytes = inFreshProcess(async ({ loadWeights, memory }, start, source) => {
    await start();
    await loadWeights(source);
    return memory().heapBytes;
  }, path);
  expect(heapBytes).toBeLessThan(1.25 * file.length);
});

test('maxBytes counts what is made: floats for load, and blocks for loadWeights', async () => {
  const options = { maxBytes: FILE.length + 1000 };
  await expectRejection(() => load(FILE, options), 'LIMIT', 'maxBytes');
  (await loadWeights(FILE, options)).dispose();
});

test('an abort within a tensor frees it', async () => {
  for (const loader of [load, loadWeights]) {
    const [before, controller] = [usage(), new AbortController()];
    const onProgress = ({ loaded }) => loaded > FILE.length / 2 && controller.abort('enough');
    await expect(loader(streamOf(FILE, 2 ** 14), { onProgress, signal: controller.signal })).rejects.toBe('enough');
    expect(usage()).toEqual(before);
  }
});

test('metadata is text as it is, and JSON for the rest', async () => {
  const float = (number) => value.of(6, Float32Array.of(number));
  const metadata = [
    ['text', value.text('\ufeff"é"\n'), '\ufeff"é"\n'],
    ['__proto__', value.of(0, 255), '255'],
    ['i8', value.of(1, 255), '-1'],
    ['u16', value.u16(65_535), '65535'],
    ['i16', value.of(3, u16(-2)), '-2'],
    ['u32', value.u32(-1), '4294967295'],
    ['i32', value.i32(-3), '-3'],
    ['floats', value.list(6, [0.5, -Infinity, Infinity, NaN].map(float)), '[0.5,-1e999,1e999,null]'],
    ['flag', value.of(7, 1), 'true'],
    ['u64', value.of(10, i64(-1)), '18446744073709551615'],
    ['i64', value.of(11, i64(-(2n ** 63n))), '-9223372036854775808'],
    ['f64', value.of(12, Float64Array.of(1e-7)), '1e-7'],
    ['words', value.list(8, ['', 'a"', '日本'].map(value.text)), '["","a\\"","日本"]'],
    ['nested', value.list(9, [value.list(4, []), value.list(7, [value.of(7, 0)])]), '[[],[false]]'],
  ];
  const file = ggufFile({}, metadata);
  for (const source of [file, streamOf(file, 1)]) {
    expect(Object.entries((await inspect(source)).metadata)).toEqual(metadata.map(([key, , text]) => [key, text]));
  }
});

test('a large vocabulary takes few requests, and names fetches little else', async () => {
  const tokens = Array.from({ length: 100_000 }, (_, index) => `▁token${index}`);
  const tensors = {
    ...TENSORS,
    large: { type: 'F32', shape: [2 ** 21], data: Buffer.alloc(2 ** 23) },
    last: sampleOf('Q8_0', [2, 32]),
  };
  const server = await serve({
    body: ggufFile(tensors, { tokens: value.list(8, tokens.map(value.text)) }),
    etag: '"1"',
  });
  const file = await load(server.url, { names: ['last'] });
  expect([file.metadata.tokens === JSON.stringify(tokens), file.tensors.last.toTypedArray()]).toEqual([
    true,
    tensors.last.values,
  ]);
  file.dispose();
  expect(server.requests.length).toBeLessThan(16);
  expect(server.sent()).toBeLessThan(2 ** 22);
});

test('another encoding is listed, refused by name, and avoided by names', async () => {
  const other = (type) => ({ type, shape: [1, 256], data: Buffer.alloc(66) });
  const file = ggufFile({ small: TENSORS.small, coarse: other('IQ2_XXS'), future: other(99) });
  expect((await inspect(file)).tensors.map(({ encoding }) => encoding)).toEqual(['Q8_0', 'IQ2_XXS', 'type 99']);
  for (const loader of [load, loadWeights])
    await expectRejection(() => loader(file), 'UNSUPPORTED', '"coarse" .* "IQ2_XXS"');
  await expectLoaded(file, VALUES, { names: ['small'] });
});

test('a tensor too large to hold is listed, and refused before it is fetched', async () => {
  const head = ggufFile({ experts: { type: 'Q4_K', shape: [384, 2048, 7168], data: Buffer.alloc(1000) } });
  expect((await inspect(streamOf(head))).tensors[0].shape).toEqual([384, 2048, 7168]);
  await expectLimit(() => loadWeights(streamOf(head)), '"experts" has 5637144576 quantised values');
});

const one = sampleOf('F32', [1]);

test.each([
  ['version 1', ggufFile({}, {}, { version: 1 }), 'UNSUPPORTED', 'version 1'],
  ['version 4', ggufFile({}, {}, { version: 4 }), 'UNSUPPORTED', 'version 4'],
  ['the other byte order', ggufFile({}, {}, { version: 3 << 24 }), 'UNSUPPORTED', 'big-endian'],
  ['a value of no type', ggufFile({}, { a: value.of(13) }), 'FORMAT', '"a" has the unknown type 13'],
  ['a key twice', ggufFile({}, Array(2).fill(['a', value.u32(1)])), 'FORMAT', '"a" appears twice'],
  ['a name twice', ggufFile(Array(2).fill(['w', one])), 'FORMAT', '"w" appears twice'],
  ['an alignment of 0', ggufFile({}, { 'general.alignment': value.u32(0) }), 'FORMAT', 'power of two'],
  ['an alignment of 24', ggufFile({}, { 'general.alignment': value.u32(24) }), 'FORMAT', 'power of two'],
  ['a stray offset', ggufFile({ w: { ...one, offset: 4 } }), 'FORMAT', 'not at a multiple of 32'],
  ['shared data', ggufFile({ a: one, b: { ...one, offset: 0 } }), 'FORMAT', 'overlaps'],
  ['part of a block', ggufFile({ w: { type: 'Q4_K', shape: [8, 32] } }), 'FORMAT', 'rows of 32, but Q4_K .* 256'],
  ['five quantised axes', ggufFile({ w: sampleOf('Q8_0', [1, 1, 1, 1, 32]) }), 'FORMAT', '5 axes'],
  ['a claim of gigabytes', ggufFile({ w: { type: 'Q8_0', shape: [2 ** 16, 2 ** 12] } }), 'FORMAT', 'cut off'],
])('%s is refused', async (_, file, code, message) => {
  for (const loader of [load, loadWeights]) {
    for (const source of [file, streamOf(file, 9)]) await expectRejection(() => loader(source), code, message);
  }
});

test('any cut is refused, also by inspect', async () => {
  const file = ggufFile({ small: TENSORS.small }, { words: value.list(8, [value.text('a')]) }, { isPadded: false });
  for (let length = 1; length < file.length; length++) {
    const cut = file.subarray(0, length);
    await expectRejection(() => inspect(cut), 'FORMAT');
    await expectRejection(() => loadWeights(streamOf(cut, 16)), 'FORMAT');
  }
});

test.each(Object.entries(GGUF_LIMITS))('%s', async (_, [make, message]) => {
  const file = make();
  for (const source of [file, streamOf(file, 2 ** 16)]) await expectLimit(() => loadWeights(source), message);
});

test('it cannot be written', () => expectRejection(() => save({}, { format: 'gguf' }), 'UNSUPPORTED', 'not written'));
