// Files that other programs wrote, from the folder that FLATTENSOR_EXTRA_FIXTURES names.
const { readFileSync } = require('node:fs');
const { join, parse } = require('node:path');

const { inspect, load, loadTensor, tidy } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { expectRejection, streamOf } = require('../../support/files/files.cjs');
const { serveFile } = require('../../support/servers/file-server.cjs');

const folder = process.env.FLATTENSOR_EXTRA_FIXTURES;
const manifest = folder ? JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8')) : [];
const vector = (name, dtype, values) => ({ name, dtype, shape: [values.length], values });
/** The manifest allows these to be refused, and so lists no values. These are NumPy's and PyTorch's. */
const UNLISTED = {
  'npy/structured.npy': { tensors: [vector('a', 'int32', [1, 1]), vector('b', 'float64', [1, 1])] },
  'npy/structured-v3.npy': { tensors: [vector('値', 'float32', [1, 1])] },
  'npz/object-member.npz': { tensors: [vector('ok', 'int8', [-128, 127, -47, -119, -80])], skipped: ['bad'] },
  'safetensors/float8.safetensors': {
    tensors: [{ name: 'q', dtype: 'float32', shape: [2, 3], values: [-10, -2.75, 13, 18, 4.5, 5.5] }],
  },
};
// GraphPipe's messages are not files.
const fixtures = manifest
  .filter(({ format }) => !/^graphpipe-(?!tensor)/.test(format))
  .map((fixture) => (UNLISTED[fixture.file] ? { ...fixture, refuse: undefined, ...UNLISTED[fixture.file] } : fixture));

function expectValues(tensor, { values, valuesHex, sum }) {
  const flat = tidy(() => tensor.reshape([tensor.size]).toArray({ raw: valuesHex !== undefined }));
  if (valuesHex) return expect(flat.map((bytes) => Buffer.from(bytes).toString('hex'))).toEqual(valuesHex);
  const convert = { number: Number, bigint: BigInt, boolean: Boolean, string: String }[typeof flat[0]];
  expect(sum === undefined ? flat : flat.slice(0, values.length)).toEqual(values.map((value) => convert(value)));
  if (sum === undefined) return;
  const total = flat.reduce((partial, value) => partial + Number(value), 0);
  expect(Math.abs(total - Number(sum))).toBeLessThanOrEqual(1e-9 * flat.length + 1e-9 * Math.abs(total));
}

async function expectFile(source, fixture, wanted, options) {
  const before = usage();
  const file = await load(source, options);
  expect(file.format).toBe(fixture.format.replace('-tensor', ''));
  expect(Object.keys(file.tensors).sort()).toEqual(wanted.map(({ name }) => name).sort());
  for (const { name, dtype, shape, requiresGrad = false, ...contents } of wanted) {
    const tensor = file.tensors[name];
    expect([name, tensor.dtype, tensor.shape, tensor.requiresGrad]).toEqual([name, dtype, shape, requiresGrad]);
    expectValues(tensor, contents);
  }
  if (fixture.metadata) expect(file.metadata).toEqual(fixture.metadata);
  if (!options) expect(file.skipped?.map(({ name }) => name)).toEqual(fixture.skipped);
  file.dispose();
  expect(usage()).toEqual(before);
}

// The manifest lists no values for these. Each file has one tensor, whose elements follow its header to the end.
async function expectComplex(source, { file, format }, bytes) {
  const header = format === 'npy' ? 10 + bytes.readUInt16LE(8) : 8 + bytes.readUInt32LE(0);
  const tensor = await loadTensor(source);
  expect(tensor.dtype).toBe(parse(file).name);
  expect(Buffer.from(tensor.toTypedArray().buffer)).toEqual(bytes.subarray(header));
  tensor.dispose();
}

(folder ? describe : describe.skip)('files in FLATTENSOR_EXTRA_FIXTURES', () => {
  let server, bytes;
  beforeAll(async () => (server = await serveFile(({ url }) => ({ body: bytes, ignoresRange: url === '/plain' }))));
  afterAll(() => server.close());

  test('are listed', () => expect(fixtures.length).toBeGreaterThan(0));

  for (const fixture of fixtures) {
    test(fixture.file, async () => {
      const path = join(folder, fixture.file);
      bytes = readFileSync(path);
      const atOddOffset = Buffer.concat([Buffer.alloc(1), bytes]).subarray(1);
      const sources = [atOddOffset, path, server.url, `${server.origin}/plain`].map((source) => () => source);
      for (const source of [...sources, () => streamOf(bytes, 101)]) {
        if (fixture.refuse === 'complex dtype') {
          await expectComplex(source(), fixture, bytes);
          continue;
        }
        if (fixture.refuse) {
          await expectRejection(() => load(source()), 'FORMAT');
          continue;
        }
        await expectFile(source(), fixture, fixture.tensors);
        const last = fixture.tensors.slice(-1);
        await expectFile(source(), fixture, last, { names: last.map(({ name }) => name) });
        const { tensors } = await inspect(source());
        expect(new Set(tensors)).toEqual(
          new Set(fixture.tensors.map(({ name, dtype, shape }) => ({ name, dtype, shape }))),
        );
      }
    });
  }
});
