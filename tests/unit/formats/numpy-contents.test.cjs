// What a .npy file or an .npz holds besides plain arrays: padding, further arrays, and other files.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { gzipSync } = require('node:zlib');

const { inspect, load, memory } = require('flattensor');

const { expectLoaded, expectRejection, streamOf, useFolders } = require('../../support/files/files.cjs');
const { bytes, expectLimit, i64, npyFile, u16, u32 } = require('../../support/files/foreign-files.cjs');
const { expectArrays, npyOf, PICKLE, zipOf } = require('../../support/files/numpy-files.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const serve = useFileServers();
const newFolder = useFolders();

const pair = npyFile('<i4', '(2,)', u32(5, 6));
const seven = npyFile('|u1', '()', 7);
const records = npyOf(`[('i', 'u1'), ('x', '<u2')]`, '(1,)', [1, u16(2)]);
const dates = npyFile('<M8[s]', '(1,)', i64(9));
const objects = npyFile('|O', '()', PICKLE);
const REST = '(trailing data)';

/** Past the size from which a cast goes by rows. */
const ramp = Float64Array.from({ length: 150_000 }, (_, index) => index / 4);
const rampFile = npyFile('<f8', '(1500, 100)', ramp);
const swappedRampFile = npyFile('>f8', '(1500, 100)', bytes(ramp).swap64());

/** The bytes in tensors at each report of progress, beyond those held before. */
async function heldDuring(read, file, options) {
  const [before, held] = [memory().bytes, []];
  const onProgress = () => held.push(memory().bytes - before);
  (await read(streamOf(file, 2 ** 16), { ...options, onProgress })).dispose?.();
  return Math.max(...held);
}

describe('.npy', () => {
  test.each([
    ['one byte', [0]],
    ['zeros', Buffer.alloc(100)],
    ['text', 'PK is no signature'],
  ])('padding of %s is ignored', (_, padding) => expectArrays(bytes(pair, padding), { '': [5, 6] }));

  test('other saved data is listed as skipped', async () => {
    await expectArrays(bytes(pair, PICKLE), { '': [5, 6] }, { [REST]: 'pickle' });
    await expectArrays(bytes(pair, seven, zipOf({ 'a.npy': pair })), { arr_0: [5, 6], arr_1: 7 }, { [REST]: 'zip' });
  });

  test('several arrays are the same from every source', async () => {
    const body = bytes(records, dates, npyFile('f4', '(0,)'), pair, records);
    const path = join(newFolder(), 'several.npy');
    writeFileSync(path, body);
    const plans = [{ etag: '"1"' }, { ignoresRange: true, isChunked: true }, { etag: '"1"', hidesContentRange: true }];
    const servers = await Promise.all(plans.map((plan) => serve({ body, ...plan })));
    const sources = [body, path, ...servers.map(({ url }) => url)].map((source) => () => source);
    const values = { 'arr_0.i': [1], 'arr_0.x': [2], arr_2: [], arr_3: [5, 6], 'arr_4.i': [1], 'arr_4.x': [2] };
    await expectArrays(body, values, { arr_1: 'datetime' }, [...sources, () => streamOf(body, 1)]);
    await expectRejection(() => load(body, { names: ['i'] }), 'ARGUMENT', 'arr_0.i');
  });

  test('an object array ends the walk, and a date does not', async () => {
    await expectArrays(bytes(pair, objects, seven), { arr_0: [5, 6] }, { arr_1: 'object array.*nothing after it' });
    await expectArrays(bytes(dates, seven), { arr_1: 7 }, { arr_0: 'datetime' });
    await expectRejection(() => load(bytes(dates, 0, 0)), 'FORMAT', 'datetime');
  });

  test('a file that is cut off anywhere but between arrays is refused', async () => {
    const file = bytes(seven, dates, pair);
    for (let length = seven.length + 1; length < file.length; ++length) {
      if (length === seven.length + dates.length) continue;
      const cut = file.subarray(0, length);
      await expectRejection(() => load(cut), 'FORMAT', 'cut off');
      await expectRejection(() => (length % 2 ? load : inspect)(streamOf(cut, 50)), 'FORMAT', 'cut off');
    }
  });

  test('only the arrays that are wanted take memory', async () => {
    const file = bytes(rampFile, pair, rampFile);
    expect(await heldDuring(inspect, file)).toBe(0);
    expect(await heldDuring(load, file, { names: ['arr_1'] })).toBeLessThan(100);
    expect(await heldDuring(load, rampFile)).toBe(ramp.byteLength);
    expect(await heldDuring(load, rampFile, { dtype: 'float32' })).toBeLessThan(0.7 * ramp.byteLength);
  });

  test('names and inspect jump over arrays where the server has ranges', async () => {
    const server = await serve({ body: bytes(rampFile, rampFile, pair), etag: '"1"' });
    await expectLoaded(server.url, { arr_2: u32(5, 6) }, { names: ['arr_2'] });
    expect((await inspect(server.url)).tensors).toHaveLength(3);
    expect(server.sent()).toBeLessThan(200_000);
  });

  test('a lone array takes one request, and has a total even where the size is unknown', async () => {
    for (const isChunked of [false, true]) {
      const server = await serve({ body: rampFile, etag: '"1"', isChunked });
      const reports = [];
      await expectLoaded(server.url, { '': ramp }, { onProgress: (report) => reports.push(report) });
      expect(server.requests).toHaveLength(1);
      expect(new Set(reports.slice(1).map(({ total }) => total))).toEqual(new Set([rampFile.length]));
      expect(reports.at(-1).loaded).toBe(rampFile.length);
    }
  });

  test("the last report of a stream's progress counts all that followed", async () => {
    const file = bytes(pair, seven, Buffer.alloc(2000));
    const onProgress = jest.fn();
    (await load(streamOf(file, 100), { onProgress })).dispose();
    expect(onProgress).toHaveBeenLastCalledWith({ loaded: file.length, total: file.length });
  });

  test('progress through gzipped arrays counts the packed bytes', async () => {
    const file = gzipSync(bytes(rampFile, pair), { level: 1 });
    const totals = new Set();
    await expectLoaded(file, { arr_0: ramp, arr_1: u32(5, 6) }, { onProgress: ({ total }) => totals.add(total) });
    expect([...totals]).toEqual([file.length]);
  });

  test('maxBytes binds before an array of a stream is allocated, and a false size costs nothing', async () => {
    const claim = bytes(pair, npyFile('|u1', '(1000000000,)', Buffer.alloc(1000)));
    await expectLimit(() => load(streamOf(claim, 100), { maxBytes: 1e6 }), 'at least 10000.*maxBytes');
    const { heapBytes } = memory();
    await expectRejection(() => load(streamOf(claim, 100)), 'FORMAT', 'cut off');
    expect(memory().heapBytes).toBe(heapBytes);
    const file = bytes(rampFile, rampFile);
    await expectLoaded(file, { arr_0: ramp, arr_1: ramp }, { maxBytes: file.length });
  });

  test('arrays of both byte orders are cast', async () => {
    const [file, floats] = [bytes(swappedRampFile, pair, rampFile), Float32Array.from(ramp)];
    for (const source of [file, streamOf(file, 2 ** 16)])
      await expectLoaded(source, { arr_0: floats, arr_1: u32(5, 6), arr_2: floats }, { dtype: 'float32' });
  });
});

describe('.npz', () => {
  const entryAt = (zip, name) => zip.lastIndexOf(name, undefined, 'latin1') - 46;
  /** The archive with bytes of one directory entry replaced. */
  const patched = (zip, name, field, value) => (zip.set(bytes(value), entryAt(zip, name) + field), zip);
  const [FLAGS, METHOD, CRC, NAME] = [8, 10, 16, 46];

  describe.each([0, 6])('at level %i', (level) => {
    test('padding is ignored, and other saved data is listed', () => {
      const zip = zipOf({ 'a.npy': bytes(pair, Buffer.alloc(999)), 'b.npy': bytes(seven, pair) }, level);
      return expectArrays(zip, { a: [5, 6], b: 7 }, { [`b.${REST}`]: 'another array' });
    });

    test('arrays are cast by rows, and the checksum covers their padding', async () => {
      const zip = zipOf({ 'a.npy': bytes(swappedRampFile, 'padding') }, level && 1);
      await expectLoaded(zip, { a: Float32Array.from(ramp) }, { dtype: 'float32' });
      // A gzip file ends with the checksum and the length of its contents.
      patched(zip, 'a.npy', CRC, gzipSync(swappedRampFile, { level: 0 }).subarray(-8, -4));
      for (const options of [{}, { dtype: 'float32' }])
        await expectRejection(() => load(zip, options), 'FORMAT', 'checksum');
    });

    test('what no tensor can hold blocks nothing', () => {
      const members = {
        'o.npy': objects,
        'r.npy': records,
        'd.npy': dates,
        'v.npy': npyFile('|V2', '(0,)'),
        'notes.txt': bytes('hi'),
        'empty.npy': bytes(),
        'folder/': bytes(),
        '__MACOSX/._w': bytes('attributes'),
        w: pair,
      };
      const reasons = { o: 'pickle', d: 'datetime', v: 'bfloat16', 'notes.txt': 'not a .npy', empty: 'not a .npy' };
      return expectArrays(zipOf(members, level), { 'r.i': [1], 'r.x': [2], w: [5, 6] }, reasons);
    });
  });

  test('its only array may be skipped', () => expectArrays(zipOf({ 'o.npy': objects }), {}, { o: 'pickle' }));

  test('w.npy keeps its suffix beside w', () =>
    expectArrays(zipOf({ 'w.npy': pair, w: seven }), { 'w.npy': [5, 6], w: 7 }));

  test("a repeated name gives the directory's last, wherever its data lies", async () => {
    const zip = zipOf({ 'a.npy': pair, 'b.npy': seven });
    const [first, second] = [entryAt(zip, 'a.npy'), entryAt(zip, 'b.npy')];
    await expectArrays(patched(zip, 'b.npy', NAME, 'a'), { a: 7 });
    zip.set(bytes(zip.subarray(second, -22), zip.subarray(first, second)), first);
    await expectArrays(zip, { a: [5, 6] });
  });

  test.each([
    ['bzip2', METHOD, 12],
    ['LZMA', METHOD, 14],
    ['Zstandard', METHOD, 93],
    ['encrypted', FLAGS, 1],
  ])('a member that is %s is skipped, unless no other can be read', async (word, field, value) => {
    const beside = (other) => patched(zipOf({ 'a.npy': pair, 'b.npy': other }), 'a.npy', field, u16(value));
    await expectArrays(beside(seven), { b: 7 }, { a: word });
    await expectRejection(() => load(beside(seven), { names: ['a'] }), 'DTYPE', word);
    await expectRejection(() => load(beside(objects)), 'FORMAT', word);
  });

  test('damage is not skipped', async () => {
    const zip = zipOf({ 'a.npy': pair, 'b.npy': seven }, 0);
    zip[zip.indexOf('NUMPY')] = 0;
    await expectRejection(() => load(zip), 'FORMAT', 'checksum');
    await expectRejection(() => load(zipOf({ 'a.npy': pair, d: dates.subarray(0, -1) })), 'FORMAT', 'header needs');
    await expectRejection(() => load(zipOf({ 'a.npy': pair, d: dates.subarray(0, 20) })), 'FORMAT', 'cut off');
    const bomb = patched(zipOf({ bomb: pair }), 'bomb', 24, u32(2 ** 31));
    await expectLimit(() => load(bomb), 'inflated beyond');
  });
});
