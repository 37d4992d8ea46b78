const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const nn = require('flattensor/nn');

const { root } = require('../../support/project/typescript.cjs');

test('nn.md shows the signature of every function of flattensor/nn', () => {
  // An example is no signature.
  const prose = readFileSync(join(root, 'docs', 'nn.md'), 'utf8').replaceAll(/^```.*?^```/gms, '');
  const functions = Object.keys(nn).filter((name) => /^[a-z]/.test(name));
  expect(functions).toContain('dropout');
  expect(functions.filter((name) => !new RegExp(`\`${name}\\([a-z][^\`]*\\)\``).test(prose))).toEqual([]);
});
