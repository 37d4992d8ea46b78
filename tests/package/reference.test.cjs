const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const { useFolders } = require('../support/files/files.cjs');
const { run } = require('../support/project/installed.cjs');
const { requireTypeScript, root } = require('../support/project/typescript.cjs');

const makeFolder = useFolders();

test('the public API is as its report says; if the change is meant, run `npm run api` and commit the report', () => {
  const { describeApi, REPORT_PATH } = requireTypeScript('scripts/lib/api.ts');
  expect(describeApi()).toBe(readFileSync(REPORT_PATH, 'utf8'));
});

// typedoc.config.mjs makes an error of a missing comment or a broken link.
test('TypeDoc builds the reference, with a comment on every export', async () => {
  const folder = makeFolder();
  await run(join(root, 'node_modules', '.bin', 'typedoc'), ['--out', folder], { cwd: root });
  expect(readdirSync(join(folder, 'classes'))).toContain('flattensor.Tensor.html');
  expect(readdirSync(join(folder, 'functions'))).toContain('flattensor_nn.linear.html');
}, 180_000);
