const { writeFileSync } = require('node:fs');

const { useApp } = require('../support/project/installed.cjs');
const { README_EXAMPLES } = require('../support/project/readme.cjs');

const app = useApp();

test.each(README_EXAMPLES)('as it is written, an example of the README prints $printed', async ({ code, printed }) => {
  writeFileSync(app.path('example.mjs'), code);
  expect((await app.run(process.execPath, ['example.mjs'])).stdout.trim()).toBe(printed);
});
