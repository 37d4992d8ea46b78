// The guide downloads its first model, and finds the other two in the folder that it runs in.
const { mkdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { seededValues } = require('../support/checks/expect.cjs');
const { sizeOf } = require('../support/checks/naive.cjs');
const { node, onnxModel, stored, type } = require('../support/onnx/writer.cjs');
const { expectGuideToRun } = require('../support/project/guides.cjs');
const { root } = require('../support/project/typescript.cjs');

const weight = (...shape) => stored('float32', shape, seededValues(sizeOf(shape)));

const MODELS = {
  'decoder.onnx': {
    opset: 23,
    inputs: { input_ids: type('int64', [1, 1]), past: type('float32', [1, 4, 'length', 64]) },
    outputs: ['logits', 'present'],
    initializers: { table: weight(50, 256), head: weight(256, 50) },
    nodes: [
      node('Gather', ['table', 'input_ids'], ['x']),
      node('Attention', ['x', 'x', 'x', '', 'past', 'past'], ['y', 'present'], { q_num_heads: 4, kv_num_heads: 4 }),
      node('MatMul', ['y', 'head'], ['logits']),
    ],
  },
  'classifier.onnx': {
    inputs: { image: type('float32', [1, 3, 32, 32]) },
    outputs: ['logits'],
    initializers: { filters: weight(10, 3, 3, 3) },
    nodes: [
      node('Conv', ['image', 'filters'], ['x']),
      node('GlobalAveragePool', ['x'], ['means']),
      node('Flatten', ['means'], ['logits']),
    ],
  },
};

test('the code in onnx.md runs, and gives each value that follows a "// =>"', () => {
  const folder = join(root, 'build', 'onnx-guide');
  mkdirSync(folder, { recursive: true });
  for (const [name, model] of Object.entries(MODELS)) writeFileSync(join(folder, name), onnxModel(model));
  expectGuideToRun('onnx.md', folder);
});
