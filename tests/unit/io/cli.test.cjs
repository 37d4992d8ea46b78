const { readdirSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, tensor } = require('flattensor');

const { version } = require('../../../package.json');
const { HOSTILE, run, UNSAFE } = require('../../support/files/command-line.cjs');
const { sampleFile, saved, useFolders } = require('../../support/files/files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');
const { serveFile } = require('../../support/servers/file-server.cjs');

const newFolder = useFolders();
const contentsOf = (path) => loadAs((x) => [x.dtype, x.toArray()], path);

async function folderWithModel() {
  const folder = newFolder();
  const make = () => ({ weight: tensor([[0.5, 1 / 3]]), 'ids,all': tensor([70_001n]), [HOSTILE]: tensor(true) });
  writeFileSync(join(folder, 'model'), await saved(make, { metadata: { note: HOSTILE } }));
  return folder;
}

test('inspect prints a table or JSON, in which names and metadata stay text', async () => {
  const folder = await folderWithModel();
  const prepare = (child) => child.stdin.end(readFileSync(join(folder, 'model')));
  const [table, json] = await Promise.all([
    run(folder, ['inspect', 'model']),
    run(folder, ['inspect', '-', '--json'], { prepare }),
  ]);
  expect(table).toEqual({
    code: 0,
    out: expect.stringMatching(/^ften: 3 tensors, 17 B\n[^]*\nweight +float32 +\[1, 2\] +8 B\n/),
    error: '',
  });
  expect(table.out).toContain('note      \\u001b]0;title\\u0007\\u009b\\u202e\\u000a\n');
  expect(table.out + json.out).not.toMatch(UNSAFE);
  expect(JSON.parse(json.out)).toEqual(await inspect(join(folder, 'model')));
});

test('convert picks and casts tensors, and keeps metadata where it can', async () => {
  const folder = await folderWithModel();
  const [half, picked] = await Promise.all([
    run(folder, [
      'convert',
      'model',
      'half.SafeTensors',
      '--dtype',
      'float16',
      '--names',
      'weight',
      '--name',
      'ids,all',
    ]),
    run(folder, ['convert', 'model', 'ids', '--format=npy', '--dtype=float64', '--name=ids,all']),
  ]);
  expect([half.code, picked.code, half.out]).toEqual([0, 0, '']);
  expect(await contentsOf(join(folder, 'half.SafeTensors'))).toEqual({
    weight: ['float16', [[0.5, 0.333251953125]]],
    'ids,all': ['int64', [70_001n]],
  });
  expect(await inspect(join(folder, 'half.SafeTensors'))).toMatchObject({
    format: 'safetensors',
    metadata: { note: HOSTILE },
  });
  expect(await contentsOf(join(folder, 'ids'))).toEqual({ '': ['float64', [70_001]] });
  expect(picked.error).toMatch('no place for the metadata');
});

describe('convert --dtype', () => {
  async function cast(from, values, to) {
    const folder = newFolder();
    writeFileSync(
      join(folder, 'in'),
      await saved(() => ({ fine: tensor([1], { dtype: from }), odd: tensor(values, { dtype: from }) })),
    );
    writeFileSync(join(folder, 'out.ften'), 'old');
    const result = await run(folder, ['convert', 'in', 'out.ften', '--dtype', to]);
    expect(readdirSync(folder)).toEqual(['in', 'out.ften']);
    return { ...result, path: join(folder, 'out.ften') };
  }

  test.each([
    ['float32', 1e5, 'float16'],
    ['float32', -65520, 'float16'],
    ['bfloat16', 65536, 'float16'],
    ['float32', 3.4028234663852886e38, 'bfloat16'],
    ['float64', 1e39, 'float32'],
    ['int32', 70000, 'float16'],
    ['int32', 128, 'int8'],
    ['int8', -1, 'uint64'],
    ['int64', 2n ** 32n + 1n, 'uint32'],
    ['uint64', 2n ** 63n, 'int64'],
    ['float32', NaN, 'int32'],
    ['float16', Infinity, 'int64'],
    ['float32', -1, 'uint8'],
    ['float32', 2 ** 31, 'int32'],
    ['float32', 2 ** 63, 'int64'],
    ['float64', 2 ** 64, 'uint64'],
    ['float32', NaN, 'bool'],
  ])('refuses the %s %s as %s, and leaves the old file', async (from, value, to) => {
    const { code, error, path } = await cast(from, [[...Array(70_000).fill(0), value]], to);
    expect([code, readFileSync(path, 'latin1').slice(0, 9)]).toEqual([1, 'old']);
    expect(error).toContain(`tensor "odd" has the value ${value}, which ${to} cannot hold`);
  });

  test.each([
    ['float32', [65519, 1e-10, -Infinity, NaN], 'float16', [65504, 0, -Infinity, NaN]],
    ['int32', 2049, 'float16', 2048],
    ['float64', [-128.9, 127.9], 'int8', [-128, 127]],
    ['float32', [-0.5, 255], 'uint8', [0, 255]],
    ['float64', [-(2 ** 63), 2 ** 63 - 1024], 'int64', [-(2n ** 63n), 2n ** 63n - 1024n]],
    ['uint64', [2n ** 63n - 1n], 'int64', [2n ** 63n - 1n]],
    ['uint8', [0, 255], 'bool', [false, true]],
    ['float32', [], 'int8', []],
  ])('rounds the %s %s to %s', async (from, values, to, expected) => {
    const { code, path } = await cast(from, values, to);
    expect([code, (await contentsOf(path)).odd]).toEqual([0, [to, expected]]);
  });
});

test('a failure is one line, and leaves the old file', async () => {
  const folder = await folderWithModel();
  writeFileSync(join(folder, 'old.cntk'), 'old');
  for (const [args, code, message] of [
    [['convert', 'model', 'old.cntk'], 1, 'int64.*--dtype float64'],
    [['inspect', HOSTILE], 1, 'title'],
    [['convert', 'model', 'out.bin'], 2, 'pass --format'],
    [['inspect', 'model', '--jsn'], 2, '--jsn'],
    [[], 2, 'inspect, convert, run, chat or serve'],
  ]) {
    const result = await run(folder, args);
    expect(result).toEqual({ code, out: '', error: expect.stringMatching(`^flattensor: .*${message}.*\n$`) });
    expect(result.error).not.toMatch(UNSAFE);
  }
  expect([readdirSync(folder).sort(), readFileSync(join(folder, 'old.cntk'), 'utf8')]).toEqual([
    ['model', 'old.cntk'],
    'old',
  ]);
});

test('an input that proves unsound after its last wanted tensor leaves the old file', async () => {
  const folder = newFolder();
  const { body } = await sampleFile();
  writeFileSync(join(folder, 'old.ften'), 'old');
  const prepare = (child) => child.stdin.end(Buffer.concat([body, Buffer.from('more')]));
  expect(await run(folder, ['convert', '-', 'old.ften'], { prepare })).toMatchObject({ code: 1 });
  expect([readdirSync(folder), readFileSync(join(folder, 'old.ften'), 'latin1').slice(0, 9)]).toEqual([
    ['old.ften'],
    'old',
  ]);
});

test('a download that starts again gives only the second file', async () => {
  const folder = newFolder();
  const [first, second] = [await sampleFile({ count: 16 }), await sampleFile({ count: 1, seed: 2 })];
  const server = await serveFile((_, index) =>
    index === 0 ? { body: first.body, etag: '"1"', cutAfter: 3e6 } : { body: second.body, etag: '"2"' },
  );
  const { code } = await run(folder, ['convert', server.url, 'out.ften']).finally(server.close);
  expect([code, readdirSync(folder)]).toEqual([0, ['out.ften']]);
  expect(readFileSync(join(folder, 'out.ften')).equals(second.body)).toBe(true);
});

test('convert can write over its input, and takes .model for CNTK', async () => {
  const folder = newFolder();
  writeFileSync(join(folder, 'w.model'), await saved(() => ({ w: tensor([1.5]) })));
  expect(await run(folder, ['convert', 'w.model', 'w.model'])).toMatchObject({ code: 0 });
  expect(await inspect(join(folder, 'w.model'))).toMatchObject({ format: 'cntk', tensors: [{ name: 'w' }] });
});

test('help and version', async () => {
  const [help, shown] = await Promise.all([run(undefined, ['convert', '-h']), run(undefined, ['--version'])]);
  expect([help.code, help.out, shown.out]).toEqual([
    0,
    expect.stringContaining('flattensor convert IN OUT'),
    `${version}\n`,
  ]);
});

/** Options for Node that run this code before the command. */
function preloading(code) {
  const path = join(newFolder(), 'preload.cjs');
  writeFileSync(path, code);
  return ['--require', path];
}

test('on a terminal a download shows a bar, and an interrupt leaves no file', async () => {
  const { body } = await sampleFile({ count: 8 });
  const server = await serveFile({ body, stallAfter: body.length / 2 });
  const folder = newFolder();
  const prepare = (child) => {
    const poll = setInterval(() => readdirSync(folder).length > 0 && (clearInterval(poll), child.kill('SIGINT')), 20);
    child.once('exit', () => clearInterval(poll));
  };
  try {
    const nodeOptions = preloading('process.stderr.isTTY = true;');
    const { code, error } = await run(folder, ['convert', server.url, 'out.npz'], { prepare, nodeOptions });
    expect([code, error, readdirSync(folder)]).toEqual([
      130,
      expect.stringMatching(/\[#*-+\] \d+%[^]*interrupted\n$/),
      [],
    ]);
  } finally {
    await server.close();
  }
});

test('a file larger than WASM memory converts', async () => {
  const folder = newFolder();
  const { body, values } = await sampleFile({ count: 24, size: 2 ** 18 });
  writeFileSync(join(folder, 'in'), body);
  const nodeOptions = preloading(
    `require(${JSON.stringify(require.resolve('flattensor'))}).init({ maxMemory: 2 ** 23 });`,
  );
  for (const [from, to] of [
    ['in', 'a.npz'],
    ['a.npz', 'b.cntk'],
    ['b.cntk', 'c.safetensors'],
  ]) {
    expect(await run(folder, ['convert', from, to], { nodeOptions })).toMatchObject({ code: 0 });
  }
  const last = await loadAs((x) => Buffer.from(x.toTypedArray().buffer), join(folder, 'c.safetensors'), {
    names: ['t23'],
  });
  expect(last.t23.equals(Buffer.from(values.t23.buffer))).toBe(true);
});
