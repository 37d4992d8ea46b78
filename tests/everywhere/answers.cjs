// The files that the apps' jobs read, and what each job must give.
const { gzipSync } = require('node:zlib');

const manifest = require('../../package.json');
const { expectJobDone, jobFiles } = require('../support/browser/main-job.cjs');
const { EVERY_FORMAT } = require('../support/files/every-format.cjs');
const { ggufFile, sampleOf } = require('../support/files/gguf-files.cjs');
const { bytesOf, recitingModel } = require('../support/llm/models.cjs');
const { ggufOf, hubFiles, json } = require('../support/llm/sources.cjs');
const { external, node, onnxModel, rawData, type } = require('../support/onnx/writer.cjs');

const REPLY = 'Hé, 中🙂!';
const QUANTISED = sampleOf('Q4_0', [2, 32]);
const SIX = Float32Array.of(1, 2, 3, 4, 5, 6);
/** The row [1, 2, 3] times SIX as three rows. */
const ONNX_PRODUCT = [1 + 6 + 15, 2 + 8 + 18];

const FORMATS = {
  ...Object.fromEntries(Object.entries(EVERY_FORMAT).map(([name, write]) => [name.replace(' ', '-'), write])),
  gzip: async (...args) => gzipSync(await EVERY_FORMAT.npy(...args)),
};

async function appFiles() {
  const chat = recitingModel(bytesOf(REPLY));
  const files = {
    ...(await jobFiles()),
    'formats.json': json(Object.keys(FORMATS)),
    'quantised.gguf': ggufFile({ weight: QUANTISED }),
    'model.onnx': onnxModel({
      inputs: { x: type('float32', [1, 3]) },
      outputs: { y: type('float32', [1, 2]) },
      initializers: { w: external('float32', [3, 2], { location: 'model.onnx.data' }) },
      nodes: [node('MatMul', ['x', 'w'], ['y'])],
    }),
    'model.onnx.data': rawData('float32', SIX),
    'chat.gguf': ggufOf(chat),
  };
  for (const [name, bytes] of Object.entries(hubFiles(chat))) files[`chat/${name}`] = bytes;
  for (const [name, write] of Object.entries(FORMATS)) files[`formats/${name}.data`] = await write(SIX, [2, 3]);
  return files;
}

const near = (values, digits = 5) => values.map((value) => expect.closeTo(value, digits));
const sumOf = (values) => values.reduce((sum, value) => sum + value);
const complex = (re, im) => ({ re: expect.closeTo(re, 5), im: expect.closeTo(im, 5) });
const matrix = (...values) => [values.slice(0, values.length / 2), values.slice(values.length / 2)];

const ANSWERS = {
  flattensor: {
    formats: Object.fromEntries(Object.keys(FORMATS).map((name) => [name, matrix(...SIX)])),
    fused: 3 ** 2 + 5 ** 2 + 7 ** 2,
    square: complex(-3, 4),
  },
  'flattensor/nn': near(matrix(...QUANTISED.values).map(sumOf), 3),
  // Each step halves the distance to 3.
  'flattensor/optim': [1.5, 2.25],
  'flattensor/linalg': { solution: near([1, 2]), singularValues: near([45, 5].map(Math.sqrt)) },
  'flattensor/fft': [complex(10, 0), complex(-2, 2), complex(-2, 0)],
  'flattensor/graphpipe': [-1, -2, -3],
  'flattensor/remote': { bytes: [1, 4, 9], json: [1, 4, 9] },
  'flattensor/onnx': [ONNX_PRODUCT],
  'flattensor/ort': { dims: [1, 2], data: ONNX_PRODUCT },
  'flattensor/llm': { gguf: REPLY, folder: REPLY },
  'flattensor/webgpu': { hasAdapter: true, device: 'gpu', product: matrix(7, 10, 15, 22) },
};
const WITHOUT_ADAPTER = { 'flattensor/webgpu': { hasAdapter: false, code: 'DEVICE' } };

const SERVER_ANSWERS = {
  'flattensor/ort/register': ONNX_PRODUCT,
  'flattensor/flattensor.wasm': '\0asm',
  'flattensor/flattensor-relaxed.wasm': '\0asm',
  'flattensor/package.json': 'flattensor',
};

/** `info` is what `init` must have reported. Unless the place `hasGpu` for certain, it may lack an adapter. */
function expectJobsDone(results, { info = { threads: 2 }, hasGpu = false } = {}) {
  const entries = Object.keys(manifest.exports).map((path) => path.replace('.', manifest.name));
  expect(Object.keys({ ...ANSWERS, ...SERVER_ANSWERS }).sort()).toEqual(entries.sort());

  const isOnGpu = hasGpu || results.answers?.['flattensor/webgpu'].hasAdapter;
  expect(results).toEqual({ main: expect.anything(), answers: { ...ANSWERS, ...(!isOnGpu && WITHOUT_ADAPTER) } });
  expectJobDone(results.main, info);
}

module.exports = { appFiles, expectJobsDone, SERVER_ANSWERS };
