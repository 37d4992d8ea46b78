const { readFileSync, writeFileSync } = require('node:fs');

const { buildSync } = require('esbuild');

const { npyFile } = require('../support/files/foreign-files.cjs');
const { useApp } = require('../support/project/installed.cjs');
const { expectReadmeExampleToRun } = require('../support/project/readme.cjs');
const { requireTypeScript } = require('../support/project/typescript.cjs');

const app = useApp();
const SPECIFIERS = requireTypeScript('scripts/lib/entries.ts').ENTRIES.map(({ specifier }) => specifier);

/** Runs `fn(argument)` as a script of the app, in which `require` works, and gives its result by way of JSON. */
async function resultOf(fn, argument) {
  const code = `(${fn})(${JSON.stringify(argument)}).then((result) => console.log(JSON.stringify(result)));`;
  const { stdout, stderr } = await app.runScript('script.cjs', code);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test('the tarball holds the build and the licences, and installs nothing else', () => {
  const outsideDist = app.tarball.files.map(({ path }) => path).filter((path) => !path.startsWith('dist/'));
  expect(outsideDist.sort()).toEqual([
    'CHANGELOG.md',
    'LICENSE',
    'README.md',
    'THIRD_PARTY_NOTICES.md',
    'package.json',
  ]);
  const { packages } = JSON.parse(readFileSync(app.path('node_modules', '.package-lock.json'), 'utf8'));
  expect(Object.keys(packages)).toEqual(['node_modules/flattensor']);
  expect(packages['node_modules/flattensor']).not.toHaveProperty('hasInstallScript');
});

test("the README's first example runs with no toolchain", () => expectReadmeExampleToRun(app));

test.each([
  ['main.mjs', "import { init, tensor } from 'flattensor'; import { linear } from 'flattensor/nn';"],
  ['main.cjs', "const { init, tensor } = require('flattensor'); const { linear } = require('flattensor/nn');"],
])('%s computes', async (name, imports) => {
  const job = 'init().then(() => console.log(linear(tensor([[1, 2]]), tensor([[3, 4]])).item()));';
  expect(await app.runScript(name, imports + job)).toEqual({ stdout: '11\n', stderr: '' });
});

test.each(SPECIFIERS)('import and require of %s give the very same things', async (entry) => {
  const { imported, required, same } = await resultOf(async (entry) => {
    const [esm, cjs] = [await import(entry), require(entry)];
    const same = Object.keys(esm).filter((name) => esm[name] === cjs[name]);
    return { imported: Object.keys(esm), required: Object.keys(cjs).sort(), same };
  }, entry);
  expect(imported).not.toEqual([]);
  expect({ required, same }).toEqual({ required: imported, same: imported });
});

test('import and require share one runtime', async () => {
  const result = await resultOf(async () => {
    const [esm, cjs] = [await import('flattensor'), require('flattensor')];
    await esm.init();
    const product = require('flattensor/nn').linear(cjs.tensor([[1, 2]]), esm.tensor([[3, 4]]));
    return { value: product.item(), counts: [esm.memory().tensors, cjs.memory().tensors] };
  });
  expect(result).toEqual({ value: 11, counts: [3, 3] });
});

test.each([1, 2])('a matmul on %i thread(s) adds no listener or global, and the process exits', async (threads) => {
  const { before, after, ...result } = await resultOf(async (threads) => {
    const traces = () => ({
      globals: Reflect.ownKeys(globalThis).map(String),
      listeners: process.eventNames().map((name) => [String(name), process.listenerCount(name)]),
    });
    const before = traces();
    const { init, ones } = await import('flattensor');
    const info = await init({ threads });
    const corner = ones([200, 300])
      .matmul(ones([300, 200]))
      .get(-1, -1);
    return { threads: info.threads, corner, before, after: traces() };
  }, threads);
  expect(result).toEqual({ threads, corner: 300 });
  expect(after).toEqual(before);
});

describe('a server bundle', () => {
  const contents = "const ft = require('flattensor'); ft.init().then(() => console.log(ft.ones(3).sum().item()));";
  function bundleTo(outfile, options) {
    buildSync({ stdin: { contents, resolveDir: app.path() }, bundle: true, platform: 'node', outfile, ...options });
    return outfile;
  }
  const outputOf = async (args, cwd) => (await app.run(process.execPath, args, { cwd })).stdout;

  test('finds the installed binary above itself', async () => {
    expect(await outputOf(['--require', bundleTo(app.path('out', 'bundle.cjs')), '--eval', '0'], '/')).toBe('3\n');
  });

  test('with no __dirname, finds it above the program', async () => {
    const js = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";
    const bundle = bundleTo(app.path('out', 'bundle.mjs'), { format: 'esm', banner: { js } });
    expect(await outputOf([bundle], '/')).toBe('3\n');
  });

  test('outside the app, finds it in the working folder, or else says what to do', async () => {
    const bundle = bundleTo(app.path('..', 'bundle.cjs'));
    expect(await outputOf([bundle], app.path())).toBe('3\n');
    await expect(outputOf([bundle], '/')).rejects.toThrow('pass its location as init({ wasm })');
  });
});

test('the command converts and inspects a file', async () => {
  writeFileSync(app.path('in.npy'), npyFile('<i2', '(2, 3)', Int16Array.of(1, 2, 3, 4, 5, 6)));
  await app.runBin('flattensor', ['convert', 'in.npy', 'out.ften']);
  const { stdout } = await app.runBin('flattensor', ['inspect', 'out.ften']);
  expect(stdout).toMatch(/ften.*int16 +\[2, 3\]/s);
});
