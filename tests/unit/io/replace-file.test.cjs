// How saveFile chooses a file's format, and replaces the file.
const fs = require('node:fs');
const { join, relative } = require('node:path');
const { pathToFileURL } = require('node:url');

const { inspect, saveFile, tensor, zeros } = require('flattensor');

const { expectRejection, useFolders } = require('../../support/files/files.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const newFolder = useFolders();
const onPosix = process.platform === 'win32' ? describe.skip : describe;
const isRoot = process.getuid?.() === 0;
const asRoot = isRoot ? test : test.skip;
const [USER, OTHER] = [54321, 54322];

let small, large;
beforeAll(() => ([small, large] = [tensor([1]), zeros([2 ** 23])]));

const namesIn = async (path) => (await inspect(path)).tensors.map(({ name }) => name);
const textOf = (path) => fs.readFileSync(path, 'utf8');
const drafts = (folder) => fs.readdirSync(folder).filter((name) => name.endsWith('.tmp'));

function oldFile(mode = 0o644, owner = []) {
  const folder = newFolder();
  const path = join(folder, 'weights');
  fs.writeFileSync(path, 'old');
  if (owner.length > 0) fs.chownSync(path, ...owner);
  fs.chmodSync(path, mode);
  return { folder, path };
}

function rightsOf(path) {
  const { mode, uid, gid } = fs.statSync(path);
  return [mode & 0o7777, uid, gid];
}

test.each([
  ['w.safetensors', 'safetensors'],
  ['w.SafeTensors', 'safetensors'],
  ['w.ften.npy', 'npy'],
  ['w.NPZ', 'npz'],
  ['w.cntk', 'cntk'],
  ['w.cmf', 'cntk'],
  ['w.spago', 'spago'],
  ['w.graphpipe', 'graphpipe'],
  ...['w.model', 'w.bin', 'w.npz.old', 'npz', 'w.constructor'].map((name) => [name, 'ften']),
])('%s is written as %s, unless a format is given', async (name, format) => {
  const path = join(newFolder(), name);
  for (const address of [path, pathToFileURL(path), `${pathToFileURL(path)}?v=1.npy`]) {
    await saveFile(address, small);
    expect((await inspect(path)).format).toBe(format);
    await saveFile(address, small, { format: 'ften' });
    expect((await inspect(path)).format).toBe('ften');
  }
});

onPosix('saves that are not awaited in turn', () => {
  test.each([
    ['the same path', (path) => path],
    ['a relative path', (path) => relative('.', path)],
    ['a URL', (path) => pathToFileURL(path)],
    ['a link', (path) => (fs.symlinkSync(path, `${path}-link`), `${path}-link`)],
    ['a link to the folder', (path, folder) => (fs.symlinkSync('.', `${folder}/here`), `${folder}/here/weights`)],
  ])('end with the later one, which has %s', async (_, respell) => {
    for (const exists of [true, false]) {
      const { folder, path } = oldFile();
      if (!exists) fs.rmSync(path);
      await Promise.all([saveFile(path, { large }), saveFile(respell(path, folder), { small })]);
      expect([await namesIn(path), drafts(folder)]).toEqual([['small'], []]);
    }
  });

  test('keep their order past those that fail, and past one that has ended', async () => {
    const { path } = oldFile();
    const failing = () => saveFile(path, { small, large }, { format: 'npy' });
    const saves = [saveFile(path, { first: small }), saveFile(path, { large }), failing()];
    const results = Promise.allSettled(saves);
    await saves[0];
    const later = await Promise.allSettled([saveFile(path, { last: small }), failing()]);
    expect([...(await results), ...later].map(({ reason }) => reason?.code)).toEqual([
      undefined,
      undefined,
      'ARGUMENT',
      undefined,
      'ARGUMENT',
    ]);
    expect(await namesIn(path)).toEqual(['last']);
  });

  test('do not wait for another file, and go where the working directory was at the call', () => {
    const folders = [newFolder(), newFolder()];
    inFreshProcess(async ({ saveFile, tensor }, start, folders) => {
      await start();
      // The first file is held back until the second is in place.
      const files = require('node:fs/promises');
      const { rename } = files;
      files.rename = async (from, to) => (to.endsWith('a') && (await saves[1]), rename(from, to));
      const saves = folders.map((folder, index) => (process.chdir(folder), saveFile('ab'[index], tensor([1]))));
      process.chdir('..');
      return Promise.all(saves);
    }, folders);
    expect(folders.map((folder) => fs.readdirSync(folder))).toEqual([['a'], ['b']]);
  });
});

onPosix('links', () => {
  test('that dangle are followed, each from its own real folder', async () => {
    const folder = newFolder();
    const at = (name) => join(folder, name);
    fs.mkdirSync(at('runs/7'), { recursive: true });
    fs.symlinkSync('runs/7', at('current'));
    fs.symlinkSync(at('current/next'), at('latest'));
    fs.symlinkSync('../../current/../weights', at('runs/7/next'));
    await saveFile(at('latest'), { small });
    expect(await namesIn(at('runs/weights'))).toEqual(['small']);
    expect(['latest', 'runs/7/next'].map((name) => fs.lstatSync(at(name)).isSymbolicLink())).toEqual([true, true]);
  });

  test.each([
    ['link', 'ELOOP'],
    ['missing/weights', 'ENOENT'],
    ['missing/', 'directory'],
  ])('to %s are refused, and stay', async (target, message) => {
    const folder = newFolder();
    fs.symlinkSync(target, join(folder, 'link'));
    await expectRejection(() => saveFile(join(folder, 'link'), small), 'IO', message);
    expect([fs.readdirSync(folder), fs.readlinkSync(join(folder, 'link'))]).toEqual([['link'], target]);
  });

  test('that are hard keep the old contents, as a snapshot', async () => {
    const { folder, path } = oldFile();
    fs.linkSync(path, join(folder, 'best'));
    await saveFile(path, { small });
    expect([await namesIn(path), textOf(join(folder, 'best'))]).toEqual([['small'], 'old']);
  });
});

onPosix('permissions', () => {
  test.each([0o444, 0o400, 0o464])('a read-only file is refused, through a link too (mode %d)', async (mode) => {
    const { folder, path } = oldFile(mode);
    fs.symlinkSync(path, join(folder, 'link'));
    for (const name of ['weights', 'link'])
      await expectRejection(() => saveFile(join(folder, name), small), 'IO', `${name}.*read-only`);
    expect([textOf(path), drafts(folder)]).toEqual(['old', []]);
  });

  test('the file has its owner, group and mode, and is private until it is whole', async () => {
    const { folder, path } = oldFile(0o6754, isRoot ? [USER, OTHER] : []);
    const [before, modes] = [rightsOf(path), new Set()];
    let isDone = false;
    const saving = saveFile(path, { large }).finally(() => (isDone = true));
    for (; !isDone; await new Promise(setImmediate)) {
      const stats = drafts(folder).map((name) => fs.statSync(join(folder, name), { throwIfNoEntry: false }));
      if (stats[0]?.size < large.byteLength) modes.add(stats[0].mode & 0o7777);
    }
    await saving;
    expect([rightsOf(path), [...modes], await namesIn(path)]).toEqual([before, [0o600], ['large']]);
  });

  test('a new file has the usual mode', async () => {
    const folder = newFolder();
    fs.writeFileSync(join(folder, 'plain'), '');
    await saveFile(join(folder, 'saved'), small);
    expect(rightsOf(join(folder, 'saved'))).toEqual(rightsOf(join(folder, 'plain')));
  });

  // Only root can make a file that is another's.
  asRoot.each([
    ["another's file", 0o644, [OTHER, OTHER], /EACCES/],
    ["another's file that all may write", 0o666, [OTHER, USER], /owner and group/],
    ['a file of a foreign group', 0o640, [USER, 0], /owner and group/],
    ['a file of a second group', 0o640, [USER, OTHER], /^saved$/],
  ])('an ordinary user who saves over %s keeps its owner, or is refused', (_, mode, owner, outcome) => {
    const { folder, path } = oldFile(mode, owner);
    fs.chownSync(folder, USER, USER);
    const result = inFreshProcess(
      async ({ saveFile, tensor }, start, [path, user, group]) => {
        await start();
        process.setgroups([group]);
        process.setgid(user);
        process.setuid(user);
        return saveFile(path, tensor([1])).then(
          () => 'saved',
          (error) => error.message,
        );
      },
      [path, USER, OTHER],
    );
    expect(result).toMatch(outcome);
    expect([rightsOf(path), textOf(path) === 'old', drafts(folder)]).toEqual([
      [mode, ...owner],
      result !== 'saved',
      [],
    ]);
  });
});
