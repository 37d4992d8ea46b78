const { cpSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const ts = require('typescript');

const { run, useApp } = require('../support/project/installed.cjs');
const { requireTypeScript, root } = require('../support/project/typescript.cjs');

const app = useApp({ template: join(__dirname, 'consumer') });
const tool = (name, ...args) => run(join(root, 'node_modules', '.bin', name), args, { cwd: app.path() });

test('publint finds nothing', async () => {
  expect((await tool('publint', 'run', app.tarball.path, '--strict')).stdout).not.toMatch(/Errors|Warnings/);
});

test('Are The Types Wrong finds nothing, in any mode of resolution', async () => {
  const binaries = ['flattensor.wasm', 'flattensor-relaxed.wasm'];
  const { stdout } = await tool('attw', app.tarball.path, '--exclude-entrypoints', ...binaries);
  expect(stdout).toContain('No problems found');
});

test('the resolution that ignores `exports` finds each entry, and no other module by a short name', () => {
  const specifiers = requireTypeScript('scripts/lib/entries.ts').ENTRIES.map(({ specifier }) => specifier);
  const others = ['flattensor/index', 'flattensor/errors', 'flattensor/nn/linear'];
  const options = { moduleResolution: ts.ModuleResolutionKind.Node10 };
  const isFound = (specifier) => ts.resolveModuleName(specifier, app.path('main.ts'), options, ts.sys).resolvedModule;
  expect([...specifiers, ...others].filter(isFound)).toEqual(specifiers);
});

const NODE_TYPES = { types: ['node'], typeRoots: [join(root, 'node_modules', '@types')] };

test.each([
  ['the DOM library', { lib: ['es2022', 'dom'], module: 'preserve' }, ['dtypes.ts', 'dom.ts']],
  ['no library but the language', { module: 'nodenext', skipLibCheck: false }, ['dtypes.mts', 'dtypes.cts']],
  ["Node's types", { module: 'nodenext', ...NODE_TYPES }, ['node.mts']],
])('the types hold for a consumer with %s', async (_, options, files) => {
  for (const ending of ['mts', 'cts']) cpSync(app.path('dtypes.ts'), app.path(`dtypes.${ending}`));
  const common = { strict: true, noEmit: true, target: 'es2022', lib: ['es2022'], types: [], skipLibCheck: true };
  writeFileSync(app.path('tsconfig.json'), JSON.stringify({ compilerOptions: { ...common, ...options }, files }));
  expect((await tool('tsc')).stdout).toBe('');
});
