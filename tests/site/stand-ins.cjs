// Small models in the layouts of the published ones, whose answers follow from their weights.
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const sharp = require('sharp');

const { seededValues } = require('../support/checks/expect.cjs');
const { fillFolder } = require('../support/files/folders.cjs');
const { json, safetensorsOf } = require('../support/llm/sources.cjs');
const { node, onnxModel, stored, type } = require('../support/onnx/writer.cjs');

/** A folder of these files, which lasts until the file's tests are over. */
function folderWith(files) {
  const folder = fillFolder(mkdtempSync(join(tmpdir(), 'flattensor-model-')), files);
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Gives each of these words a direction of its own, and every other word none, so a score counts shared words. */
function embedderFiles(words) {
  const vocabulary = ['[UNK]', ...words];
  const size = vocabulary.length;
  const table = Array.from({ length: size * size }, (_, at) => (at === 0 ? 1e-3 : Number(at % (size + 1) === 0)));
  const ids = type('int64', ['batch', 'length']);
  const model = onnxModel({
    inputs: { input_ids: ids, attention_mask: ids, token_type_ids: ids },
    outputs: ['last_hidden_state'],
    initializers: { table: stored('float32', [size, size], table) },
    nodes: [node('Gather', ['table', 'input_ids'], ['last_hidden_state'])],
  });
  const vocab = Object.fromEntries(vocabulary.map((word, id) => [word, id]));
  return {
    'tokenizer.json': json({
      added_tokens: [],
      normalizer: { type: 'Lowercase' },
      pre_tokenizer: { type: 'BertPreTokenizer' },
      post_processor: null,
      decoder: null,
      model: { type: 'WordPiece', vocab, unk_token: '[UNK]', continuing_subword_prefix: '##' },
    }),
    'tokenizer_config.json': json({}),
    'onnx/model.onnx': model,
    'onnx/model_quantized.onnx': model,
  };
}

const COLOURS = ['red', 'green', 'blue', 'none', 'nothing'];

/** A ResNet-18 that carries the three channels through to the first three classes. */
function classifierFiles() {
  const weights = {};
  const put = (name, shape, valueAt) => {
    const length = shape.reduce((a, b) => a * b);
    weights[name] = { shape, values: Float32Array.from({ length }, (_, at) => valueAt(at)) };
  };
  const layer = (convolution, norm, side, gain) => {
    const area = side * side;
    put(`${convolution}.weight`, [3, 3, side, side], (at) => (at % (4 * area) === area >> 1 ? gain : 0));
    for (const [part, value] of Object.entries({ weight: 1, bias: 0, running_mean: 0, running_var: 1 })) {
      put(`${norm}.${part}`, [3], () => value);
    }
  };
  layer('conv1', 'bn1', 7, 1);
  for (const stage of [1, 2, 3, 4]) {
    for (const block of [`layer${stage}.0`, `layer${stage}.1`]) {
      for (const index of [1, 2]) layer(`${block}.conv${index}`, `${block}.bn${index}`, 3, 0.1);
    }
    if (stage > 1) layer(`layer${stage}.0.downsample.0`, `layer${stage}.0.downsample.1`, 1, 1);
  }
  put('fc.weight', [COLOURS.length, 3], (at) => Number(at < 9 && at % 4 === 0));
  put('fc.bias', [COLOURS.length], (at) => seededValues(COLOURS.length, 1)[at] / 100);
  const id2label = Object.fromEntries(COLOURS.map((name, id) => [id, `${name}, a colour`]));
  return { 'model.safetensors': safetensorsOf(weights), 'labels.json': json({ id2label }) };
}

const photoOf = (background) =>
  sharp({ create: { width: 320, height: 240, channels: 3, background } })
    .png()
    .toBuffer();

/** For `prepare`: answers in the Hub's place, from each repository's files. */
const hubWith = (repositories) => (context) =>
  context.route('https://huggingface.co/**', (route) => {
    const [, repository, file] = /^\/(.+)\/resolve\/main\/(.+)/.exec(new URL(route.request().url()).pathname);
    const body = repositories[repository]?.[file];
    const headers = { 'access-control-allow-origin': '*' };
    return route.fulfill(body ? { body: Buffer.from(body), headers } : { status: 404, headers });
  });

module.exports = { classifierFiles, embedderFiles, folderWith, hubWith, photoOf };
