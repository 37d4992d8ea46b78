const { readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { node, onnxModel, type } = require('../support/onnx/writer.cjs');
const { useApp } = require('../support/project/installed.cjs');
const { root } = require('../support/project/typescript.cjs');

const app = useApp();

test.each(['* as ort', 'ort'])("the manual's example runs with `import %s`, and the process ends", async (clause) => {
  const row = type('float32', [1, 3]);
  const nodes = [node('Neg', ['x'], ['y'])];
  writeFileSync(app.path('model.onnx'), onnxModel({ inputs: { x: row }, outputs: { y: row }, nodes }));
  const [, example] = /^```js\n(.*?)^```/ms.exec(readFileSync(join(root, 'docs', 'ort.md'), 'utf8'));
  const printed = await app.runScript('example.mjs', example.replace('* as ort', clause));
  expect(printed).toEqual({ stdout: '[ 1, 3 ] Float32Array(3) [ -1, -2, -3 ]\n', stderr: '' });
});

test('flattensor/ort/register stands in for onnxruntime-node, and for nothing else', async () => {
  const code = `require('flattensor/ort/register');
    console.log(require('onnxruntime-node') === require('flattensor/ort'), require('./package.json').private);`;
  expect((await app.runScript('register.cjs', code)).stdout).toBe('true true\n');
});
