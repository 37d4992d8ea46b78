const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { load, memory } = require('flattensor');

const { ftenFile, PAST_LIMITS, safetensorsFile } = require('../../support/files/crafted-files.cjs');
const { expectLoaded, expectRejection, sampleFile, streamOf, useFolders } = require('../../support/files/files.cjs');
const { expectLimit } = require('../../support/files/foreign-files.cjs');
const { FOREIGN_LIMITS } = require('../../support/files/foreign-limits.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');
const { useFileServers } = require('../../support/servers/file-server.cjs');

const serve = useFileServers();
const newFolder = useFolders();

/** What a first load of the file, as bytes or as a stream, adds to the heaps of WASM and of JavaScript. */
async function costOfLoad({ load, memory }, start, { path, isStream, options }) {
  await start();
  const file = require('node:fs').readFileSync(path);
  const source = isStream ? require('../../support/files/files.cjs').streamOf(file, 2 ** 16) : file;
  const used = () => memory().heapBytes + process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers;
  // Garbage that is freed meanwhile would hide the cost. The second call waits until the first has swept.
  globalThis.gc();
  globalThis.gc();
  const before = used();
  const { code } = await load(source, options).catch((error) => error);
  return { code, bytes: used() - before };
}

async function expectCheapRefusal(file, code, message, options) {
  const path = join(newFolder(), 'file');
  writeFileSync(path, file);
  for (const isStream of [false, true]) {
    await expectRejection(() => load(isStream ? streamOf(file, 2 ** 16) : file, options), code, message);
    // In a Jest worker, each earlier test file leaves an async hook that makes every promise larger.
    const cost = inFreshProcess(costOfLoad, { path, isStream, options });
    expect(cost.code).toBe(code);
    expect(cost.bytes).toBeLessThan(16e6);
  }
}

test.each(Object.keys(PAST_LIMITS))('%s', (name) => expectCheapRefusal(PAST_LIMITS[name](), 'LIMIT'));

test('a file over maxBytes is refused before it is copied', () => {
  const length = 2 ** 25;
  const file = safetensorsFile(
    { w: { dtype: 'U8', shape: [length], data_offsets: [0, length] } },
    Buffer.alloc(length),
  );
  return expectCheapRefusal(file, 'LIMIT', 'maxBytes is 1000000', { maxBytes: 1e6 });
});

test.each(Object.entries(FOREIGN_LIMITS))('%s', (_, [make, message]) => expectLimit(() => load(make()), message));

test.each([
  ['.ften', ftenFile({ shape: [3e9], length: 3e9 })],
  ['safetensors', safetensorsFile({ w: { dtype: 'U8', shape: [3e9], data_offsets: [0, 3e9] } })],
])('a small %s file that claims gigabytes is refused before they are allocated', async (_, file) => {
  const message = `expected ${file.length + 3e9} bytes, got ${file.length}`;
  await expectCheapRefusal(file, 'FORMAT', message);
  const server = await serve({
    body: file,
    headers: { 'content-length': file.length + 3e9 },
    cutAfter: file.length - 1,
  });
  const { heapBytes } = memory();
  await expectRejection(() => load(server.url), 'HTTP', /cut off/);
  expect(memory().heapBytes).toBe(heapBytes);
});

test.each(['ften', 'safetensors'])('%s: a few large reads serve thousands of small tensors', async (format) => {
  const { body, values } = await sampleFile({ format, count: 5000, size: 5 });
  const blob = new Blob([body]);
  const slice = jest.spyOn(blob, 'slice');
  await expectLoaded(blob, values, { names: Object.keys(values).filter((_, index) => index % 2 === 0) });
  expect(slice.mock.calls.length).toBeLessThanOrEqual(4);
  expect(slice.mock.results.reduce((sum, { value }) => sum + value.size, 0)).toBeLessThanOrEqual(body.length);
});
