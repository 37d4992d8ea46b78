// Valid arguments for the loaders and `save`: every format and encoding, and files that name others.
const { gzipSync } = require('node:zlib');

const { tidy } = require('flattensor');
const { pack } = require('flattensor/nn');

const { seededValues } = require('../checks/expect.cjs');
const { EVERY_FORMAT } = require('../files/every-format.cjs');
const { saved } = require('../files/files.cjs');
const { DTYPES_OF, sampleTensor } = require('../files/foreign-tensors.cjs');
const { GGUF_ENCODINGS, ggufFile, randomBlocks, sampleOf, splitGguf } = require('../files/gguf-files.cjs');
const { json, safetensorsOf } = require('../llm/sources.cjs');
const { EXTERNAL_DATA, SAMPLE_MODELS } = require('../onnx/samples.cjs');
const { floats, once, packed, recordOf, value } = require('./arguments.cjs');
const { host } = require('./network.cjs');

const VALUES = seededValues(600);
const SHAPE = [20, 30];

const everyDtype = (format) => () => Object.fromEntries(DTYPES_OF[format].map((dtype) => [dtype, sampleTensor(dtype)]));

const ONE_TENSOR = [
  ...Object.values(EVERY_FORMAT).map((write) => once(() => write(VALUES, SHAPE))),
  once(async () => gzipSync(await EVERY_FORMAT.npy(VALUES, SHAPE))),
];

const QUANTISED = [
  ...GGUF_ENCODINGS.map((type) => once(() => ggufFile({ w: randomBlocks(type, [9, 256]) }))),
  ...['int8', 'int4'].map((dtype) =>
    once(() => saved(() => ({ w: pack(sampleTensor('float32', [9, 64]), { dtype }) }))),
  ),
];

const shard = (name) => safetensorsOf({ [name]: { shape: SHAPE, values: VALUES } });
const FOLDER = host('parts', {
  ...splitGguf([{ a: sampleOf('Q4_0', [4, 32]) }, { b: sampleOf('F32', [4, 32]) }]),
  'model.safetensors.index.json': json({ weight_map: { a: 'a.safetensors', b: 'b.safetensors' } }),
  'a.safetensors': shard('a'),
  'b.safetensors': shard('b'),
});

const LOADS = [
  ...[...ONE_TENSOR, ...QUANTISED].map((file) => [file]),
  ...ONE_TENSOR.map((file) => [file, value({ dtype: 'float16' })]),
  ...['npz', 'safetensors', 'cntk'].map((format) => [once(() => saved(everyDtype(format), { format }))]),
  [once(() => saved(everyDtype('npz')))],
  [() => SAMPLE_MODELS[0], value({ externalData: EXTERNAL_DATA })],
  [value(`${FOLDER}model-00001-of-00002.gguf`)],
  [value(`${FOLDER}model.safetensors.index.json`)],
];

const FILE_STARTS = {
  load: LOADS,
  inspect: LOADS,
  loadTensor: ONE_TENSOR.map((file) => [file]),
  loadWeights: LOADS,
  'nn.loadWeights': QUANTISED.slice(0, 1).map((file) => [file]),
  save: [
    ...Object.keys(DTYPES_OF).map((format) => [(pool) => pool.add(floats(...SHAPE)(pool).T), value({ format })]),
    [(pool) => pool.add(tidy(everyDtype('npz')))],
    [recordOf({ w: packed([9, 64], { dtype: 'int4' }), floats: packed([9, 64]) })],
  ],
};

module.exports = { FILE_STARTS };
