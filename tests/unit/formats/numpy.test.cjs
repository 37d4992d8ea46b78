const { randomBytes } = require('node:crypto');

const { inspect, load, tensor } = require('flattensor');

const { expectLoaded, expectRejection, sampleFile, saved } = require('../../support/files/files.cjs');
const { bytes, i64, npyFile, u16, u32 } = require('../../support/files/foreign-files.cjs');
const { loadAs } = require('../../support/files/foreign-tensors.cjs');
const { zipOf } = require('../../support/files/numpy-files.cjs');
const { serveFile } = require('../../support/servers/file-server.cjs');

const valuesIn = (source, options) => loadAs((x) => x.toArray(), source, options);
const valueIn = async (source) => (await valuesIn(source))[''];

describe('.npy', () => {
  test.each([1, 2, 3])('version %i, big-endian and in Fortran order', async (version) => {
    const file = npyFile('>i2', '(2, 3)', [0, 1, 0, 4, 0, 2, 0, 5, 1, 3, 255, 250], { isFortran: true, version });
    expect(await valueIn(file)).toEqual([
      [1, 2, 259],
      [4, 5, -6],
    ]);
  });

  test('big-endian complex numbers are swapped part by part', async () => {
    const data = bytes(new Uint8Array(Float32Array.of(1.5, -2).buffer)).swap32();
    expect(await valueIn(npyFile('>c8', '(1,)', data))).toEqual([{ re: 1.5, im: -2 }]);
  });

  test('headers as Python 2 and other writers spell them', async () => {
    for (const header of [
      `{u'shape': (2L,), u'fortran_order': False, u'descr': '<u1'}`,
      `{"descr":"u1","fortran_order":False,"shape":(2 ,)}`,
    ]) {
      expect(await valueIn(npyFile('', '', [7, 8], { header }))).toEqual([7, 8]);
    }
  });

  test('strings lose their padding and keep inner NULs', async () => {
    expect(await valueIn(npyFile('|S3', '(2,)', 'a\0bc\0\0'))).toEqual(['a\0b', 'c']);
    expect(await valueIn(npyFile('>U2', '(2,)', bytes(u32(0x1f642, 0, 0xe9, 0x65e5)).swap32()))).toEqual(['🙂', 'é日']);
    expect(await valueIn(npyFile('<U0', '(2,)'))).toEqual(['', '']);
    await expectRejection(() => load(npyFile('<U1', '()', u32(0x110000))), 'FORMAT', 'no character');
  });

  test('strings that are not UTF-8 are written as bytes, and one that ends in NUL is refused', async () => {
    for (const raw of [[0xff], [0xc0, 0x80], [0xed, 0xa0, 0x80], [0xe6, 0x97], [0x80], [0xf4, 0x90, 0x80, 0x80]]) {
      const file = await saved(() => tensor([Uint8Array.from(raw)], { dtype: 'string' }), { format: 'npy' });
      expect(await loadAs((x) => [...x.toArray({ raw: true })[0]], file)).toEqual({ '': raw });
    }
    await expectRejection(() => saved(() => tensor(['a\0']), { format: 'npy' }), 'FORMAT', 'NUL');
  });

  test.each([
    ['|O', 'pickle'],
    ['<c32', 'complex long double'],
    ['<M8[ns]', 'datetime'],
    ['<f16', 'long double'],
    ['|V2', 'bfloat16'],
  ])('refuses %s by name', (descr, name) => expectRejection(() => load(npyFile(descr, '(0,)')), 'FORMAT', name));

  test('refuses a damaged header and a later version', async () => {
    for (const shape of ['(-1,)', '(1.5,)', '3', '((1,),)'])
      await expectRejection(() => load(npyFile('<f4', shape)), 'FORMAT', 'damaged');
    await expectRejection(() => load(npyFile('|u1', '()', 1, { version: 4 })), 'FORMAT', 'version 4');
  });
});

describe('.npz', () => {
  const small = npyFile('<i4', '(2,)', u32(5, 6));
  const directoryOf = (zip) => zip.indexOf('PK\x01\x02', 0, 'latin1');
  /** The archive with bytes of its first directory entry replaced. */
  const patched = (zip, field, value) => (zip.set(bytes(value), directoryOf(zip) + field), zip);

  test('deflated members, large and small, compressible and not', async () => {
    const noise = new Uint8Array(randomBytes(200_000));
    const ramp = Int32Array.from({ length: 300_000 }, (_, index) => index % 999);
    const zip = zipOf({
      'noise.npy': npyFile('|u1', '(200000,)', noise),
      'a/ramp.npy': npyFile('<i4', '(300000,)', ramp),
    });
    await expectLoaded(zip, { noise, 'a/ramp': ramp });
    await expectRejection(() => load(zip, { maxBytes: 1e6 }), 'LIMIT', 'maxBytes');
  });

  test('an archive that a desktop made, with a comment', async () => {
    const zip = zipOf({
      'a.npy': small,
      'b/': bytes(),
      '__MACOSX/._a.npy': bytes('attributes'),
      'notes.txt': bytes('hi'),
    });
    expect(await valuesIn(bytes(zip.subarray(0, -2), u16(5), 'hello'))).toEqual({ a: [5, 6] });
  });

  test('no array is left out for its folder, or for a count that is too low', async () => {
    const zip = zipOf({ 'a.npy': small, '__MACOSX/b.npy': small, 'c.npy': small });
    zip.set(bytes(u16(1, 1)), zip.length - 14);
    expect(Object.keys(await valuesIn(zip))).toEqual(['a', '__MACOSX/b', 'c']);
  });

  test('zip64 sizes, offsets and end records', async () => {
    const zip = zipOf({ 'a.npy': small }, 0);
    const start = directoryOf(zip);
    patched(patched(patched(zip, 20, u32(-1, -1)), 30, u16(28)), 42, u32(-1));
    const directory = bytes(zip.subarray(start, -22), u16(1, 24), i64(small.length, small.length, 0));
    const end = bytes('PK\x06\x06', i64(44), u16(45, 45), i64(0, 1, 1, directory.length, start));
    const locator = bytes('PK\x06\x07', u32(0), i64(start + directory.length), u32(1));
    const file = bytes(zip.subarray(0, start), directory, end, locator, 'PK\x05\x06', u32(0, -1, -1, -1), u16(0));
    expect(await valuesIn(file)).toEqual({ a: [5, 6] });
  });

  test('names picks arrays from beside one that cannot be read, and a lone nameless tensor is arr_0', async () => {
    const zip = zipOf({ 'a.npy': small, 'b.npy': npyFile('|O', '()') });
    expect(await valuesIn(zip, { names: ['a'] })).toEqual({ a: [5, 6] });
    await expectRejection(() => load(zip, { names: ['b'] }), 'DTYPE', '"b".*pickle');
    expect(await valuesIn(await saved(() => tensor(3), { format: 'npz' }))).toEqual({ arr_0: 3 });
  });

  test('over HTTP, names and inspect fetch little besides what they need', async () => {
    const { body, values } = await sampleFile({ count: 40, size: 2 ** 15, format: 'npz' });
    const server = await serveFile({ body, etag: '"1"' });
    const sent = () => server.requests.splice(0).reduce((sum, request) => sum + request.sent, 0);
    try {
      await expectLoaded(server.url, values, { names: ['t31', 't7'] });
      expect(sent()).toBeLessThan(2 * 2 ** 17 + 100_000);
      expect((await inspect(server.url)).tensors).toHaveLength(40);
      expect(sent()).toBeLessThan(150_000);
    } finally {
      await server.close();
    }
  });

  test.each([
    ['a wrong checksum', patched(zipOf({ 'a.npy': small }), 16, u32(1)), 'checksum'],
    ['encryption', patched(zipOf({ 'a.npy': small }), 8, u16(1)), 'encrypted'],
    ['bzip2', patched(zipOf({ 'a.npy': small }), 10, u16(12)), 'method 12'],
    ['a member that is shorter than its shape', zipOf({ 'a.npy': small.subarray(0, -1) }), 'header needs'],
    ['another kind of zip', zipOf({ 'word/document.xml': bytes('x') }), 'no .npy'],
  ])('refuses %s', (_, file, message) => expectRejection(() => load(file), 'FORMAT', message));
});
