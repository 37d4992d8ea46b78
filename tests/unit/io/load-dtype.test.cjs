// The loaders' `dtype`, which casts floats as they arrive.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, load, loadTensor, loadWeights, tensor, tidy } = require('flattensor');
const { loadLanguageModel } = require('flattensor/llm');
const { loadOnnx } = require('flattensor/onnx');

const { seededValues, usage } = require('../../support/checks/expect.cjs');
const { EVERY_FORMAT } = require('../../support/files/every-format.cjs');
const {
  contentsOf,
  EVERY_DTYPE,
  expectRejection,
  saved,
  streamOf,
  tensorsOf,
  useFolders,
} = require('../../support/files/files.cjs');
const { bitsOf, loadAs, mapValues, sampleTensor } = require('../../support/files/foreign-tensors.cjs');
const { ggufFile, sampleOf } = require('../../support/files/gguf-files.cjs');
const { useSources } = require('../../support/files/sources.cjs');
const { node, onnxModel, stored } = require('../../support/onnx/writer.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const [sourcesOf, newFolder] = [useSources(), useFolders()];
const FLOATS = ['float16', 'bfloat16', 'float32', 'float64'];
/** Past a mebibyte, a tensor is cast in pieces. */
const LARGE = [3, 100_001];
const largeValues = seededValues(LARGE[0] * LARGE[1]);

const castOf = (values, shape, dtype) => tidy(() => bitsOf(tensor(values, { shape }).astype(dtype)));

async function expectCast(source, dtype, expected) {
  const before = usage();
  const loaded = await loadTensor(source, { dtype });
  const { hex, ...layout } = bitsOf(loaded);
  loaded.dispose();
  expect({ ...layout, isSame: hex === expected.hex }).toEqual({ dtype, shape: expected.shape, isSame: true });
  expect(usage()).toEqual(before);
}

describe.each(Object.entries(EVERY_FORMAT))('%s', (_, write) => {
  test('gives the bits of astype', async () => {
    const [values, shape] = [Float32Array.of(1 / 3, -0, Infinity, 65519, 2 ** -30, -1e-5), [2, 3]];
    const file = await write(values, shape);
    for (const [index, source] of (await sourcesOf(file)).entries()) {
      const dtype = FLOATS[index];
      await expectCast(source(), dtype, castOf(values, shape, dtype));
      expect((await inspect(file, { dtype })).tensors).toMatchObject([{ dtype, shape }]);
    }
    const large = streamOf(await write(largeValues, LARGE), 100_003);
    await expectCast(large, 'float16', castOf(largeValues, LARGE, 'float16'));
  });

  test('refuses a value that would become infinite', async () => {
    const files = [write(Float32Array.of(1, -65520), [1, 2]), write(largeValues.with(-1, -65520), LARGE)];
    for (const file of await Promise.all(files))
      await expectRejection(() => load(file, { dtype: 'float16' }), 'DTYPE', 'value -65520, which float16 cannot hold');
  });
});

test('other dtypes stay, and so do gradient flags', async () => {
  const tensors = { ...EVERY_DTYPE };
  const file = await saved(() => tensorsOf(tensors));
  for (const name of FLOATS) tensors[name] = { ...tensors[name], dtype: 'float64' };
  expect((await contentsOf(file, { dtype: 'float64' })).tensors).toEqual(tensors);

  const complex = await saved(() => mapValues({ a: 'complex64', b: 'complex128' }, (dtype) => sampleTensor(dtype)));
  expect(await loadAs(bitsOf, complex, { dtype: 'float16' })).toEqual(await loadAs(bitsOf, complex));
  const flagged = await saved(() => ({ w: tensor(largeValues, { requiresGrad: true }) }));
  expect(await loadAs((x) => x.requiresGrad, flagged, { dtype: 'bfloat16' })).toEqual({ w: true });
});

test('quantised tensors are cast by load, and stay packed in loadWeights', async () => {
  const samples = {
    small: sampleOf('Q4_0', [2, 64]),
    large: sampleOf('Q8_0', [300, 1024]),
    vector: sampleOf('Q8_0', [64]),
  };
  const [file, dtype, before] = [ggufFile({ ...samples, plain: sampleOf('F32', [4]) }), 'bfloat16', usage()];
  for (const [name, { values, shape }] of Object.entries(samples))
    await expectCast(ggufFile({ [name]: samples[name] }), dtype, castOf(values, shape, dtype));
  const weights = await loadWeights(file, { dtype });
  const kinds = mapValues(weights.tensors, (each) => each.encoding ?? each.dtype);
  expect(kinds).toEqual({ small: 'Q4_0', large: 'Q8_0', vector: dtype, plain: dtype });
  expect(tidy(() => weights.tensors.small.unpack().toTypedArray())).toEqual(samples.small.values);
  weights.dispose();
  expect((await inspect(file, { dtype })).tensors[0]).toMatchObject({ dtype, encoding: 'Q4_0' });
  expect(usage()).toEqual(before);
});

test('a constant of an ONNX model matters only if it is one of the tensors', async () => {
  const nodes = [node('Constant', [], ['mask'], { value: stored('float32', [], [-(2 ** 127)]) })];
  const initializers = { w: stored('float32', [1], [2]) };
  await expectCast(onnxModel({ nodes, initializers }), 'float16', castOf([2], [1], 'float16'));
  await expectRejection(() => load(onnxModel({ nodes }), { dtype: 'float16' }), 'DTYPE', '"mask" has the value');
});

test('a .ften file is still held to its checksums', async () => {
  const file = await EVERY_FORMAT.ften(largeValues, LARGE);
  file[file.length - 4] ^= 1;
  await expectRejection(() => load(file, { dtype: 'float16' }), 'FORMAT', 'checksum');
});

test('it must be a float, and the loaders of models do not take it', async () => {
  const file = await EVERY_FORMAT.onnx([1], [1]);
  for (const start of [load, loadTensor, loadWeights, inspect]) {
    for (const dtype of ['int8', 'complex64', 'half', 16])
      await expectRejection(() => start(file, { dtype }), 'ARGUMENT', /dtype must be.*float16/);
  }
  for (const start of [loadOnnx, loadLanguageModel])
    await expectRejection(() => start(file, { dtype: 'float16' }), 'ARGUMENT', /dtype/);
});

test('memory peaks near the size of the cast tensor, also if that is one row', async () => {
  const [count, folder] = [2 ** 22, newFolder()];
  const paths = [];
  for (const format of ['ften', 'safetensors', 'gguf', 'torch', 'npy', 'npz']) {
    paths.push(join(folder, format));
    writeFileSync(paths.at(-1), await EVERY_FORMAT[format](new Float32Array(count), [1, count]));
  }
  const peaks = inFreshProcess(async ({ loadTensor, memory }, start, paths) => {
    await start();
    const [before, peaks] = [memory().heapBytes, []];
    for (const path of paths) {
      (await loadTensor(path, { dtype: 'float16' })).dispose();
      peaks.push(memory().heapBytes - before);
    }
    return peaks;
  }, paths);
  expect(peaks.filter((peak) => peak > 1.5 * 2 * count)).toEqual([]);
});
