// How a checkpoint's bytes are found and checked: in any order, from any source, and in shards.
const { join } = require('node:path');

const { zipSync } = require('fflate');
const { inspect, load } = require('flattensor');

const { seededValues } = require('../../support/checks/expect.cjs');
const { expectLoaded, expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { fillFolder, serveFiles } = require('../../support/files/folders.cjs');
const { bytes } = require('../../support/files/foreign-files.cjs');
const { mapValues } = require('../../support/files/foreign-tensors.cjs');
const torch = require('../../support/files/torch-files.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const { legacyFile, membersOf, scriptFile, tensorOf, torchFile, zipOf } = torch;

const serve = useFileServers();
const newFolder = useFolders();

const sample = (count, size) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`t${index}`, seededValues(size, index + 1)]));
const stateOf = (values) => mapValues(values, (array) => tensorOf(array));
const bothWays = (file) => [() => file, () => streamOf(file, 101)];

const VALUES = sample(12, 9);
const MEMBERS = membersOf(stateOf(VALUES));
const [PICKLE, STORAGES] = [MEMBERS[0], MEMBERS.slice(3, -1)];
const FILE = zipOf(MEMBERS);

test.each([
  ['storages in the order of their names', zipOf([PICKLE, ...STORAGES.toSorted()])],
  ['storages in any other order', zipOf([PICKLE, ...STORAGES.toReversed()])],
  ['the version first', zipOf([MEMBERS.at(-1), ...MEMBERS.slice(0, -1)])],
  [
    'other members between',
    zipOf(MEMBERS.toSpliced(5, 0, ['archive/x', 'PK\x07\x08'.repeat(3000)], ['archive/y', ''])),
  ],
  ['64-bit descriptors', zipOf(MEMBERS, { isWide: true })],
  ['no checksums', zipOf(MEMBERS, { hasCrcs: false })],
  ['bytes before it', bytes('#!/bin/sh\n', FILE)],
  ...[0, 6].map((level) => [
    `its members zipped again at level ${level}`,
    zipSync({ 'archive/': bytes(), ...mapValues(Object.fromEntries(MEMBERS.toReversed()), bytes) }, { level }),
  ]),
])('an archive with %s', async (_, file) => {
  for (const source of bothWays(file)) {
    for (const options of [{}, { names: ['t10', 't2'] }, { format: 'torch' }])
      await expectLoaded(source(), VALUES, options);
  }
});

function flipped(text) {
  const file = Buffer.from(FILE);
  file[file.indexOf(text)] ^= 1;
  return file;
}

test.each([
  ['a changed value', flipped(bytes(VALUES.t7)), '"archive/data/7" fails its checksum'],
  ['a changed name', flipped('t11'), '"archive/data.pkl" fails its checksum'],
  ['a missing storage', zipOf(MEMBERS.toSpliced(6, 1)), 'lacks the storage "3"'],
  ['a short storage', zipOf(MEMBERS.with(6, ['archive/data/3', 'abcd'])), 'damaged'],
  ['a storage twice', zipOf([...MEMBERS, STORAGES[0]]), 'twice'],
  ['an unknown byte order', zipOf(MEMBERS.with(2, ['archive/byteorder', 'pdp'])), 'byte order'],
])('an archive with %s is refused', async (_, file, message) => {
  for (const source of bothWays(file)) await expectRejection(() => load(source()), 'FORMAT', message);
});

test('of two archives in one file the second is read, and a stream says that it cannot do so', async () => {
  const file = bytes(torchFile({ other: tensorOf(VALUES.t0) }), FILE);
  await expectLoaded(file, VALUES);
  await expectRejection(() => load(streamOf(file, 101)), 'FORMAT', 'another archive follows');
});

test.each(Object.entries(torch.TORCH_FORMS))('a %s file that is cut anywhere is refused', async (_, fileOf) => {
  const file = fileOf(stateOf(sample(2, 9)));
  for (let length = file.length - 1; length > 64; length -= 17) {
    for (const source of bothWays(file.subarray(0, length))) await expectRejection(() => load(source()), 'FORMAT');
  }
});

describe.each([
  ['zip', torchFile, 1],
  ['legacy', legacyFile, 1],
  ['script', scriptFile, 6],
])('a %s file over HTTP', (_, fileOf, mostRequests) => {
  const values = sample(40, 2 ** 15);
  const flat = seededValues(2 ** 19);
  const body = fileOf({ ...stateOf(values), part: tensorOf(flat, { shape: [9], offset: 2 ** 18 }) });
  const part = flat.slice(2 ** 18, 2 ** 18 + 9);
  const plan = { body, etag: '"1"', headers: { 'accept-ranges': 'bytes' } };

  test('takes few requests, and its progress ends at its total', async () => {
    const server = await serve(plan);
    const reports = [];
    await expectLoaded(server.url, { ...values, part }, { onProgress: (progress) => reports.push(progress) });
    expect(server.requests.length).toBeLessThanOrEqual(mostRequests + 1);
    expect(reports.at(-1)).toEqual({ loaded: body.length, total: body.length });
  });

  test('moves little besides what names and inspect need', async () => {
    const server = await serve(plan);
    const sent = () => server.requests.splice(0).reduce((sum, request) => sum + request.sent, 0);
    await expectLoaded(server.url, { ...values, part }, { names: ['t31', 't7', 'part'] });
    expect(sent()).toBeLessThan(2 * 2 ** 17 + 150_000);
    expect((await inspect(server.url)).tensors).toHaveLength(41);
    expect(sent()).toBeLessThan(100_000);
  });
});

/** The peaks of WASM memory and of other buffers, while a file comes as a stream. */
async function peaksOf({ load, memory }, start, { path, dtype }) {
  await start();
  const before = memory().heapBytes;
  let [buffers, count] = [0, 0];
  const onProgress = () => {
    if (++count % 16 !== 0) return;
    globalThis.gc();
    buffers = Math.max(buffers, process.memoryUsage().arrayBuffers);
  };
  await load(require('node:fs').createReadStream(path, { highWaterMark: 2 ** 18 }), { dtype, onProgress });
  return { wasm: memory().heapBytes - before, buffers };
}

test.each([
  ['zip', 'float32', 1],
  ['zip', 'float16', 0.5],
  ['legacy', 'float16', 0.5],
])('a streamed %s file is never held beside its %s tensors', (form, dtype, share) => {
  const file = torch.TORCH_FORMS[form](tensorOf(new Float32Array(1e7)));
  const { wasm, buffers } = inFreshProcess(peaksOf, { path: join(fillFolder(newFolder(), { file }), 'file'), dtype });
  expect(wasm).toBeLessThan(1.2 * share * file.length);
  expect(buffers).toBeGreaterThan(0);
  expect(buffers).toBeLessThan(0.4 * file.length);
});

describe('pytorch_model.bin.index.json', () => {
  const INDEX = 'pytorch_model.bin.index.json';
  const { t0, t1, t2, t3 } = VALUES;
  const map = { t0: 'a.bin', t1: 'a.bin', odd: 'a.bin', t2: 'b.bin', t3: 'b.bin' };
  const text = JSON.stringify({ metadata: { total_size: 144 }, weight_map: map }, undefined, 2);
  const files = {
    [INDEX]: bytes(text),
    'a.bin': torchFile({ ...stateOf({ t0, t1 }), odd: torch.instance('a.B') }),
    'b.bin': legacyFile(stateOf({ t2, t3, extra: t0 })),
  };
  const pathOf = (changes) => join(fillFolder(newFolder(), { ...files, ...changes }), INDEX);

  test('loads its shards, from a folder and from a server', async () => {
    const server = await serveFiles(serve, files);
    for (const source of [pathOf(), server.url]) {
      await expectLoaded(source, { t0, t1, t2, t3 });
      const { format, metadata, tensors, skipped } = await inspect(source);
      expect([format, metadata]).toEqual(['torch', { total_size: '144' }]);
      expect([...tensors, ...skipped].map(({ name }) => name)).toEqual(['t0', 't1', 't2', 't3', 'odd', 'extra']);
    }
    server.names.length = 0;
    await expectLoaded(server.url, VALUES, { names: ['t3'] });
    expect(server.names).not.toContain('a.bin');
    await expectRejection(() => load(pathOf(), { names: ['odd'] }), 'DTYPE', 'Python object');
    await expectRejection(() => load(pathOf(), { format: 'safetensors' }), 'FORMAT', 'torch format, not safetensors');
  });

  test('a damaged shard fails the load, and leaks nothing', async () => {
    const server = await serveFiles(serve, { ...files, 'b.bin': flipped(bytes(t3)) });
    await expectRejection(() => load(server.url), 'FORMAT', 'shard "b.bin".*checksum');
  });

  const windows = `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`;
  test.each([
    ['UTF-8', bytes(windows)],
    ['UTF-16', Buffer.from(windows, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(windows, 'utf16le').swap16()],
  ])('may be in %s with a byte-order mark and CRLF', async (_, index) => {
    await expectLoaded(pathOf({ [INDEX]: index }), { t0, t1, t2, t3 });
    await expectLoaded(streamOf(index, 7), { t0, t1, t2, t3 }, { externalData: files });
  });
});
