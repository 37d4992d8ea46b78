// Jest's global set-up for the tests that open the site, which is built once for them all.
const { execFileSync } = require('node:child_process');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { root } = require('../project/typescript.cjs');

module.exports = () => {
  const folder = (process.env.FLATTENSOR_TEST_SITE = mkdtempSync(join(tmpdir(), 'flattensor-site-')));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  execFileSync(process.execPath, [require.resolve('tsx/cli'), join(root, 'demo', 'build.ts'), folder]);
};
