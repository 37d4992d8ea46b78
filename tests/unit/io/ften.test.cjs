const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { inspect, load, loadTensor, tensor } = require('flattensor');

const { seededValues } = require('../../support/checks/expect.cjs');
const { ftenFile, xxh64 } = require('../../support/files/crafted-files.cjs');
const {
  contentsOf,
  EVERY_DTYPE,
  expectLoaded,
  expectRejection,
  saved,
  streamOf,
  tensorsOf,
} = require('../../support/files/files.cjs');

// Released files must load for ever, so this one is never made again.
const SAMPLE = readFileSync(join(__dirname, '../../data/version-1.ften'));
const METADATA = { author: 'flattensor', clé: '✓', '': '' };
const [BOOL, FLOAT32, STRING] = [0, 11, 13];
const words = (...values) => [...new Uint8Array(BigUint64Array.from(values, BigInt).buffer)];

test('the sample of version 1 loads, however it is cut into chunks', async () => {
  for (const source of [SAMPLE, streamOf(SAMPLE, 1), streamOf(SAMPLE, 61)]) {
    expect(await contentsOf(source)).toEqual({ format: 'ften', metadata: METADATA, tensors: EVERY_DTYPE });
  }
});

test('saving gives the bytes of the sample', async () => {
  expect(SAMPLE.equals(await saved(() => tensorsOf(EVERY_DTYPE), { metadata: METADATA }))).toBe(true);
});

test('a change to any one byte is noticed, and so is any cut', async () => {
  const isRefused = (bytes) =>
    load(bytes, { format: 'ften' }).then(
      () => false,
      ({ code }) => code === 'FORMAT' || code === 'LIMIT',
    );
  const accepted = [];
  for (let position = 0; position < SAMPLE.length; position++) {
    const damaged = Buffer.from(SAMPLE);
    damaged[position] ^= 1 << (position % 8);
    if (!(await isRefused(damaged)) || !(await isRefused(SAMPLE.subarray(0, position)))) accepted.push(position);
  }
  expect(accepted).toEqual([]);
});

test('damage is named, and spares the other tensors', async () => {
  const [inData, inIndex] = [Buffer.from(SAMPLE), Buffer.from(SAMPLE)];
  inData[SAMPLE.length - 1] ^= 1;
  inIndex[200] ^= 1;
  await expectRejection(() => load(inData), 'FORMAT', /^load: tensor "string" is damaged: its checksum/);
  await expectRejection(() => inspect(inIndex), 'FORMAT', /^inspect: the index is damaged/);
  expect((await contentsOf(inData, { names: ['int8'] })).tensors).toEqual({ int8: EVERY_DTYPE.int8 });
});

test('checksums are XXH64 at every length, and across chunks', async () => {
  // Vectors from the reference implementation.
  expect(['', 'abc'].map((text) => xxh64(Buffer.from(text)))).toEqual([0xef46db3751d8e999n, 0x44bc2cf5ad770999n]);
  const bytes = new Uint8Array(seededValues(2 ** 15).buffer);
  for (const length of [...Array(100).keys(), bytes.length - 3]) {
    const data = bytes.slice(0, length);
    await expectLoaded(streamOf(ftenFile({ data }), 1013), { w: data });
  }
});

test('a newer version is refused by name', async () => {
  await expectRejection(() => load(ftenFile({ version: 3 })), 'FORMAT', /\.ften version 3, .* up to version 2/);
});

test('any bool byte but 0 is true', async () => {
  const data = Array.from({ length: 35 }, (_, index) => (index % 3) * 64);
  const flags = await loadTensor(ftenFile({ dtype: BOOL, data }));
  expect([...flags.data]).toEqual(data.map((byte) => Number(byte !== 0)));
  flags.dispose();
});

test.each([
  [{ version: 0 }, /not a valid FlatBuffer/],
  [{ dtype: 16 }, /unknown dtype code 16/],
  [{ dtype: FLOAT32, data: [0, 0, 0, 0], shape: [2] }, /has 4 bytes, but float32 of shape \[2\] takes 8/],
  [{ data: [1], offset: 0 }, /multiple of 64/],
  [{ data: [1], requiresGrad: 1 }, /gradient flag, but is uint8/],
  [{ copies: 2 }, /"w" appears twice/],
  [{ dtype: STRING, shape: [2], data: words(0) }, /has 8 bytes/],
  [{ dtype: STRING, shape: [2], data: [...words(1, 0), 97] }, /offsets of a string tensor/],
  [{ dtype: STRING, shape: [1], data: [...words(2 ** 32 + 1), 97] }, /offsets of a string tensor/],
  [{ dtype: STRING, shape: [1], data: [...words(0), 97] }, /offsets of a string tensor/],
])('an index with a right checksum and %j is refused', (fields, message) =>
  expectRejection(() => load(ftenFile(fields)), 'FORMAT', message),
);

test('no tensors, a nameless one, and a large string tensor', async () => {
  expect((await contentsOf(await saved(() => ({})))).tensors).toEqual({});
  const texts = Array.from({ length: 5000 }, (_, index) => 'é'.repeat(index % 500));
  const file = await load(await saved(() => tensor(texts)));
  expect(file.tensors[''].toArray()).toEqual(texts);
  file.dispose();
});
