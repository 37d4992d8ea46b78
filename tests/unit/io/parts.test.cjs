// Sharded safetensors and split GGUF files, which load as one file.
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { gzipSync } = require('node:zlib');

const { inspect, load, loadWeights } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { run } = require('../../support/files/command-line.cjs');
const { safetensorsFile } = require('../../support/files/crafted-files.cjs');
const { expectLoaded, expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { fillFolder, serveFiles } = require('../../support/files/folders.cjs');
const { bytes } = require('../../support/files/foreign-files.cjs');
const { mapValues } = require('../../support/files/foreign-tensors.cjs');
const { ggufFile, partName, sampleOf, splitGguf, splitKeys, value } = require('../../support/files/gguf-files.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const serve = useFileServers();
const newFolder = useFolders();

const INDEX = 'model.safetensors.index.json';
const json = (contents) => Buffer.from(JSON.stringify(contents, undefined, 2));
const pathOf = (files) => join(fillFolder(newFolder(), files), Object.keys(files)[0]);

function groupsOf(type, seed = 0) {
  const sample = (index) => sampleOf(type, [1024, 256], seed + index);
  return [{ a: sample(1), b: sample(2) }, { c: sample(3), d: sample(4) }, { e: sample(5) }];
}
const valuesOf = (groups) => mapValues(Object.assign({}, ...groups), ({ values }) => values);

function shardOf(group) {
  let end = 0;
  const header = mapValues(group, ({ shape, data }) => ({
    dtype: 'F32',
    shape,
    data_offsets: [end, (end += data.byteLength)],
  }));
  return safetensorsFile(
    { __metadata__: { format: 'pt' }, ...header },
    bytes(Object.values(group).map(({ data }) => data)),
  );
}

function sharded(groups) {
  const nameOf = (index) => `größe #${index}.safetensors`;
  const places = groups.flatMap((group, index) => Object.keys(group).map((name) => [name, nameOf(index)]));
  return {
    [INDEX]: json({ metadata: { total_size: 7 }, weight_map: Object.fromEntries(places.reverse()) }),
    ...Object.fromEntries(groups.map((group, index) => [nameOf(index), shardOf(group)])),
  };
}

describe.each([
  ['safetensors', 'F32', sharded, { total_size: '7', format: 'pt' }],
  ['gguf', 'Q8_0', (groups) => splitGguf(groups, { name: value.text('x') }, 'größe #1'), { name: 'x' }],
])('%s', (format, type, filesOf, metadata) => {
  const groups = groupsOf(type);
  const [FILES, VALUES] = [filesOf(groups), valuesOf(groups)];
  const NAMES = Object.keys(FILES);
  const [MIDDLE, LAST] = NAMES.slice(-2);
  const TOTAL = bytes(Object.values(FILES)).length;

  test('loads from a path, a URL, a request and a response', async () => {
    const path = pathOf(FILES);
    const { url, requests } = await serveFiles(serve, FILES);
    await expectLoaded(new Request(url, { headers: { token: 'secret' } }), VALUES);
    expect(new Set(requests.map(({ headers }) => headers.token))).toEqual(new Set(['secret']));
    for (const source of [path, pathToFileURL(path), `${url}?download=true`, await fetch(url)])
      await expectLoaded(source, VALUES);
    const info = await inspect(url);
    expect([info.format, info.metadata, info.tensors.map(({ name }) => name)]).toEqual([
      format,
      metadata,
      [...'abcde'],
    ]);
  });

  test('follows the links of a Hugging Face cache, and no others out of the folder', async () => {
    const links = NAMES.map((name, index) => [`snapshot/${name}`, `../blobs/${index}`]);
    const blobs = NAMES.map((name, index) => [`blobs/${index}`, FILES[name]]);
    await expectLoaded(pathOf(Object.fromEntries([...links, ...blobs])), VALUES);
    const outside = join(fillFolder(newFolder(), FILES), LAST);
    await expectRejection(() => load(pathOf({ ...FILES, [LAST]: outside })), 'FORMAT', 'leads out');
  });

  test('takes chosen files by externalData', async () => {
    const first = new File([FILES[NAMES[0]]], NAMES[0]);
    const externalData = mapValues(FILES, (file) => new Blob([file]));
    await expectLoaded(first, VALUES, { externalData });
    expect((await inspect(first, { externalData: FILES })).tensors).toHaveLength(5);
    await expectRejection(() => load(first), 'ARGUMENT', 'pass externalData');
    const once = { ...externalData, [LAST]: streamOf(FILES[LAST]) };
    await expectRejection(() => load(first, { externalData: once }), 'ARGUMENT', 'cannot be a stream');
  });

  test.each([
    [{}, undefined],
    [{ isChunked: true, ignoresRange: true }, undefined],
    [{}, ['b', 'e']],
    [{ ignoresRange: true }, ['d']],
  ])('progress has one total, from a server with %j and the names %j', async (plan, names) => {
    const { url } = await serveFiles(serve, FILES, () => plan);
    const reports = [];
    await expectLoaded(url, VALUES, { names, onProgress: (report) => reports.push(report) });
    const { loaded, total } = reports.pop();
    expect([loaded, names ? total < 0.5 * TOTAL : total === TOTAL]).toEqual([total, true]);
    expect(new Set(reports.flatMap((report) => report.total ?? []))).toEqual(new Set([total]));
    expect(
      reports.filter((report, index) => report.loaded === total || report.loaded <= reports[index - 1]?.loaded),
    ).toEqual([]);
  });

  test('inspect fetches only headers, and names only what it needs', async () => {
    const listing = await serveFiles(serve, FILES);
    await inspect(listing.url);
    expect(listing.sent()).toBeLessThan(4 * 2 ** 16);
    const server = await serveFiles(serve, FILES);
    await expectLoaded(server.url, VALUES, { names: ['d'] });
    expect([...new Set(server.names)]).toEqual([NAMES[0], MIDDLE]);
    expect(server.sent()).toBeLessThan(groups[1].d.data.byteLength + 4 * 2 ** 16);
    await expectRejection(() => load(server.url, { names: ['z'] }), 'ARGUMENT', /no tensor is named "z".*"c"/);
  });

  test('maxBytes bounds the files together, before their data is fetched', async () => {
    const server = await serveFiles(serve, FILES);
    await expectRejection(() => loadWeights(server.url, { maxBytes: TOTAL - 1 }), 'LIMIT', `${TOTAL} bytes`);
    expect(server.names).toEqual(NAMES);
    (await loadWeights(server.url, { maxBytes: TOTAL })).dispose();
  });

  test.each([
    ['missing', undefined, 'HTTP', '404'],
    ['a page', Buffer.from('<!DOCTYPE html>'), 'FORMAT', 'HTML'],
    ['cut off', FILES[LAST].subarray(0, -100), 'FORMAT', 'cut off'],
    ['another part', FILES[MIDDLE], 'FORMAT', '(lacks the tensor "e"|part 2 of 3, not part 3 of 3)'],
  ])('a file that is %s is named', async (_, contents, code, message) => {
    const { url } = await serveFiles(serve, { ...FILES, [LAST]: contents });
    await expectRejection(() => load(url), code, `^load: .*: its (shard|part) "${LAST}": .*${message}`);
  });

  test('a file that proves short only as it is read is named, and nothing is kept', async () => {
    const { url } = await serveFiles(serve, { ...FILES, [MIDDLE]: FILES[MIDDLE].subarray(0, -100) }, () => ({
      isChunked: true,
      ignoresRange: true,
    }));
    await expectRejection(() => loadWeights(url), 'FORMAT', `"${MIDDLE}": .*cut off`);
  });

  test('a file that changes after its header was read, or within its data, starts the load again', async () => {
    const changed = groups.with(2, { e: sampleOf(type, [2048, 256], 9) });
    const newer = { body: filesOf(changed)[LAST], etag: '"2"' };
    for (const first of [1, 2]) {
      const { url } = await serveFiles(serve, FILES, (name, earlier) => {
        if (name !== LAST || earlier === 0) return {};
        return earlier < first ? { cutAfter: 200_000 } : newer;
      });
      await expectLoaded(url, valuesOf(changed));
    }
  });

  test('an abort closes the file that is being read', async () => {
    const server = await serveFiles(serve, FILES, (name) => (name === MIDDLE ? { stallAfter: 200_000 } : {}));
    const [before, controller] = [usage(), new AbortController()];
    const stop = TOTAL - FILES[LAST].length - FILES[MIDDLE].length + 150_000;
    const onProgress = ({ loaded }) => loaded > stop && controller.abort('enough');
    await expect(load(server.url, { onProgress, signal: controller.signal })).rejects.toBe('enough');
    await Promise.all(server.requests.map(({ closed }) => closed));
    expect(usage()).toEqual(before);
  });

  test('many files load in part from a server that gives ranges but names no version', async () => {
    const many = Array.from({ length: 6 }, (_, index) => ({ [`t${index}`]: sampleOf(type, [512, 256], index + 1) }));
    const { url } = await serveFiles(serve, filesOf(many), () => ({ etag: undefined }));
    await expectLoaded(url, valuesOf(many), { names: many.flatMap(Object.keys) });
  });

  test('each file may be compressed, and redirected to another origin', async () => {
    const encoding = { encode: gzipSync, headers: { 'content-encoding': 'gzip' } };
    const store = await serveFiles(serve, FILES, () => encoding);
    const { url } = await serveFiles(serve, FILES, (name) => ({
      status: 302,
      body: undefined,
      headers: { location: `${store.origin}/repo/${encodeURIComponent(name)}` },
    }));
    for (const names of [undefined, ['a', 'c', 'e']]) await expectLoaded(url, VALUES, { names });
  });

  test('convert joins the files', async () => {
    const folder = fillFolder(newFolder(), FILES);
    expect(await run(folder, ['convert', NAMES[0], 'all.ften'])).toMatchObject({ code: 0 });
    await expectLoaded(join(folder, 'all.ften'), VALUES);
  });
});

describe('an index of shards', () => {
  const group = { a: sampleOf('F32', [2]), b: sampleOf('F32', [3]) };
  const withIndex = (index, name = INDEX) => ({ [name]: index, 'sub/shard': shardOf(group) });
  const listing = (file) => json({ weight_map: { a: file, b: file } });

  test('is known by its content or its name, with or without a byte-order mark', async () => {
    const late = json({ metadata: { note: 'n'.repeat(1000) }, weight_map: { a: './sub/shard', b: 'sub//shard' } });
    for (const files of [withIndex(bytes('\ufeff', listing('sub/shard')), 'index'), withIndex(late)]) {
      await expectLoaded(pathOf(files), valuesOf([group]), { format: 'safetensors' });
    }
  });

  test('reports a tensor that it does not list as skipped', async () => {
    const { tensors, skipped } = await inspect(pathOf(withIndex(json({ weight_map: { b: 'sub/shard' } }))));
    expect([tensors.length, skipped]).toEqual([1, [{ name: 'a', reason: 'the index does not list it' }]]);
  });

  test.each([
    '../shard',
    'sub/../../shard',
    '/repo/sub/shard',
    '..\\shard',
    '%2e%2e/shard',
    'file:shard',
    '',
    'ORIGIN/x',
    '//HOST/x',
  ])('cannot name %j', async (name) => {
    const other = await serve({ body: shardOf(group) });
    const files = withIndex(listing(name.replace('ORIGIN', other.origin).replace('HOST', new URL(other.origin).host)));
    const server = await serveFiles(serve, files);
    for (const source of [server.url, pathOf(files)])
      await expectRejection(() => load(source), 'FORMAT', 'not a plain path');
    expect([server.names, other.requests]).toEqual([[INDEX], []]);
  });

  test.each([
    ['{"metadata": {}}', 'FORMAT', 'needs an object as its weight_map'],
    ['{"weight_map": {"a": 1}}', 'FORMAT', 'gives 1 as the file of "a"'],
    ['{"weight_map": {"a": "sub', 'FORMAT', 'index is not JSON'],
    [`{"weight_map": {"a": "${INDEX}"}}`, 'FORMAT', 'its shard .* it is JSON'],
    [`{"weight_map": ${'['.repeat(100)}`, 'LIMIT', 'nesting'],
  ])('refuses %s', (text, code, message) =>
    expectRejection(() => load(pathOf(withIndex(Buffer.from(text)))), code, message),
  );

  test('refuses too many shards before it opens one', () => {
    const index = json({ weight_map: { ...Array.from({ length: 5000 }, (_, each) => `shard${each}`) } });
    return expectRejection(() => load(pathOf(withIndex(index))), 'LIMIT', '5000 shards');
  });
});

describe('a split GGUF file', () => {
  const w = sampleOf('Q4_0', [2, 32]);
  const FILES = splitGguf([{}, { w }]);
  const [FIRST, SECOND] = Object.keys(FILES);

  test('may have no tensor in its first part, and a single part needs no name', async () => {
    await expectLoaded(pathOf(FILES), { w: w.values });
    await expectLoaded(splitGguf([{ w }])[partName(1, 1)], { w: w.values });
  });

  test('must be given by its first part, under its name', async () => {
    const later = join(fillFolder(newFolder(), FILES), SECOND);
    await expectRejection(() => load(later), 'ARGUMENT', `part 2 of 2; give the first, "${FIRST}"`);
    await expectRejection(() => load(FILES[FIRST]), 'ARGUMENT', 'part 1 of 2; .* NAME-00001-of-00002.gguf');
  });

  test.each([
    [ggufFile({ w }, splitKeys(1, 2, 5)), 'belongs to another model'],
    [ggufFile({ w, extra: w }, splitKeys(1, 2, 1)), 'have 2 tensors, but should have 1'],
    [ggufFile({ w }), 'part 1 of 1, not part 2 of 2'],
  ])('refuses a part that does not match (%#)', (part, message) =>
    expectRejection(() => load(pathOf({ ...FILES, [SECOND]: part })), 'FORMAT', message),
  );
});
