const { spawnSync } = require('node:child_process');
const { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { load, loadTensor, save, saveFile, tensor, tidy, zeros } = require('flattensor');

const { seededValues, usage } = require('../../support/checks/expect.cjs');
const { contentsOf, expectRejection, saved, useFolders } = require('../../support/files/files.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const newFolder = useFolders();
const onPosix = process.platform === 'win32' ? test.skip : test;

function oldFile() {
  const folder = newFolder();
  writeFileSync(join(folder, 'weights'), 'old');
  return { folder, path: join(folder, 'weights') };
}

/** Runs `before`, and then saves 64 MB over `path`, in a process of its own. */
function saveInChild(path, { before = '', shell = '' }) {
  const program = `const ft = require(${JSON.stringify(require.resolve('flattensor'))}), path = process.argv[1];
    ${before}
    ft.init().then(() => ft.saveFile(path, ft.zeros([2 ** 24]))).catch((error) => console.log(error.code, error.message));`;
  return spawnSync('sh', ['-c', `${shell} exec "$0" -e "$1" "$2"`, process.execPath, program, path], {
    encoding: 'utf8',
  });
}

describe.each(['ften', 'safetensors'])('%s', (format) => {
  test('views are saved as their values', async () => {
    const make = () => {
      const x = tensor([1, 2, 3, 4, 5, 6], { shape: [2, 3] });
      return { turned: x.T, tail: x.slice(1, '1:'), spread: x.slice(0, ':1').broadcastTo([3]) };
    };
    const { tensors } = await contentsOf(await saved(make, { format }));
    expect([tensors.turned.values, tensors.tail.values, tensors.spread.values]).toEqual([
      [1, 4, 2, 5, 3, 6],
      [5, 6],
      [1, 1, 1],
    ]);
  });

  test('saveFile writes what save gives', async () => {
    const sizes = [3, 2 ** 18, 0, 2 ** 20 + 1, 2 ** 18 - 1, 5];
    const tensors = Object.fromEntries(
      sizes.map((size, index) => [`t${9 - index}`, tensor(seededValues(size, index))]),
    );
    const [{ folder, path }, before] = [oldFile(), usage()];
    await saveFile(path, tensors, { format });
    const bytes = await save(tensors, { format });
    expect(readFileSync(path).equals(bytes)).toBe(true);
    expect([bytes.buffer.byteLength, readdirSync(folder), usage()]).toEqual([bytes.length, ['weights'], before]);
    Object.values(tensors).forEach((each) => each.dispose());
  });
});

describe.each(['ften', 'safetensors', 'npy', 'npz', 'cntk', 'spago', 'graphpipe'])('a pending save as %s', (format) => {
  test.each([
    ['an op', (x) => (value) => x.fill(value)],
    [
      'data that was taken before',
      ({ data }) =>
        (value) =>
          data.fill(value),
    ],
    ['data that is taken midway', (x) => (value) => value > 4 && x.data.fill(value)],
  ])('has the values at the call, though %s changes them', async (_, writerFor) => {
    const [before, { path }] = [usage(), oldFile()];
    const x = zeros([2 ** 11 + 1, 2 ** 10]);
    const [write, turned] = [writerFor(x), x.T];
    let [isDone, step] = [false, 0];
    const saving = Promise.all([saveFile(path, x, { format }), save(turned, { format })]).finally(
      () => (isDone = true),
    );
    for (; !isDone; await new Promise(setImmediate)) write(++step);
    expect(x.get(-1, -1)).toBeGreaterThan(0);
    for (const source of [path, (await saving)[1]]) {
      const loaded = await loadTensor(source, { format });
      expect([loaded.size, tidy(() => loaded.any().item())]).toEqual([x.size, false]);
      loaded.dispose();
    }
    [x, turned].forEach((each) => each.dispose());
    expect(usage()).toEqual(before);
  });
});

test('with no memory for a copy, a save works if nothing changes, and else leaves the old file', () => {
  const outcomes = inFreshProcess(async ({ loadTensor, ones, saveFile }, start, path) => {
    await start({ maxMemory: 2 ** 26 });
    const x = ones([10 * 2 ** 20]);
    const attempt = (change) => {
      const saving = saveFile(path, x);
      change();
      return saving.then(
        () => 'saved',
        ({ code }) => code,
      );
    };
    const seen = [await attempt(() => x.data[0]), await attempt(() => x.data[5]++), await attempt(() => x.fill(3))];
    x.dispose();
    return [...seen, (await loadTensor(path)).max().item()];
  }, oldFile().path);
  expect(outcomes).toEqual(['saved', 'OUT_OF_MEMORY', 'OUT_OF_MEMORY', 1]);
});

onPosix('saveFile follows a link and keeps permissions', async () => {
  const { folder, path } = oldFile();
  chmodSync(path, 0o640);
  symlinkSync(path, join(folder, 'link'));
  await saveFile(join(folder, 'link'), {});
  expect([lstatSync(join(folder, 'link')).isSymbolicLink(), statSync(path).mode & 0o777]).toEqual([true, 0o640]);
  expect((await load(path)).format).toBe('ften');
});

onPosix('a process killed midway leaves the old file whole', () => {
  const { folder, path } = oldFile();
  const before = `require('fs').watch(require('path').dirname(path), (event) => event === 'change' && process.kill(process.pid, 'SIGKILL'));`;
  expect(saveInChild(path, { before }).signal).toBe('SIGKILL');
  expect([readFileSync(path, 'utf8'), readdirSync(folder).length]).toEqual(['old', 2]);
});

onPosix('running out of room leaves the old file whole, and nothing else', () => {
  const { folder, path } = oldFile();
  expect(saveInChild(path, { shell: "trap '' XFSZ; ulimit -f 4096;" }).stdout).toMatch(
    /^IO saveFile: .*weights.*EFBIG/,
  );
  expect([readFileSync(path, 'utf8'), readdirSync(folder)]).toEqual(['old', ['weights']]);
});

test('mistakes are named, and leave the old file whole', async () => {
  const [x, text, gone] = [tensor([1]), tensor(['a']), tensor([1])];
  gone.dispose();
  const { folder, path } = oldFile();
  for (const [start, code, message] of [
    [() => save([x]), 'ARGUMENT', /needs a tensor or an object of tensors, got an array/],
    [() => save({ x, y: 1 }), 'ARGUMENT', /"y" must be a tensor/],
    [() => save({ x, gone }), 'DISPOSED', /^save/],
    [() => save({ '\ud800': x }), 'ARGUMENT', /well-formed/],
    [() => save(x, { metadata: { epoch: 3 } }), 'ARGUMENT', /metadata "epoch" must be .*string, got 3/],
    [() => save(x, { fromat: 'npy' }), 'ARGUMENT', /unknown option/],
    [() => saveFile(path, { x, text }, { format: 'safetensors' }), 'DTYPE', /weights/],
    [() => saveFile(folder, x), 'IO', /directory/],
    [() => saveFile(join(folder, 'a', 'b'), x), 'IO', /ENOENT/],
    [() => saveFile(undefined, x), 'ARGUMENT', /needs a path/],
  ]) {
    await expectRejection(start, code, message);
  }
  expect([readFileSync(path, 'utf8'), readdirSync(folder)]).toEqual(['old', ['weights']]);
  [x, text].forEach((each) => each.dispose());
});
