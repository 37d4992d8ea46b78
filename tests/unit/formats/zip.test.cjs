// Zip archives, by way of the .npz files that they can be.
const { crc32 } = require('node:zlib');

const { zipSync } = require('fflate');
const { inspect, load, tensor } = require('flattensor');

const { seededValues } = require('../../support/checks/expect.cjs');
const { expectLoaded, expectRejection, saved } = require('../../support/files/files.cjs');
const { bytes, i64, npyFile, u16, u32 } = require('../../support/files/foreign-files.cjs');
const { useSources } = require('../../support/files/sources.cjs');
const { tensorOf, torchFile } = require('../../support/files/torch-files.cjs');

const sourcesOf = useSources();
const w = Uint8Array.of(1, 2, 3);
const npyOf = (array) => npyFile('|u1', `(${array.length},)`, array);
const zipOf = (name, array, level = 0) => bytes(zipSync({ [`${name}.npy`]: npyOf(array) }, { level }));

/** The archive with zip64's end records, which alone then say where its directory is. */
function widened(zip) {
  const end = zip.length - 22;
  const [length, offset] = [zip.readUInt32LE(end + 12), zip.readUInt32LE(end + 16)];
  return bytes(
    zip.subarray(0, end),
    ['PK\x06\x06', i64(44), u16(45, 45), u32(0, 0), i64(1, 1, length, offset)],
    ['PK\x06\x07', u32(0), i64(end), u32(1)],
    ['PK\x05\x06', u16(0, 0, 0xffff, 0xffff), u32(-1, -1), u16(0)],
  );
}

describe('an archive is read after', () => {
  test.each([
    ['junk', bytes(0xde, 0xad, Buffer.alloc(1000, 0xbe))],
    ['a short script', '#!/bin/sh\nexec unzip "$0"\n'],
    ['a long script', '# a, b\n'.repeat(200)],
    ['another archive', zipOf('first', Uint8Array.of(9))],
    ['another zip64 archive', widened(zipOf('w', Uint8Array.of(9, 9, 9)))],
  ])('%s', async (_, prefix) => {
    for (const archive of [zipOf('w', w, 6), widened(zipOf('w', w))]) {
      for (const source of await sourcesOf(bytes(prefix, archive))) await expectLoaded(source(), { w });
    }
    await expectLoaded(bytes(prefix, zipOf('w', w)), { w }, { format: 'npz' });
  });

  test('a long program, which takes `format` where the source cannot seek', async () => {
    const file = bytes('\x7fELF', Buffer.alloc(100_000, 1), zipOf('w', w));
    await expectLoaded(file, { w });
    for (const source of await sourcesOf(file, 30_000)) await expectLoaded(source(), { w }, { format: 'npz' });
  });

  test("a script, if it is PyTorch's", async () => {
    const file = bytes('#!/bin/sh\n', torchFile({ w: tensorOf(w) }));
    for (const source of await sourcesOf(file)) await expectLoaded(source(), { w });
  });
});

test.each([
  ['code page 437', [0x67, 0x72, 0x94, 0xe1, 0x65, 0x80, 0xb0, 0xfd, 0xff], 'größeÇ░²\xa0'],
  ['UTF-8 without its flag', [...Buffer.from('größe日')], 'größe日'],
])('a name may be in %s', async (_, codes, name) => {
  const stand = 'x'.repeat(codes.length);
  const text = zipOf(stand, w)
    .toString('latin1')
    .replaceAll(stand, String.fromCharCode(...codes));
  const file = Buffer.from(text, 'latin1');
  expect((await inspect(file)).tensors[0].name).toBe(name);
  await expectLoaded(file, { [name]: w }, { names: [name] });
});

describe('checksums', () => {
  const noise = new Uint8Array(seededValues(2 ** 15).buffer);
  // The method changes at 9,600 bytes, and then works in blocks of 16,384 with 4,800 left over.
  const around = (middle) => Array.from({ length: 35 }, (_, index) => middle - 17 + index);
  const lengths = [...around(17), ...around(9600), ...around(21_184), ...around(37_568), noise.length];
  const arrays = Object.fromEntries(lengths.map((length) => [`n${length}`, noise.slice(0, length)]));

  test("agree with fflate's when read", async () => {
    const members = Object.entries(arrays).map(([name, array]) => [`${name}.npy`, npyOf(array)]);
    await expectLoaded(zipSync(Object.fromEntries(members), { level: 0 }), arrays);
  });

  test("agree with zlib's when written", async () => {
    for (const array of Object.values(arrays)) {
      const zip = bytes(await saved(() => ({ w: tensor(array) }), { format: 'npz' }));
      const member = zip.subarray(30 + zip.readUInt16LE(26) + zip.readUInt16LE(28)).subarray(0, zip.readUInt32LE(22));
      expect([array.length, zip.readUInt32LE(14)]).toEqual([array.length, crc32(member)]);
    }
  });

  test.each([200, 50_000, noise.length])('show a change at byte %i', (at) => {
    const zip = zipOf('w', noise);
    zip[at] ^= 1;
    return expectRejection(() => load(zip), 'FORMAT', 'checksum');
  });
});
