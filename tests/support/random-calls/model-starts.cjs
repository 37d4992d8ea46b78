// Valid arguments for models: ONNX, its sessions, language models, and those on a server with their handlers.
const { tidy } = require('flattensor');
const { GraphPipeClient } = require('flattensor/graphpipe');
const { loadLanguageModel } = require('flattensor/llm');
const { loadOnnx } = require('flattensor/onnx');
const ort = require('flattensor/ort');
const { connect } = require('flattensor/remote');

const { sampleTensor } = require('../files/foreign-tensors.cjs');
const { sampleOf } = require('../files/gguf-files.cjs');
const { randomModel } = require('../llm/models.cjs');
const { ggufOf, hubFiles } = require('../llm/sources.cjs');
const { blockMatrix, blockTable } = require('../onnx/block-cases.cjs');
const { build } = require('../onnx/builder.cjs');
const { buildDecoder } = require('../onnx/decoder.cjs');
const { FUSION_CASES } = require('../onnx/fusion-cases.cjs');
const { LAYER_CASES } = require('../onnx/layer-cases.cjs');
const { QUANTIZED_CASES } = require('../onnx/quantized-cases.cjs');
const { EXTERNAL_DATA, SAMPLE_MODELS } = require('../onnx/samples.cjs');
const { affineModel } = require('../onnx/served.cjs');
const { binaryMessage, DTYPES, sampleRows } = require('../remote/samples.cjs');
const { floats, once, recordOf, typed, value } = require('./arguments.cjs');
const { ECHO, GRAPHPIPE_URL, HANDLERS, host, MODEL_URL } = require('./network.cjs');

const owned = (make) => async (pool) => pool.add(await make());
const withoutArguments = (type, names, receiver) =>
  Object.fromEntries(names.split(' ').map((name) => [`${type}.${name}`, [[receiver]]]));

function onnxStarts() {
  const firstOfEach = LAYER_CASES.filter(([name]) => name.endsWith(' 0'));
  const graphs = [
    ['', (g) => blockMatrix({ zeros: 'packed' }).multiply(g, g.input([3, 64]))],
    ['', (g) => blockTable({}).lookUp(g, g.input([3], { dtype: 'int64', range: [0, 11] }))],
    ...firstOfEach,
    ...[...FUSION_CASES, ...QUANTIZED_CASES].filter(([, , { isLarge }]) => !isLarge),
  ].map(([, formula, options]) => once(() => build(formula, options)));
  const runs = graphs.map((built) => [owned(() => loadOnnx(built().bytes)), (pool) => pool.add(built().feeds())]);

  const decoder = once(() => buildDecoder({ layers: 1, depth: 16, words: 32 }).bytes);
  const step = [
    owned(() => loadOnnx(decoder())),
    // Tokens, a mask and two caches.
    async (pool) => {
      const model = await loadOnnx(decoder());
      model.dispose();
      const mask = (pool) => typed('int64', 1, 4)(pool).fill(1);
      const recipes = [typed('int64', 1, 1), mask, floats(1, 2, 3, 16), floats(1, 2, 3, 16)];
      return Object.fromEntries(model.inputs.map(({ name }, index) => [name, recipes[index](pool)]));
    },
  ];
  const affine = [owned(() => loadOnnx(affineModel())), recordOf({ x: floats(300, 4) })];
  return {
    'onnx.loadOnnx': [
      [decoder],
      [() => SAMPLE_MODELS[0], value({ externalData: EXTERNAL_DATA })],
      ...SAMPLE_MODELS.slice(1).map((bytes) => [() => bytes]),
      ...graphs.map((built) => [() => built().bytes]),
    ],
    'onnx.OnnxModel.run': [step, [...affine, value({ outputs: ['y'] })], ...runs],
    'onnx.OnnxModel.runAsync': [step, affine],
    'onnx.OnnxModel.profile': [step, affine],
    ...withoutArguments('onnx.OnnxModel', 'dispose', affine[0]),
  };
}

function ortStarts() {
  const session = owned(() => ort.InferenceSession.create(affineModel()));
  const rows = (count) => () =>
    new ort.Tensor(
      Float32Array.from({ length: 4 * count }, (_, at) => at),
      [count, 4],
    );
  // An output of this size stays in WASM memory.
  const feeds = recordOf({ x: rows(300) });
  const output = async (pool) => pool.add(await (await session(pool)).run(feeds())).y;
  const names = 'data location getData dispose'.split(' ');
  return {
    'ort.InferenceSession.create': [
      [affineModel, value({ executionProviders: ['webgpu', 'wasm'], freeDimensionOverrides: { rows: 2 } })],
      [() => SAMPLE_MODELS[0], value({ externalData: [{ path: 'd', data: EXTERNAL_DATA.d }] })],
      [() => affineModel().slice().buffer, value(0)],
    ],
    'ort.InferenceSession.run': [
      [session, feeds],
      [session, recordOf({ x: rows(2) }), recordOf({ y: rows(2) })],
      [session, async (pool) => ({ x: await output(pool) }), value(['positive'])],
    ],
    ...withoutArguments('ort.InferenceSession', 'release startProfiling endProfiling', session),
    'new ort.Tensor': [
      [value('int64'), value([1, 2]), value([2, 1])],
      [value(['a']), value([1])],
    ],
    ...Object.fromEntries(names.map((name) => [`ort.Tensor.${name}`, [[rows(2)], [output]]])),
    'ort.Tensor.reshape': [[output, value([1200])]],
  };
}

function languageModelStarts() {
  const quantised = randomModel();
  for (const [name, { shape }] of Object.entries(quantised.weights)) {
    if (shape.length === 2) quantised.weights[name] = sampleOf(/mlp/.test(name) ? 'Q4_0' : 'Q8_0', shape);
  }
  const folderOf = (config) => value(host(config.model_type, hubFiles(randomModel(config))));
  const loads = [
    [once(() => ggufOf(randomModel())), value({ context: 200 })],
    [once(() => ggufOf(quantised))],
    [folderOf({ model_type: 'qwen2', tie_word_embeddings: true }), value({ weights: 'int8' })],
    [folderOf({ model_type: 'qwen3' }), value({ weights: 'int4' })],
  ];
  const models = loads.map((recipes) => owned(() => loadLanguageModel(...recipes.map((recipe) => recipe()))));
  const messages = value([{ role: 'user', content: 'Hé' }]);
  const sampling = value({ seed: 1, topK: 5, topP: 0.9, repetitionPenalty: 1.1, stop: ['ab'], maxTokens: 3 });
  return {
    'llm.loadLanguageModel': loads,
    'llm.LanguageModel.generate': [
      ...models.map((model) => [model, messages, sampling]),
      // A prompt of two pieces.
      [models[0], value('x'.repeat(130)), value({ temperature: 0 })],
    ],
    'llm.LanguageModel.logits': models.slice(0, 2).map((model) => [model, value([1, 2, 3])]),
    'llm.LanguageModel.tokenize': [messages, value('he')].map((prompt) => [models[0], prompt]),
    'llm.LanguageModel.detokenize': [[models[0], value([104, 260])]],
    ...withoutArguments('llm.LanguageModel', 'dispose', models[0]),
  };
}

/** The body that a GraphPipe client sends. */
async function graphpipeRequest() {
  let sent, inferring;
  const fetch = (url, init) => HANDLERS.graphpipe(new Request(url, { ...init, body: (sent = init.body) }));
  const client = new GraphPipeClient(GRAPHPIPE_URL, { fetch });
  tidy(() => void (inferring = client.infer([sampleTensor('float32'), sampleTensor('string')])));
  for (const output of await inferring) output.dispose();
  return sent;
}

function servedStarts() {
  const remotes = [true, false].map((binary) => owned(() => connect(MODEL_URL, { binary })));
  const runs = remotes.map((model) => [model, (pool) => pool.add(sampleRows(DTYPES))]);
  const client = (pool) => pool.add(new GraphPipeClient(GRAPHPIPE_URL));
  const inputs = [
    { name: 'x', datatype: 'FP32', shape: [2, 2], parameters: { binary_data_size: 16 } },
    { name: 'text', datatype: 'BYTES', shape: [2], data: ['a', 'é'] },
    { name: 'ids', datatype: 'INT64', shape: [1, 2], data: [[1, -2]] },
  ];
  const { body, headers } = binaryMessage({ inputs }, Float32Array.of(1, 2, 3, 4));
  const lengths = Object.fromEntries(Object.entries(headers).map(([name, text]) => [name, Number(text)]));
  return {
    'remote.connect': [[value(MODEL_URL), value({ nullIsNaN: true })]],
    'remote.RemoteModel.run': runs,
    'remote.RemoteModel.runAsync': [[remotes[0], recordOf({ x: floats(2, 3) }), value({ outputs: ['x'] })]],
    ...withoutArguments('remote.RemoteModel', 'ready dispose', remotes[0]),
    'remote.createHandler': [[() => ({ echo: { ...ECHO } }), value({ cors: true })]],
    'remote.createHandler()': [[() => body, value(lengths)]],
    'new graphpipe.GraphPipeClient': [[value(GRAPHPIPE_URL), value({ maxBytes: 1000 })]],
    'graphpipe.GraphPipeClient.infer': [
      [client, recordOf({ x: floats(20, 30), ids: typed('int64', 3) }), value({ outputNames: ['0'], config: 'a' })],
      [client, (pool) => pool.add([sampleTensor('string'), sampleTensor('float16')])],
    ],
    ...withoutArguments('graphpipe.GraphPipeClient', 'metadata', client),
    'graphpipe.createHandler': [
      [() => ({ infer: ECHO.run, metadata: { inputs: [{ name: 'x', shape: [-1], dtype: 'int8' }] } })],
    ],
    'graphpipe.createHandler()': [[once(graphpipeRequest)]],
  };
}

const MODEL_STARTS = { ...onnxStarts(), ...ortStarts(), ...languageModelStarts(), ...servedStarts() };

module.exports = { MODEL_STARTS };
