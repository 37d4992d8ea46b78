const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { root } = require('./typescript.cjs');

/** The README's first example must print what its comment promises: relu([2, 1] · [[1, -2], [3, 4]] + [0.5, 1]). */
async function expectReadmeExampleToRun(app) {
  const [, example] = /^```js\n(.*?)^```/ms.exec(readFileSync(join(root, 'README.md'), 'utf8'));
  expect(await app.runScript('readme.mjs', example)).toEqual({ stdout: 'Float32Array(2) [ 5.5, 1 ]\n', stderr: '' });
}

module.exports = { expectReadmeExampleToRun };
