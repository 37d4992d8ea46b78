// Files that are gzipped at rest.
const { gzipSync } = require('node:zlib');

const { inspect, load, loadTensor, tensor, tidy } = require('flattensor');
const { loadOnnx } = require('flattensor/onnx');

const { seededValues, usage } = require('../../support/checks/expect.cjs');
const { safetensorsFile } = require('../../support/files/crafted-files.cjs');
const { EVERY_FORMAT } = require('../../support/files/every-format.cjs');
const { contentsOf, expectLoaded, expectRejection, sampleFile, streamOf } = require('../../support/files/files.cjs');
const { bytes, expectLimit } = require('../../support/files/foreign-files.cjs');
const { useSources } = require('../../support/files/sources.cjs');
const { external, node, onnxModel, stored } = require('../../support/onnx/writer.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const [serve, sourcesOf] = [useFileServers(), useSources()];
const headerFor = (length) => safetensorsFile({ w: { dtype: 'U8', shape: [length], data_offsets: [0, length] } });
let plain, body, values;

beforeAll(async () => {
  ({ body: plain, values } = await sampleFile({ format: 'safetensors', size: 2 ** 14 }));
  body = gzipSync(plain);
});

test.each(Object.entries(EVERY_FORMAT))('a %s file loads and is listed', async (kind, write) => {
  const [numbers, shape, format] = [seededValues(600), [20, 30], kind.split(' ').at(-1)];
  const before = usage();
  for (const source of await sourcesOf(gzipSync(await write(numbers, shape)), 700)) {
    const file = await contentsOf(source());
    expect([file.format, Object.values(file.tensors)]).toMatchObject([format, [{ shape, values: [...numbers] }]]);
    expect(await inspect(source(), { format })).toMatchObject({ format, tensors: [{ dtype: 'float32', shape }] });
  }
  expect(usage()).toEqual(before);
});

test('an ONNX model runs, with its external data', async () => {
  const initializers = { a: stored('float32', [2], [1, 2]), b: external('float32', [2], { location: 'b' }) };
  const nodes = [node('Sum', ['x', 'a', 'b'], ['y'])];
  const before = usage();
  for (const source of await sourcesOf(gzipSync(onnxModel({ inputs: ['x'], outputs: ['y'], initializers, nodes })))) {
    const model = await loadOnnx(source(), { externalData: { b: Float32Array.of(10, 20) } });
    const x = tensor([100, 200]);
    const { y } = await model.run({ x });
    expect(tidy(() => y.toArray())).toEqual([111, 222]);
    for (const each of [x, y, model]) each.dispose();
  }
  expect(usage()).toEqual(before);
});

test('names pick tensors, and reading stops after the last', async () => {
  for (const source of await sourcesOf(body, 5000)) await expectLoaded(source(), values, { names: ['t3', 't1'] });
  const start = body.subarray(0, 0.6 * body.length);
  await expectLoaded(streamOf(start, 5000), values, { names: ['t0'] });
  expect((await inspect(streamOf(start, 5000))).tensors).toHaveLength(4);
});

test('progress counts the packed bytes', async () => {
  for (const source of await sourcesOf(body, 5000)) {
    const reports = [];
    await expectLoaded(source(), values, { onProgress: (report) => reports.push(report) });
    const counts = reports.map(({ loaded }) => loaded);
    expect(counts).toEqual(counts.toSorted((a, b) => a - b));
    expect(reports.filter(({ total = body.length }) => total !== body.length)).toEqual([]);
    expect(reports.at(-1)).toEqual({ loaded: body.length, total: body.length });
  }
});

test('maxBytes bounds what the file inflates to', async () => {
  for (const source of await sourcesOf(body, 5000)) {
    await expectRejection(() => load(source(), { maxBytes: plain.length - 1 }), 'LIMIT', 'maxBytes');
    await expectLoaded(source(), values, { maxBytes: plain.length });
  }
});

test('an abort frees everything, and closes the connection', async () => {
  const server = await serve({ body, stallAfter: 150_000 });
  const [controller, reason, before] = [new AbortController(), new Error('enough'), usage()];
  const onProgress = ({ loaded }) => loaded === 150_000 && setImmediate(() => controller.abort(reason));
  await expect(load(server.url, { signal: controller.signal, onProgress })).rejects.toBe(reason);
  await server.requests[0].closed;
  expect(usage()).toEqual(before);
});

test('a silent stream times out', () => {
  const stream = new ReadableStream({ start: (controller) => controller.enqueue(body.subarray(0, 150_000)) });
  return expectRejection(() => load(stream, { timeout: 20 }), 'IO', /20 ms/);
});

test('a server may compress it again', async () => {
  const { url } = await serve({ body, encode: gzipSync, headers: { 'content-encoding': 'gzip' } });
  await expectLoaded(url, values);
  await expectLoaded(url, values, { names: ['t2'] });
});

test('a dropped connection resumes', async () => {
  const server = await serve((_, index) => ({ body, etag: '"1"', ...(index === 0 && { cutAfter: 100_000 }) }));
  await expectLoaded(server.url, values);
  expect(server.requests.map(({ status }) => status)).toEqual([200, 206]);
});

describe('damage is refused', () => {
  const flipped = (at) => body.with(at, ~body.at(at));
  test.each([
    ['a cut in the header', () => body.subarray(0, 6)],
    ['a cut in the data', () => body.subarray(0, 100_000)],
    ['a cut in the trailer', () => body.subarray(0, -1)],
    ['no trailer', () => body.subarray(0, -8)],
    ['a changed checksum', () => flipped(-8)],
    ['a changed length', () => flipped(-1)],
    ['text after the end', () => bytes(body, 'more')],
  ])('%s', async (_, make) => {
    for (const source of await sourcesOf(make(), 30_000))
      await expectRejection(() => load(source()), 'FORMAT', 'gzip data is cut off or damaged');
  });

  test('in the file inside', async () => {
    await expectRejection(() => load(gzipSync(plain.subarray(0, -1))), 'FORMAT', 'the file is cut off');
    await expectRejection(() => load(gzipSync(bytes(plain, 0))), 'FORMAT', 'should end after');
    await expectRejection(() => load(gzipSync('')), 'FORMAT', 'empty');
  });

  test.each(Object.entries(EVERY_FORMAT))('in the trailer alone of a %s file', async (_, write) => {
    const packed = gzipSync(await write(seededValues(20_000), [100, 200]), { level: 0 });
    await expectRejection(() => load(streamOf(packed.with(-5, ~packed.at(-5)), packed.length - 8)), 'FORMAT', 'gzip');
  });
});

// The standard for streams forbids these, but Node 20 reads on.
test.each([
  ['two members', () => [gzipSync(plain.subarray(0, 70_000)), gzipSync(plain.subarray(70_000))]],
  ['trailing zeros', () => [body, Buffer.alloc(512)]],
  ['zeros between members', () => [gzipSync(plain.subarray(0, 70_000)), 0, gzipSync(plain.subarray(70_000))]],
])('%s give the right values or an error', async (_, make) => {
  const [file, before] = [bytes(make()), usage()];
  for (const source of await sourcesOf(file, make()[0].length)) {
    await expectLoaded(source(), values).catch((error) => {
      expect(error).toMatchObject({ code: 'FORMAT', message: expect.stringContaining('cut off') });
    });
  }
  expect(usage()).toEqual(before);
});

test('a safetensors file whose length looks like the mark of gzip is not inflated', async () => {
  const header = JSON.stringify({ w: { dtype: 'U8', shape: [1], data_offsets: [0, 1] } });
  const file = safetensorsFile(header.padEnd(0x088b1f), [7]);
  expect([...file.subarray(0, 3)]).toEqual([...body.subarray(0, 3)]);
  await expectLoaded(file, { w: Uint8Array.of(7) });
});

test('a small file that claims gigabytes is refused before it is inflated', async () => {
  const bomb = gzipSync(bytes(headerFor(3 * 2 ** 30), Buffer.alloc(2 ** 20)));
  for (const source of await sourcesOf(bomb)) await expectLimit(() => loadTensor(source()), 'ratio of 100');
});

test('a load that ends early leaves no rejection unhandled', () => {
  const small = gzipSync(bytes(headerFor(100_000), Buffer.alloc(100_000)));
  const outcomes = inFreshProcess(async ({ inspect, load }, start, hex) => {
    await start();
    const [file, outcomes] = [Buffer.from(hex, 'hex'), []];
    process.on('unhandledRejection', (error) => outcomes.push(error.message));
    for (const use of [load, inspect]) {
      for (const source of [file.subarray(0, 20), file.subarray(0, -1), file.with(-5, ~file.at(-5))])
        await use(source).catch((error) => use === load && outcomes.push(error.code));
    }
    await load(file, { maxBytes: 50_000 }).catch(({ code }) => outcomes.push(code));
    await new Promise((resolve) => process.once('beforeExit', resolve));
    return outcomes;
  }, small.toString('hex'));
  expect(outcomes).toEqual(['FORMAT', 'FORMAT', 'FORMAT', 'LIMIT']);
});

test('little is held while a long run of zeros is passed over', () => {
  const { last, mostHeld } = inFreshProcess(async ({ loadTensor }, start) => {
    const [noise, zeros] = [2 ** 20, 2 ** 26];
    const record = (begin, end) => ({ dtype: 'U8', shape: [end - begin], data_offsets: [begin, end] });
    const json = JSON.stringify({ first: record(0, noise + zeros), last: record(noise + zeros, noise + zeros + 1) });
    const parts = [BigUint64Array.of(BigInt(json.length)).buffer, json, require('node:crypto').randomBytes(noise)];
    const { constants, gzipSync } = require('node:zlib');
    // It stays referenced, so that freeing it hides nothing below.
    const plain = (globalThis.plain = Buffer.alloc(8 + json.length + noise + zeros + 1));
    plain.set(Buffer.concat(parts.map((part) => Buffer.from(part))));
    const packed = gzipSync(plain, { strategy: constants.Z_RLE });
    await start();

    const held = () => (globalThis.gc(), globalThis.gc(), process.memoryUsage().arrayBuffers);
    const [before, { read }] = [held(), ReadableStreamDefaultReader.prototype];
    let [given, mostHeld] = [0, 0];
    ReadableStreamDefaultReader.prototype.read = async function () {
      const result = await read.call(this);
      if ((given += result.value?.length ?? 0) > zeros / 8)
        [given, mostHeld] = [0, Math.max(mostHeld, held() - before)];
      return result;
    };
    return { last: (await loadTensor(packed, { name: 'last' })).toArray(), mostHeld };
  });
  expect(last).toEqual([0]);
  expect(mostHeld).toBeLessThan(2 ** 22);
});
