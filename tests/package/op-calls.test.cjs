const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const { run } = require('../support/project/installed.cjs');
const { root } = require('../support/project/typescript.cjs');

test('a call into WASM with a wrong name, argument or result does not compile', async () => {
  const tsc = join(root, 'node_modules', '.bin', 'tsc');
  expect((await run(tsc, ['--project', join(__dirname, 'op-calls')], { cwd: root })).stdout).toBe('');
});

test("the published declarations have neither the ops' signatures nor Emscripten's types", () => {
  const folder = join(root, 'dist', 'types');
  const files = readdirSync(folder, { recursive: true }).filter((file) => /\.d\.m?ts$/.test(file));
  const leaks = /generated\/(ops|module)|op-values|interface Ops|\b(OpName|OpLike|MainModule|DTypeCode)\b/;
  expect(files).toContain('index.d.ts');
  expect(files.filter((file) => leaks.test(readFileSync(join(folder, file), 'utf8')))).toEqual([]);
});
