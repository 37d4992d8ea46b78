const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { safetensorsOf } = require('../llm/sources.cjs');
const { serveFile } = require('../servers/file-server.cjs');
const { root } = require('./typescript.cjs');

/** Each of the README's examples, with what its last comment says that it prints. */
const README_EXAMPLES = Array.from(
  readFileSync(join(root, 'README.md'), 'utf8').matchAll(/^```js\n(.*?)^```/gms),
  ([, code]) => ({ code, printed: /.*\/\/ ([^\n]*)/s.exec(code)[1] }),
);

/** The first example, on a local file that has the Hub's layer. `tests/models` runs them all on the real files. */
async function expectReadmeExampleToRun(app) {
  const [{ code, printed }] = README_EXAMPLES;
  const layer = { shape: [384, 1536], values: new Float32Array(384 * 1536) };
  const hub = await serveFile({ body: safetensorsOf({ 'encoder.layer.0.output.dense.weight': layer }), etag: '"1"' });
  const output = await app
    .runScript('readme.mjs', code.replace('https://huggingface.co', hub.origin))
    .finally(hub.close);
  expect(output).toEqual({ stdout: `${printed}\n`, stderr: '' });
}

module.exports = { expectReadmeExampleToRun, README_EXAMPLES };
