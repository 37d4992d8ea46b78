const { inspect, load, tensor } = require('flattensor');

const { idxFile } = require('../../support/files/every-format.cjs');
const { contentsOf, expectLoaded, expectRejection, saved } = require('../../support/files/files.cjs');
const { bytes, expectLimit } = require('../../support/files/foreign-files.cjs');
const { useSources } = require('../../support/files/sources.cjs');

const sourcesOf = useSources();
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

test.each([
  ['uint8', '0000 08 02 00000001 00000002 07 ff', [1, 2], [7, 255]],
  ['int8', '0000 09 01 00000002 80 7f', [2], [-128, 127]],
  ['int16', '0000 0b 01 00000002 0102 fffe', [2], [258, -2]],
  ['int32', '0000 0c 02 00000002 00000001 01020304 fffffffe', [2, 1], [0x01020304, -2]],
  ['float32', '0000 0d 01 00000002 3fc00000 c0000000', [2], [1.5, -2]],
  ['float64', '0000 0e 00 400921fb54442d18', [], [Math.PI]],
  ['float32', '0000 0d 02 00000000 00000003', [0, 3], []],
])('%s is read from %s', async (dtype, text, shape, values) => {
  for (const source of await sourcesOf(hex(text), 3)) {
    expect(await contentsOf(source())).toMatchObject({ format: 'idx', tensors: { '': { dtype, shape, values } } });
    expect((await inspect(source())).tensors).toEqual([{ name: '', dtype, shape }]);
  }
});

test('a file of many pieces', async () => {
  const values = Int32Array.from({ length: 7 * 10_001 }, (_, index) => index * 30_011);
  for (const source of await sourcesOf(idxFile(values, [7, 10_001]), 9999))
    await expectLoaded(source(), { '': values });
});

test.each([
  ['0000 08 02 00000001', /cut off/],
  ['0000 0b 01 00000002 0102 ff', /cut off/],
  ['0000 08 01 00000001 07 02', /should end after 9 bytes/],
  ['0000 0a 01 00000001 07', /does not start as an IDX file/],
])('%s is refused', async (text, message) => {
  for (const source of await sourcesOf(hex(text), 3))
    await expectRejection(() => load(source(), { format: 'idx' }), 'FORMAT', message);
});

test('sizes past the limits are refused', async () => {
  await expectLimit(() => load(idxFile(Uint8Array.of(1), Array(17).fill(1))), 'axes');
  await expectLimit(() => load(bytes(hex('0000 0e 03'), Buffer.alloc(12, 255))));
});

test('it is not written', () =>
  expectRejection(() => saved(() => tensor([1]), { format: 'idx' }), 'UNSUPPORTED', 'npy'));
