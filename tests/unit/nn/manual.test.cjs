const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '../../..');
const manual = readFileSync(join(root, 'docs/nn.md'), 'utf8');

test.each([...manual.matchAll(/^```js\n(.*?)^```/gms)].map(([, code], index) => [index + 1, code]))(
  'example %i of docs/nn.md prints what its comments say',
  (_, code) => {
    const options = { cwd: root, input: code, encoding: 'utf8', env: { ...process.env, FORCE_COLOR: '0' } };
    const printed = execFileSync(process.execPath, ['--input-type=module'], options);
    expect(printed.trim().split('\n')).toEqual([...code.matchAll(/; \/\/ (.*)/g)].map(([, comment]) => comment));
  },
);
