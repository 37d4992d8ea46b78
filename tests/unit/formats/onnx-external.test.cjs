// ONNX models whose tensors are in other files.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');

const { inspect, load } = require('flattensor');

const { seededValues, usage } = require('../../support/checks/expect.cjs');
const { expectLoaded, expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { fillFolder, serveFiles } = require('../../support/files/folders.cjs');
const { bytesOf } = require('../../support/onnx/protobuf.cjs');
const { external, onnxModel, sparse, stored } = require('../../support/onnx/writer.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const serve = useFileServers();
const newFolder = useFolders();

const SIZE = 2 ** 17;
const [first, second] = [seededValues(3 * SIZE, 1), seededValues(SIZE, 2)];
const ODD_NAME = 'sub/größe #1?.bin';
const at = (location, start, count) => external('float32', [count], { location, offset: 4 * start, length: 4 * count });

/** Out of order, with a gap, a range that is shared and one that overlaps it. */
const model = onnxModel({
  initializers: {
    late: at('model.data', 2 * SIZE, SIZE),
    other: external('float32', [SIZE], { checksum: 'ignored', location: ODD_NAME }),
    inline: stored('float32', [1], [7]),
    early: at('./model.data', 0, SIZE),
    twin: at('model.data', 0, SIZE),
    across: at('model.data', SIZE - 2, 5),
  },
});
const VALUES = {
  late: first.slice(2 * SIZE),
  other: second,
  inline: Float32Array.of(7),
  early: first.slice(0, SIZE),
  twin: first.slice(0, SIZE),
  across: first.slice(SIZE - 2, SIZE + 3),
};
const DATA = { 'model.data': bytesOf(first), [ODD_NAME]: bytesOf(second) };
const FILES = { 'model.onnx': model, ...DATA };
const TOTAL = model.length + 16 * SIZE;

const folderWith = (files) => fillFolder(newFolder(), files);
const serveFolder = (files = FILES, change = undefined) => serveFiles(serve, files, change);

test('is found beside a path, a file URL, a URL and a response', async () => {
  const path = join(folderWith(FILES), 'model.onnx');
  const { url, names } = await serveFolder();
  for (const source of [path, pathToFileURL(path), `${url}?download=true`]) await expectLoaded(source, VALUES);
  expect(names).toEqual(Object.keys(FILES));
  await expectLoaded(await fetch(url), VALUES);
});

test('externalData takes any source, and comes before what is beside the model', async () => {
  const path = join(folderWith({ ...FILES, 'model.data': Buffer.alloc(12 * SIZE) }), 'model.onnx');
  await expectLoaded(path, VALUES, { externalData: { './model.data': streamOf(DATA['model.data'], 10_001) } });
  const copy = first.slice();
  const loading = expectLoaded(model, VALUES, { externalData: { 'model.data': copy, [ODD_NAME]: new Blob([second]) } });
  copy.fill(0);
  await loading;
  await expectRejection(() => load(model, { externalData: [] }), 'ARGUMENT', 'externalData must be an object');
});

test('holds the parts of a sparse tensor too', () => {
  const w = sparse([3], at('values', 0, 1), external('int64', [1], { location: 'indices' }));
  const externalData = { values: Float32Array.of(5), indices: BigInt64Array.of(2n) };
  return expectLoaded(onnxModel({ initializers: { w } }), { w: Float32Array.of(0, 0, 5) }, { externalData });
});

test('inspect opens none of it, and names only the ranges that it needs', async () => {
  const server = await serveFolder();
  expect((await inspect(server.url)).tensors.map(({ name }) => name)).toEqual(Object.keys(VALUES));
  expect(server.names).toEqual(['model.onnx']);
  await expectLoaded(server.url, VALUES, { names: ['late'] });
  expect(server.names).not.toContain(ODD_NAME);
  expect(server.sent()).toBeLessThan(5 * SIZE);
});

test.each([false, true])('progress covers all the files; with lengths hidden: %s', async (isChunked) => {
  const { url } = await serveFolder(FILES, () => ({ isChunked }));
  const reports = [];
  await expectLoaded(url, VALUES, { onProgress: (report) => reports.push(report) });
  expect(reports.pop()).toEqual({ loaded: TOTAL, total: TOTAL });
  const later = reports.filter(({ loaded }) => loaded > model.length);
  expect(new Set(later.map(({ total }) => total))).toEqual(new Set([TOTAL]));
  expect(
    reports.filter(({ loaded, total }, index) => loaded === total || loaded <= reports[index - 1]?.loaded),
  ).toEqual([]);
});

test('maxBytes bounds the files together, before they are fetched if the model says enough', async () => {
  const files = { 'model.onnx': onnxModel({ initializers: { a: at('a', 0, 100), b: at('b', 0, 100) } }) };
  const { url, names } = await serveFolder({ ...files, a: Buffer.alloc(1000), b: Buffer.alloc(1000) });
  const size = files['model.onnx'].length;
  await expectRejection(() => load(url, { maxBytes: size + 799 }), 'LIMIT', 'maxBytes');
  expect(names).toEqual(['model.onnx']);
  await expectRejection(() => load(url, { maxBytes: size + 1999 }), 'LIMIT', `"b": .* ${size + 2000} bytes`);
  (await load(url, { maxBytes: size + 2000 })).dispose();
});

test('an abort closes the connection, and frees what has arrived', async () => {
  const server = await serveFolder(FILES, (name) => (name === ODD_NAME ? { stallAfter: 50_000 } : {}));
  const [controller, before] = [new AbortController(), usage()];
  const onProgress = ({ loaded }) => loaded > TOTAL - 4 * SIZE && controller.abort('enough');
  await expect(load(server.url, { signal: controller.signal, onProgress })).rejects.toBe('enough');
  await server.requests.at(-1).closed;
  expect(usage()).toEqual(before);
});

describe('a download that is cut', () => {
  const cutOnce = (etag) => (name, earlier) => (name === ODD_NAME && earlier === 0 ? { cutAfter: 50_000, etag } : {});

  test('resumes', async () => {
    const { url, requests } = await serveFolder(FILES, cutOnce('"1"'));
    await expectLoaded(url, VALUES);
    expect(requests.map(({ status }) => status)).toEqual([200, 200, 200, 206]);
  });

  test('starts the whole load again if its file has changed, unless a stream is spent', async () => {
    const { url, names } = await serveFolder(FILES, cutOnce('"0"'));
    await expectLoaded(url, VALUES);
    expect(names.filter((name) => name === 'model.onnx')).toHaveLength(2);
    const again = await serveFolder(FILES, cutOnce('"0"'));
    const externalData = { 'model.data': streamOf(DATA['model.data']) };
    await expectRejection(() => load(again.url, { externalData }), 'HTTP', 'the file changed');
  });
});

test("headers go to the model's origin and to no other", async () => {
  const [own, other] = [await serveFolder(), await serveFolder()];
  const externalData = { 'model.data': `${other.origin}/repo/model.data` };
  const request = new Request(own.url, { headers: { 'x-key': 'b' } });
  await expectLoaded(request, VALUES, { externalData, headers: { authorization: 'a' } });
  const secretsOf = ({ requests }) => requests.map(({ headers }) => [headers.authorization, headers['x-key']].join());
  expect([secretsOf(own), secretsOf(other)]).toEqual([['a,b', 'a,b'], [',']]);
});

test('a file that is missing, short or something else is named, with the remedy', async () => {
  const remedy = 'pass externalData: \\{ "model.data": source \\}';
  const beside = (data) => load(join(folderWith({ 'model.onnx': model, ...data }), 'model.onnx'));
  await expectRejection(
    () => load(model),
    'ARGUMENT',
    `^load: its external data "model.data": .*no URL or path.*${remedy}`,
  );
  await expectRejection(() => beside({}), 'IO', `no such file.*${remedy}`);
  await expectRejection(() => beside({ 'model.data/a': Buffer.of(1) }), 'IO', 'not a regular file');
  await expectRejection(
    () => beside({ 'model.data': Buffer.alloc(8 * SIZE) }),
    'FORMAT',
    '"model.data": the file is cut off',
  );
  const pointer = Buffer.from('version https://git-lfs.github.com/spec/v1\n');
  await expectRejection(() => beside({ 'model.data': pointer }), 'FORMAT', '"model.data": it is a Git LFS pointer');
  const { url } = await serveFolder({ 'model.onnx': model });
  await expectRejection(() => load(url), 'HTTP', `404.*${remedy}`);
  const page = await serveFolder({ ...FILES, 'model.data': Buffer.from('<html>'.padEnd(12 * SIZE)) });
  await expectRejection(() => load(page.url), 'FORMAT', 'an HTML page');
});

describe("the model's folder", () => {
  const reaching = (location) => onnxModel({ initializers: { w: at(location, 0, 1) } });
  const outside = bytesOf(Float32Array.of(5));

  test('cannot be left by a location', async () => {
    const folder = folderWith({ outside, 'repo/sub/a': outside });
    const other = await serve({ body: outside });
    const locations = [
      '../outside',
      'sub/../../outside',
      '..\\outside',
      '.. /outside',
      '%2e%2e/outside',
      '..%2Foutside',
    ];
    locations.push('%252e%252e/outside', '.\t./outside', 'a\0', '.', 'C:outside', join(folder, 'outside'));
    locations.push(other.url, other.url.slice('http:'.length), pathToFileURL(join(folder, 'outside')).href);
    for (const location of locations) {
      writeFileSync(join(folder, 'repo', 'model.onnx'), reaching(location));
      const server = await serve({ body: reaching(location) });
      for (const source of [join(folder, 'repo', 'model.onnx'), server.url])
        await expectRejection(() => load(source), 'FORMAT', "not a plain path inside the model's folder");
      expect(server.requests).toHaveLength(1);
    }
    expect(other.requests).toEqual([]);
  });

  test.each([
    ['a', { 'repo/a': '../repo-2/outside' }],
    ['sub/outside', { 'repo/sub': '../repo-2' }],
  ])('cannot be left by a link, at %s', (location, link) => {
    const folder = folderWith({ 'repo-2/outside': outside, 'repo/model.onnx': reaching(location), ...link });
    return expectRejection(() => load(join(folder, 'repo', 'model.onnx')), 'FORMAT', 'a link that leads out');
  });

  test('may be a link, or a Hugging Face snapshot of links', async () => {
    const blobs = { 'blobs/1': reaching('a'), 'blobs/2': outside };
    const folder = folderWith({ ...blobs, 'main/model.onnx': '../blobs/1', 'main/a': '../blobs/2', latest: 'main' });
    for (const name of ['main', 'latest'])
      await expectLoaded(join(folder, name, 'model.onnx'), { w: Float32Array.of(5) });
  });

  test('does not bind what the caller names in externalData', () =>
    expectLoaded(reaching('/data/a'), { w: Float32Array.of(5) }, { externalData: { '/data/a': outside } }));
});
